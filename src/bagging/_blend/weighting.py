"""Weights for bags, of least loss on their out-of-bag outputs (Breiman 1996, "Stacked regressions")."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from bagging._blend.scale import ScoreScale
from bagging._core import effective_size
from bagging._export import Graph
from bagging._util.types import Bools, Floats, Ints

_PULL = 10  # towards equal weights, in rows' worth of loss
_NEWTON_STEPS = 8
_MIN_WEIGHT = 0.02  # a bag with less is not worth its time and its bytes


class StackingData(NamedTuple):
    """The rows on which bags are weighted."""

    scores: Floats  # (bags, rows, outputs), after the loss's link
    truth: Floats  # (rows, outputs): targets, or rows of 0 and 1
    weights: Floats  # (rows,)
    scale: ScoreScale

    def take(self, rows: Ints) -> "StackingData":
        return self._replace(scores=self.scores[:, rows], truth=self.truth[rows], weights=self.weights[rows])


@dataclass(frozen=True, eq=False)
class Weighting:
    """`centre + slope * (weighted sum - centre)`. The weights add up to 1, but for those of corrections.

    A slope above 1 undoes the way averaging pulls predictions to the middle. On pure noise it is near 0.
    """

    weights: Floats
    centre: Floats  # the scores of the best constant
    slope: float

    @classmethod
    def fit(cls, data: StackingData) -> Self:
        """Newton's method on the task's loss. Each step is a weighted least-squares problem."""
        loss, truth = data.scale.loss, data.truth
        constant = loss.best_constant(truth, data.weights / data.weights.sum())
        centre = loss.link(constant[None])[0]
        if loss.is_quadratic:
            return cls._step(data, centre, np.broadcast_to(centre, truth.shape))
        current = data.scores[~data.scale.is_correction].mean(axis=0)  # from a constant, a step may overshoot
        for _ in range(_NEWTON_STEPS):
            weighting = cls._step(data, centre, current)
            current = weighting.apply(data.scores)
        return weighting

    @classmethod
    def _step(cls, data: StackingData, centre: Floats, current: Floats) -> Self:
        """The best weighting for the loss's quadratic approximation around the `current` scores."""
        scores, truth, weights, scale = data
        classify = scale.loss.task_name == "classification"
        shares, is_direct = weights / weights.sum(), ~scale.is_correction
        hessian = scale.loss.hessian(current, truth)
        goal = current - centre - scale.loss.gradient(current, truth) / hessian
        factors = np.sqrt(shares[:, None] * hessian)
        if not classify:  # each target counts the same, whatever its unit
            reach = shares @ np.abs(goal * np.sqrt(hessian))
            factors /= np.where(reach > 0, reach, np.inf)
        inputs = scores - np.multiply.outer(is_direct, centre)[:, None]
        inputs *= factors
        inputs, goal = inputs.reshape(len(inputs), -1), (goal * factors).ravel()
        gram, products = inputs @ inputs.T, inputs @ goal
        losses = np.where(is_direct, gram.diagonal() - 2 * products + goal @ goal, np.inf)
        pull = max(_PULL * losses.min() / effective_size(weights), 0)
        amounts = _solve(gram, products, is_direct, pull)
        if not (slope := float(amounts[is_direct].sum())):
            return cls(np.eye(len(amounts))[losses.argmin()], centre, 0.0)
        return cls(amounts / slope, centre, min(slope, 1.0) if classify else slope)

    def apply(self, scores: "Floats | list[Floats]") -> Floats:
        total = sum(weight * own for weight, own in zip(self.weights, scores, strict=True))
        return self.centre + self.slope * (total - self.centre)

    def add_to_graph(self, graph: Graph, outputs: list[str]) -> str:
        terms = (graph.add("Mul", own, self.slope * self.weights[[k]]) for k, own in enumerate(outputs))
        return graph.add("Sum", *terms, (1 - self.slope) * self.centre)


def _solve(gram: Floats, products: Floats, is_direct: Bools, pull: float) -> Floats:
    """Amounts of at least 0, of which the smallest are dropped one by one."""
    amounts, used = np.zeros(len(gram)), np.arange(len(gram))
    while (n_direct := np.count_nonzero(direct := is_direct[used])) and gram.any():
        penalty = np.eye(len(used)) - np.outer(direct, direct) / n_direct
        values, vectors = np.linalg.eigh(gram[np.ix_(used, used)] + pull * penalty)
        roots = np.sqrt(np.maximum(values, 1e-14 * gram.trace()))
        own = nnls((vectors * roots).T, vectors.T @ products[used] / roots, maxiter=1000)[0]
        # A bag that hardly varies contributes nothing, whatever its weight.
        variances = gram.diagonal()[used]
        parts = own * np.where(direct, np.sqrt(variances / (variances[direct].max() or 1)), 1)
        if parts.min() > _MIN_WEIGHT * parts[direct].sum():
            amounts[used] = own
            break
        used = np.delete(used, parts.argmin())
    return amounts
