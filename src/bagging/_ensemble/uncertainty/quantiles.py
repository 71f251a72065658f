"""Quantiles of one target: a first guess, moved by a calibrated multiple of the residual scale.

The first guess lies between the prediction and the members' own quantile, where the out-of-bag pinball loss
is least. That is done once, for a fixed grid of levels. Other levels are read off the sorted grid, so
quantiles never cross, even between two calls.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.uncertainty.limits import piled_limits
from bagging._ensemble.uncertainty.ranks import SortedScores, Tail
from bagging._ensemble.uncertainty.residual_scale import ResidualScale, residuals_of
from bagging._ensemble.uncertainty.spread import GRID
from bagging._ensemble.uncertainty.strata import find_edges
from bagging._util.messages import remedy
from bagging._util.types import Floats, Ints

NO_ROWS = remedy("Quantiles need rows with out-of-bag results. Raise `n_estimators`, or fit on more rows.")
_TRUSTS = (0, 0.25, 0.5, 0.75, 1)  # in the members' quantile


class Rows(NamedTuple):
    """What is known of rows before their target."""

    predictions: Floats
    scales: Floats
    spread: Floats | None  # (rows, levels) of the members' quantiles

    @classmethod
    def of(cls, k: int, predictions: Floats, scales: Floats, spread: Floats | None) -> Self:
        """For target `k` of all."""
        return cls(predictions[:, k], scales[:, k], None if spread is None else spread[:, k])

    def guess(self, k: int, trust: float) -> Floats:
        if self.spread is None:
            return self.predictions
        return trust * self.spread[:, k] + (1 - trust) * self.predictions


class _Level(NamedTuple):
    trust: float
    scores: list[Tail]  # by stratum: the truth less the guess, over the scale

    def shifts(self, level: float) -> Floats:
        return np.array([scores.at(level) for scores in self.scores])


@dataclass(frozen=True, eq=False)
class QuantileCurve:
    edges: Floats  # the lowest scale of each stratum but the first
    trusts: list[float]  # by level
    shifts: Floats  # (levels, strata)
    tails: tuple[list[Tail], list[Tail]]  # by stratum, for the levels below the grid and above it
    limits: tuple[float, float]  # that the target does not pass

    @classmethod
    def fit(cls, rows: Rows, truth: Floats, weights: Floats, units: Ints) -> Self:
        """From out-of-bag results."""
        edges = find_edges(rows.scales, residuals_of(truth, rows.predictions) / rows.scales, weights, units)
        strata = np.searchsorted(edges, rows.scales, side="right")
        parts = [np.flatnonzero(strata == stratum) for stratum in range(len(edges) + 1)]

        def calibrated(k: int, trust: float) -> _Level:
            scores = residuals_of(truth, rows.guess(k, trust)) / rows.scales
            by_stratum = [SortedScores.of(scores[own], weights[own], units[own]) for own in parts]
            return _Level(trust, [own.quantiles() for own in by_stratum])

        def pinball(k: int, found: _Level) -> float:
            errors = truth - rows.guess(k, found.trust) - rows.scales * found.shifts(GRID[k])[strata]
            return float(np.sum(weights * errors * (GRID[k] - (errors < 0))))

        levels = [calibrated(0, 0)] * len(GRID)
        for k in range(0 if rows.spread is None else len(GRID)):
            levels[k] = min(
                [levels[k], *(calibrated(k, trust) for trust in _TRUSTS[1:])], key=partial(pinball, k)
            )
        shifts = np.array([found.shifts(level) for found, level in zip(levels, GRID, strict=True)])
        below = [own.between(0, GRID[0]) for own in levels[0].scores]
        above = [own.between(GRID[-1], 1) for own in levels[-1].scores]
        return cls(edges, [found.trust for found in levels], shifts, (below, above), piled_limits(truth))

    def at(self, rows: Rows, levels: Floats) -> Floats:
        """(rows, levels)."""
        strata = np.searchsorted(self.edges, rows.scales, side="right")
        grid = np.array([rows.guess(k, trust) for k, trust in enumerate(self.trusts)])
        grid += rows.scales * self.shifts[:, strata]
        grid.sort(axis=0)
        result = np.empty((len(strata), len(levels)))
        for own, level in zip(result.T, levels, strict=True):
            place = np.interp(logit(level), logit(GRID), np.arange(len(GRID)))
            below, above = grid[int(place)], grid[int(np.ceil(place))]
            own[:] = np.minimum(below + place % 1 * (above - below), above)
            if not GRID[0] <= level <= GRID[-1]:
                end = 0 if level < GRID[0] else -1
                shifts = np.array([tail.at(level) for tail in self.tails[end]])
                own += rows.scales * (shifts - self.shifts[end])[strata]
        is_within = (self.limits[0] <= rows.predictions) & (rows.predictions <= self.limits[1])
        return np.where(is_within[:, None], result.clip(*self.limits), result)  # a model may extrapolate


def fit_curves(plan: DrawPlan, truth: Floats, outputs: Floats, scale: ResidualScale) -> list[QuantileCurve]:
    """One for each target, on the rows that have all they need. Without such rows there are none."""
    scales, units = scale.of_learning_rows(outputs), plan.independent_units()
    rows, weights, spread = scale.spread or (np.arange(len(truth)), plan.row_weights(), None)
    is_known = np.isfinite(scales[rows] + outputs[rows]).all(axis=1) & (weights > 0)
    if spread is not None:
        is_known &= np.isfinite(spread).all(axis=(1, 2))
        spread = spread[is_known]
    if not len(rows := rows[is_known]):
        return []
    return [
        QuantileCurve.fit(
            Rows.of(k, outputs[rows], scales[rows], spread), own, weights[is_known], units[rows]
        )
        for k, own in enumerate(truth[rows].T)
    ]
