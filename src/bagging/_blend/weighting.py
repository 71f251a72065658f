"""Weights for bags, by least squares on their out-of-bag outputs (Breiman 1996, "Stacked regressions")."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from bagging._core import effective_size
from bagging._export import Graph
from bagging._util.types import Bools, Floats, Ints

_PULL = 10  # towards equal weights, in rows' worth of loss
_MIN_WEIGHT = 0.02  # a bag with less is not worth its time and its bytes


class Evidence(NamedTuple):
    """The rows on which bags are weighted."""

    outputs: Floats  # (bags, rows, outputs)
    truth: Floats  # (rows, outputs): targets, or rows of 0 and 1
    weights: Floats  # (rows,)
    is_correction: Bools  # (bags,): it predicts another bag's residuals
    classify: bool

    def take(self, rows: Ints) -> "Evidence":
        return self._replace(
            outputs=self.outputs[:, rows], truth=self.truth[rows], weights=self.weights[rows]
        )


@dataclass(frozen=True, eq=False)
class Weighting:
    """`centre + slope * (weighted sum - centre)`. The weights add up to 1, but for those of corrections.

    A slope above 1 undoes the way averaging pulls predictions to the middle. On pure noise it is near 0.
    """

    weights: Floats
    centre: Floats  # the mean target, or the classes' shares
    slope: float

    @classmethod
    def fit(cls, evidence: Evidence) -> Self:
        outputs, truth, weights, is_correction, classify = evidence
        shares, is_direct = weights / weights.sum(), ~is_correction
        centre = shares @ truth
        # Each target counts the same, whatever its unit.
        unit = 1 if classify else np.where((reach := shares @ np.abs(truth - centre)) > 0, reach, np.inf)
        factors = np.sqrt(shares)[:, None] / unit
        inputs = outputs - np.multiply.outer(is_direct, centre)[:, None]
        inputs *= factors
        inputs, goal = inputs.reshape(len(inputs), -1), ((truth - centre) * factors).ravel()
        gram, products = inputs @ inputs.T, inputs @ goal
        losses = np.where(is_direct, gram.diagonal() - 2 * products + goal @ goal, np.inf)
        pull = max(_PULL * losses.min() / effective_size(weights), 0)
        amounts = _solve(gram, products, is_direct, pull)
        if not (slope := float(amounts[is_direct].sum())):
            return cls(np.eye(len(amounts))[losses.argmin()], centre, 0.0)
        return cls(amounts / slope, centre, min(slope, 1.0) if classify else slope)

    def apply(self, outputs: "Floats | list[Floats]") -> Floats:
        total = sum(weight * own for weight, own in zip(self.weights, outputs, strict=True))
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
