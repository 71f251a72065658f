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
_MIN_WEIGHT = 0.02  # a bag with less is not worth its time and its bytes
_MAX_STEPS = 12
_MAX_HALVINGS = 6  # of a step that overshoots
_SETTLED = 2e-3  # the largest change of an amount in the last step
_ROUNDING = 1e-12
_LEAST_LOG_LOSS = 0.05  # that the pull reckons with, so that it holds where the classes are separated
_STEEPNESS = 1.0  # rows' worth of log loss that hold a slope above 1 back, and a class's shift


class StackingData(NamedTuple):
    """The rows on which bags are weighted."""

    scores: Floats  # (bags, rows, outputs)
    truth: Floats  # (rows, outputs): targets, or rows of 0 and 1
    weights: Floats  # (rows,)
    scale: ScoreScale

    def take(self, rows: Ints) -> "StackingData":
        return self._replace(scores=self.scores[:, rows], truth=self.truth[rows], weights=self.weights[rows])


@dataclass(frozen=True, eq=False)
class Weighting:
    """`centre + shift + slope * (weighted sum - centre)`. The weights add up to 1, but for corrections'.

    A slope above 1 undoes the way averaging pulls predictions to the middle. On pure noise it is near 0.
    """

    weights: Floats
    centre: Floats  # the scores of the best constant
    slope: float
    shift: Floats  # without which a mean of logarithms would be too low; 0 for a quadratic loss

    @classmethod
    def fit(cls, data: StackingData, start: "Weighting | None" = None) -> Self:
        """Minimise the loss by Newton's method. A `start` near the result saves steps."""
        problem = _Problem(data)
        amounts, shift = problem.solve(start)
        slope = float(amounts[problem.is_direct].sum())
        if not slope:
            return cls(np.eye(len(amounts))[problem.best_bag()], problem.centre, 0.0, shift)
        return cls(amounts / slope, problem.centre, slope, shift)

    def apply(self, scores: "Floats | list[Floats]") -> Floats:
        total = sum(weight * own for weight, own in zip(self.weights, scores, strict=True))
        return self.centre + self.shift + self.slope * (total - self.centre)

    def add_to_graph(self, graph: Graph, outputs: list[str]) -> str:
        terms = (graph.add("Mul", own, self.slope * self.weights[[k]]) for k, own in enumerate(outputs))
        return graph.add("Sum", *terms, (1 - self.slope) * self.centre + self.shift)


