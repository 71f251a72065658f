"""Logistic regression on many draws of one table. Each starts from the solution for all rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bagging._core import Target
from bagging._learners.linear.curvature import Curvature
from bagging._learners.linear.descent import EXACT, NEVER, TINY, Problem, Solution
from bagging._learners.linear.validation import PENALTIES, strongest_within_chance
from bagging._util.arrays import chunks
from bagging._util.types import Array, Floats, Ints

_MAX_COPIED = 2**23  # cells; the draws of a larger table are zero weights on the table itself
_TOLERANCE = 1e-5
_ROUGH = 1e-2
_STRIDE = 2  # among the penalties that are tried
_STRONG = 0.25  # a penalty beside which the curvature of the loss hardly matters
_STALE = 0.9  # of the loss at which the curvature was taken
_SEPARATED = 0.05  # of the loss without inputs


class Logistic:
    """It works on standardised inputs, whose penalties are those of the inputs as they were given."""

    def __init__(self, inputs: Floats, target: Target, check: Callable[[], None]) -> None:
        self.labels, self.n_classes, self.check = target.values, target.n_outputs, check
        self.is_tiny, self.centre = inputs.size <= TINY, inputs.mean(axis=0)
        self.design: Array = np.ones((len(inputs), inputs.shape[1] + 1), "f8" if self.is_tiny else "f4")
        spread = np.ptp(inputs, axis=0) / 4
        self.spread = np.where(spread > 1e-30, spread, 1)
        for rows in chunks(len(inputs), 2**17 // self.design.shape[1]):
            self.design[rows, :-1] = (inputs[rows] - self.centre) / self.spread
        self.penalties = np.append(self.spread**-2, 0)
        self.start: Solution | None = None

    def prepare(self, weights: Floats, alpha: float) -> None:
        """Solve for all rows, unless that is a start from which a member might not forget the others."""
        problem = self._problem(weights)
        cold, penalties = problem.cold_start(), alpha * self.penalties
        coefs = problem.solve(penalties, self.start or cold, _ROUGH).coefs
        loss, errors = problem.loss(problem.scores(coefs))
        # Where the classes are separated, any solution that separates them has almost no gradient.
        is_separated = loss <= _SEPARATED * problem.loss(problem.scores(cold.coefs))[0]
        self.start = None if is_separated else Solution(coefs, problem.curvature(errors).inverse(penalties))

    def solve(self, weights: Floats, alpha: float, places: Ints | None = None) -> tuple[Floats, Floats]:
        """(classes, inputs) coefficients of the inputs at `places`, and the intercepts."""
        some = slice(None) if places is None else places
        problem, penalties = self._problem(weights, places), alpha * np.append(self.penalties[:-1][some], 0)
        start = (places is None and self.start) or problem.cold_start()
        solved = problem.solve(penalties, start, EXACT if self.is_tiny else _TOLERANCE).coefs
        if self.n_classes == 2:
            solved = np.vstack([np.zeros_like(solved), solved])
        coefs = solved[:, :-1] / self.spread[some] * (problem.sizes > 0)[:, None]
        return coefs, np.where(problem.sizes, solved[:, -1] - coefs @ self.centre[some], NEVER)

    def best_penalty(self, weights: Floats, folds: Floats) -> float:
        """For each unit of weight. The penalty falls until the held-out loss has clearly passed its least."""
        fits = [self._problem(weights - held) for held in folds]
        tests = [
            self._problem(held * (fit.sizes > 0)[self.labels]) for held, fit in zip(folds, fits, strict=True)
        ]
        coefs = [fit.cold_start().coefs for fit in fits]
        curvature, loss_then = Curvature(np.full(coefs[0].shape, weights.sum() / 4), 0), np.inf
        losses: list[float] = []
        path = []
        for penalty in PENALTIES[::_STRIDE]:
            if penalty < _STRONG and losses[-1] < _STALE * loss_then:  # the first fold's serves all
                errors = fits[0].loss(fits[0].scores(coefs[0]))[1]
                curvature, loss_then = fits[0].curvature(errors), losses[-1]
            penalties = penalty * weights.sum() * self.penalties
            newton: Any = curvature.inverse(penalties)
            for k, fit in enumerate(fits):
                start = Solution(coefs[k], newton)
                coefs[k], newton = fit.solve(penalties, start, _TOLERANCE if self.is_tiny else _ROUGH)
            losses.append(sum(test.loss(test.scores(own))[0] for test, own in zip(tests, coefs, strict=True)))
            path.append(coefs[0])
            if penalty < 1e-2 and losses[-1] > min(losses[:-1]) - 0.1 - 1e-4 * losses[-1]:
                break
        self.start = Solution(path[np.argmin(losses)])
        return strongest_within_chance(np.repeat(losses, _STRIDE), 1)

    def _problem(self, weights: Floats, places: Ints | None = None) -> Problem:
        rows: Ints | slice = np.flatnonzero(weights)
        if weights.all() or (self.design.size > _MAX_COPIED and 4 * np.count_nonzero(weights) > len(weights)):
            rows = slice(None)
        design = (
            self.design[rows] if places is None else self.design.take(np.append(places, -1), axis=1)[rows]
        )
        return Problem(
            design, self.labels[rows], weights[rows].astype(design.dtype), self.n_classes, self.check
        )
