"""One penalised logistic regression, solved by L-BFGS with an inverse Hessian as its first guess."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bagging._learners.linear.curvature import Curvature, steps_worth
from bagging._util.types import Array, Floats, Ints

NEVER = -1e30  # the score of a class that the draw lacks
TINY = 2**11  # cells of a table that is solved in float64, to its last digits
EXACT = 1e-20  # the tolerance for such a table
_MEMORY = 12
_MAX_STEPS = 1000
_MAX_HALVINGS = 40
_LOWEST = -40  # a score's distance from the best, below which products would be slow denormal numbers


class Solution(NamedTuple):
    coefs: Floats  # (scores, inputs), with the intercepts last
    newton: Callable[[Floats], Floats] | None = None  # the inverse Hessian near them


@dataclass(frozen=True, eq=False)
class Problem:
    """Two classes have one score, that of the second. More have one each."""

    design: Array  # (rows, inputs), whose last input is 1
    labels: Ints
    weights: Array
    n_classes: int
    check: Callable[[], None]  # raises if the fit was cancelled

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    @cached_property
    def _truth(self) -> Array:
        """Each row's sign for two classes, and else the place of its class's score."""
        if self.n_classes == 2:
            return (1 - 2 * self.labels).astype(self.design.dtype)
        return self.labels.astype(np.intp) * len(self.labels) + np.arange(len(self.labels))

    def cold_start(self) -> Solution:
        logs = np.log(np.where(self.sizes, self.sizes, 1))
        coefs = np.zeros((1 if self.n_classes == 2 else self.n_classes, self.design.shape[1]))
        coefs[:, -1] = logs[1] - logs[0] if self.n_classes == 2 else logs - logs.mean()
        return Solution(coefs)

    def scores(self, coefs: Floats) -> Array:
        return np.ascontiguousarray((self.design @ coefs.T.astype(self.design.dtype)).T)

    def loss(self, scores: Array) -> tuple[float, Array]:
        """The log loss, and each row's probabilities less its truth."""
        if self.n_classes == 2:
            wrong = np.maximum(scores[0] * self._truth, _LOWEST)
            losses = np.maximum(wrong, 0) + np.log1p(np.exp(-np.minimum(np.abs(wrong), -_LOWEST)))
            return float(self.weights @ losses), (np.exp(wrong - losses) * self._truth)[None]
        errors = scores - scores.max(axis=0)
        own = errors.take(self._truth)
        np.exp(np.maximum(errors, _LOWEST, out=errors), out=errors)
        errors /= (sums := errors.sum(axis=0))
        errors.reshape(-1)[self._truth] -= 1
        return float(self.weights @ (np.log(sums) - own)), errors

    def solve(self, penalties: Floats, start: Solution, tolerance: float) -> Solution:
        """Descend until a step promises less than `tolerance` of the objective, or of 1 for a coefficient."""
        coefs, newton = start
        if np.count_nonzero(self.sizes) < 2:
            return self.cold_start()
        scores = self.scores(coefs)
        if not self.sizes.all():
            scores[self.sizes == 0] = NEVER

        def objective(coefs: Floats, scores: Array) -> tuple[float, Array]:
            loss, errors = self.loss(scores)
            return loss + float(np.vdot(coefs, penalties * coefs)) / 2, errors

        value, errors = objective(coefs, scores)
        gradient = (errors * self.weights) @ self.design + penalties * coefs
        history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
        period, rounding = steps_worth(len(self.labels), *coefs.shape), 20 * np.finfo(scores.dtype).eps
        patience = 0 if newton is None else 2 * period
        for _ in range(_MAX_STEPS):
            self.check()
            if newton is None or not patience:
                newton, patience = self.curvature(errors).inverse(penalties), period
                history.clear()
            patience -= 1
            step = _direction(gradient, history, newton)
            if (promise := -np.vdot(step, gradient)) <= tolerance * min(value, coefs.size):
                break
            change = self.scores(step)
            for _ in range(_MAX_HALVINGS):
                reached, new_errors = objective(coefs + step, new_scores := scores + change)
                if reached <= value - 1e-4 * promise + rounding * value:
                    break
                step, change, promise = step / 2, change / 2, promise / 2
            else:
                break
            coefs, scores, value, errors, before = coefs + step, new_scores, reached, new_errors, gradient
            gradient = (errors * self.weights) @ self.design + penalties * coefs
            if (bend := float(np.vdot(step, gradient - before))) > 0:
                history.append((step, gradient - before, bend))
        return Solution(coefs, newton)

    def curvature(self, errors: Array) -> Curvature:
        return Curvature.at(self.design, self.weights, errors + (errors < 0), self.check)


def _direction(
    gradient: Floats, history: deque[tuple[Floats, Floats, float]], newton: Callable[[Floats], Floats]
) -> Floats:
    """L-BFGS (Nocedal 1980). `history` has steps, changes of gradient and their products."""
    direction, shares = -gradient, []
    for step, change, bend in reversed(history):
        shares.append(np.vdot(step, direction) / bend)
        direction -= shares[-1] * change
    direction = newton(direction)
    for step, change, bend in history:
        direction += (shares.pop() - np.vdot(change, direction) / bend) * step
    return direction