class _Problem:
    """The loss of `centre + shift + amounts @ inputs`, where an amount is a weight times the slope."""

    def __init__(self, data: StackingData) -> None:
        self.loss = data.scale.loss
        self.truth = data.truth
        self.classify = self.loss.task_name == "classification"
        self.is_direct = ~data.scale.is_correction
        self.shares = data.weights / data.weights.sum()
        self.n_rows = effective_size(data.weights)
        self.centre = self.loss.link(self.loss.best_constant(self.truth, self.shares)[None])[0]
        if self.classify:  # a class that these rows lack is rare, and not impossible
            self.centre = np.maximum(self.centre, np.log(self.shares.min() / 2))
        self.inputs = data.scores - np.multiply.outer(self.is_direct, self.centre)[:, None]
        self.roots = np.sqrt(self.shares)[:, None] / self._units()  # of how much each cell counts

    def _units(self) -> Floats:
        """Find each target's typical error, so that all count the same, whatever their units."""
        if self.classify:
            return np.ones(1)
        constant = np.broadcast_to(self.centre, self.truth.shape)
        errors = self.loss.gradient(constant, self.truth) / np.sqrt(self.loss.hessian(constant, self.truth))
        reach = self.shares @ np.abs(errors)
        return np.where(reach > 0, reach, np.inf)

    def solve(self, start: Weighting | None) -> tuple[Floats, Floats]:
        """Find the amounts and the shift."""
        shift = np.zeros_like(self.centre)
        if self.loss.is_quadratic:
            return self._step(np.zeros(len(self.inputs)), shift)
        amounts = self.is_direct / self.is_direct.sum()  # from a constant, a step may overshoot
        if start is not None:
            amounts = start.slope * start.weights
            shift = start.shift
        value = self._value(amounts, shift)
        for _ in range(_MAX_STEPS):
            new_amounts, new_shift = self._step(amounts, shift)
            if np.abs(new_amounts - amounts).max() < _SETTLED and self._is_small(new_shift - shift):
                return new_amounts, new_shift
            for _ in range(_MAX_HALVINGS):
                new_value = self._value(new_amounts, new_shift)
                if new_value <= value * (1.05 + _PULL / self.n_rows):  # the pull may raise it so much
                    break
                new_amounts = (amounts + new_amounts) / 2
                new_shift = (shift + new_shift) / 2
            amounts, shift, value = new_amounts, new_shift, new_value
        return amounts, shift

    def best_bag(self) -> int:
        with np.errstate(over="ignore"):
            values = [self._value(alone, 0 * self.centre) for alone in np.eye(len(self.inputs))]
        direct = np.flatnonzero(self.is_direct)
        return int(direct[np.take(values, direct).argmin()])

    def _is_small(self, change: Floats) -> bool:
        return bool((np.abs(change) <= 5 * _SETTLED * np.abs(self.inputs[0]).max(axis=0)).all())

    def _scores(self, amounts: Floats, shift: Floats) -> Floats:
        return self.centre + shift + np.tensordot(amounts, self.inputs, 1)

    def _value(self, amounts: Floats, shift: Floats) -> float:
        outputs = self.loss.inverse_link(self._scores(amounts, shift))
        return float(self.shares @ self.loss.value(outputs, self.truth))

    def _step(self, amounts: Floats, shift: Floats) -> tuple[Floats, Floats]:
        """Minimise the loss's quadratic approximation around this point, as a least-squares problem."""
        scores = self._scores(amounts, shift)
        inputs = self.inputs
        if self.classify:  # adding a number to all of a row's scores changes nothing
            probabilities = self.loss.inverse_link(scores)
            inputs = inputs - np.einsum("brk,rk->br", inputs, probabilities)[..., None]
            curvature = np.maximum(probabilities, 1e-300) / 2
        else:
            curvature = self.loss.hessian(scores, self.truth)
        factors = self.roots * np.sqrt(curvature)
        goal = -self.roots * self.loss.gradient(scores, self.truth) / np.sqrt(curvature)
        design = inputs * factors
        flat = design.reshape(len(design), -1)
        gram = flat @ flat.T
        products = flat @ goal.ravel()
        if self.loss.is_quadratic:
            least = (gram.diagonal() - 2 * products)[self.is_direct].min() + np.vdot(goal, goal)
            return _solve(gram, products, self.is_direct, max(_PULL * least / self.n_rows, 0)), shift

        # The best shift is linear in the amounts, so it can be eliminated.
        shift_gram = np.diag(np.einsum("rk,rk->k", factors, factors))
        shift_products = np.einsum("rk,rk->k", factors, goal)
        if self.classify:
            prior = _STEEPNESS / self.n_rows
            shift_gram += prior * np.eye(len(shift)) - (self.shares * probabilities.T) @ probabilities / 2
            shift_products -= prior * shift
            level = max(self._value(amounts, shift), _LEAST_LOG_LOSS) / 2
            excess = amounts[self.is_direct].sum() - 1
            if excess > 0:
                gram += prior * np.outer(self.is_direct, self.is_direct)
                products -= prior * excess * self.is_direct
        else:
            level = float(np.vdot(goal, goal))
        cross = np.einsum("brk,rk->kb", design, factors)
        inverse = np.linalg.pinv(shift_gram, 0, hermitian=True)
        values, vectors = np.linalg.eigh(gram - cross.T @ inverse @ cross)
        values[values < _ROUNDING * gram.trace()] = 0  # all that is left of bags that are constant
        gram = (vectors * values) @ vectors.T
        products += gram @ amounts - cross.T @ inverse @ shift_products
        new_amounts = _solve(gram, products, self.is_direct, _PULL * level / self.n_rows)
        return new_amounts, shift + inverse @ (shift_products - cross @ (new_amounts - amounts))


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
