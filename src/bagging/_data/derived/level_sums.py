"""Sums of scores over a category's levels: whether the levels differ, and by how much.

A level's mean is shrunk towards the mean of all rows, by as much as the levels' differences are likely to be
chance (Micci-Barreca 2001).

A learning row gets the means of other folds. With its own target in its mean, the column would look better
than it is, both to the members and to the out-of-bag score. It gets only the half that follow its own, in a
circle: a member that knows the level could take the mean of all others from the level's total, and be left
with the row's target. Even so, a chance agreement between two folds shows in the rows of both. Means are
therefore used only where the folds agree more than chance explains.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from bagging._data.derived.base import Input, Learning
from bagging._util.types import Floats, Ints

MANY_LEVELS = 24  # with more, a deep node holds too few rows of a level to tell what it does
_FOLDS = 10
MIN_AGREEMENT = 2.5  # standard errors, which one column of noise in a hundred reaches
_TAIL = 0.005  # of the rows at each end, which do not set the width of the targets


@dataclass(frozen=True, eq=False)
class LevelRows:
    """Learning rows in which one column has a level. Scores are given for these rows alone."""

    rows: Ints
    codes: Ints
    n_levels: int
    weights: Floats
    folds: Ints

    @classmethod
    def of(cls, column: Input, learning: Learning) -> Self:
        rows = np.flatnonzero(~np.isnan(column.numbers))
        codes = column.numbers[rows].astype(np.intp)
        return cls(
            rows, codes, len(column.levels), learning.unit_weights()[rows], learning.folds(_FOLDS)[rows]
        )

    def only(self, chosen: Any) -> Self:
        """Keep the rows that a mask or their positions select."""
        return type(self)(
            self.rows[chosen], self.codes[chosen], self.n_levels, self.weights[chosen], self.folds[chosen]
        )

    def sums(self, values: Any) -> Floats:
        return np.bincount(self.codes, self.weights * values, self.n_levels).astype(np.float64)

    def agreement(self, scores: Floats) -> float:
        """Add up the products of a level's sums in different folds, in standard errors.

        Folds are independent even where rows are not, so this holds for any weights, groups and blocks.
        """
        sizes = self._fold_sizes
        sums = self._fold_sums(scores)
        totals = sizes.sum(axis=1, keepdims=True)
        sums -= sizes * sums.sum(axis=1, keepdims=True) / np.where(totals > 0, totals, 1)
        sums /= np.sqrt(sizes.sum(axis=0) + 1)  # so that a few large levels do not drown the others
        squares = sums * sums
        pairs = (np.cumsum(sums[:-1], axis=0) * sums[1:]).sum()
        variance = (np.cumsum(squares[:-1], axis=0) * squares[1:]).sum()
        return float(pairs / (math.sqrt(variance) or 1))

    def prior_rows(self, scores: Floats) -> float:
        """Estimate the variance within levels over that between them, as at least 1."""
        sizes = self.sums(1)
        sums = self.sums(scores)
        total = sizes.sum()
        n_filled = np.count_nonzero(sizes)
        if n_filled < 2 or total <= n_filled:
            return math.inf
        explained = (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
        within = (self.sums(scores**2).sum() - explained) / (total - n_filled)
        excess = explained - sums.sum() ** 2 / total - (n_filled - 1) * within
        return max(within * (total - (sizes**2).sum() / total) / excess, 1) if excess > 0 else math.inf

    def effects(self, scores: Floats, prior: float, is_used: Any = True) -> Floats:
        """Find each level's shrunken mean, less the overall one."""
        sizes = self.sums(is_used)
        sums = self.sums(is_used * scores)
        return (sums - sizes * sums.sum() / (sizes.sum() or 1)) / (sizes + prior)

    def crossed_effects(
        self, scores: Floats, prior: float, n_rows: int, *, all_others: bool = False
    ) -> Floats:
        """Find the effect of each learning row's level in the following folds, or in all others.

        A level that those lack is missing, as an unseen one is in new rows.
        """
        crossed = np.full(n_rows, np.nan)
        folds = np.unique(self.folds)
        for turn, fold in enumerate(folds):
            others = np.roll(folds, -turn)[1:]
            others = others if all_others else others[: len(folds) // 2]
            is_seen = self._fold_sizes[others].any(axis=0)
            is_used = np.isin(np.arange(_FOLDS), others)[self.folds]
            effects = np.where(is_seen, self.effects(scores, prior, is_used), np.nan)
            is_own = self.folds == fold
            crossed[self.rows[is_own]] = effects[self.codes[is_own]]
        return crossed

    def differing(self, scores: Floats) -> list[int]:
        """List the outputs in which the levels differ, the clearest first. `scores` has all learning rows."""
        agreements = np.array([self.agreement(own[self.rows]) for own in scores])
        order = np.argsort(-agreements, kind="stable")
        return order[agreements[order] > least_agreement(len(scores))].tolist()

    @cached_property
    def _cells(self) -> Ints:
        return self.folds.astype(np.intp) * self.n_levels + self.codes

    @cached_property
    def _fold_sizes(self) -> Floats:
        return self._fold_sums(1)

    def _fold_sums(self, values: Any) -> Floats:
        sums = np.bincount(self._cells, self.weights * values, _FOLDS * self.n_levels)
        return sums.astype(np.float64).reshape(_FOLDS, self.n_levels)


def least_agreement(n_tried: int) -> float:
    """Find the agreement that the best of so many scores of noise reaches about once in a hundred."""
    return math.sqrt(MIN_AGREEMENT**2 + 2 * math.log(n_tried))


@dataclass(frozen=True, eq=False)
class Scores:
    """The learning rows' outputs, each as `centre + unit * score`. Of two classes, the second is enough."""

    values: Floats  # (outputs, rows), of variance 1 or 0
    centres: Floats
    units: Floats

    @classmethod
    def of(cls, learning: Learning) -> "Scores":
        return learning.shared("level scores", lambda: cls._make(learning))

    @classmethod
    def _make(cls, learning: Learning) -> Self:
        weights = learning.unit_weights()
        values = np.array(learning.target.as_outputs().T, np.float64, order="C")
        if learning.target.task.n_targets == 1 and len(values) == 2:
            values = values[1:]
        centres = np.empty(len(values))
        units = np.empty(len(values))
        for k, own in enumerate(values):
            own[:] = own.clip(*_fences(own[weights > 0]))
            largest = np.abs(own).max() or 1  # which keeps the squares in range
            own /= largest
            mean = np.average(own, weights=weights)
            own -= mean
            deviation = math.sqrt(np.average(own * own, weights=weights)) or 1
            own /= deviation
            centres[k] = largest * mean
            units[k] = largest * deviation
        return cls(values, centres, units)


def _fences(values: Floats) -> tuple[float, float]:
    """Bound a target by its bulk and as much again on each side, so that a typo does not drown the rest."""
    n_tail = min(math.ceil(_TAIL * len(values)), (len(values) - 1) // 2)
    places = [n_tail, len(values) - 1 - n_tail]
    low, high = np.partition(values, places)[places].tolist()
    if low == high:
        return values.min(), values.max()
    return low - (high - low), high + (high - low)


def by_level(table: Floats, column: Input) -> Floats:
    """Give each row its level's entry of the table, and NaN if it has no level."""
    is_missing = np.isnan(column.numbers)
    if not len(table):
        return np.full((len(is_missing), *table.shape[1:]), np.nan)
    values = table[np.where(is_missing, 0, column.numbers).astype(np.intp)]
    values[is_missing] = np.nan
    return values
