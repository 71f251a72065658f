"""The quantile of weighted scores that a new row's score stays under, as often as is asked.

`Bounds` and `Tail` answer for every level, without a record of each row.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import effective_size
from bagging._util.arrays import runs
from bagging._util.types import Floats, Ints

ROUNDING = 1e-12


class Steps(NamedTuple):
    """A step function. It has `values[k]` up to `ends[k]`, and the last value beyond."""

    ends: Floats
    values: Floats

    @classmethod
    def of(cls, ends: Floats, values: Floats) -> Self:
        """Join the steps of equal value."""
        is_last = np.ones(len(values), bool)
        is_last[:-1] = values[:-1] != values[1:]
        return cls(ends[is_last], values[is_last])

    def at(self, x: float) -> float:
        return float(self.values[np.searchsorted(self.ends[:-1], x)])


class Bounds(NamedTuple):
    """With n independent rows of equal weight, the ceil(level (n + 1))-th smallest score, or the last."""

    steps: Steps  # by level
    n_units: float  # their effective number
    n_found: float  # their plain number

    def at(self, level: float) -> float:
        return self.steps.at(level)

    def is_enough(self, level: float) -> bool:
        return level * (self.n_units + 1) <= self.n_units + ROUNDING * (self.n_units + 1)


class Tail(NamedTuple):
    """With n rows of equal weight, the score nearest to position level (n + 1)."""

    steps: Steps  # by the weight of the scores up to there
    weight: float  # of all scores
    squares: float  # the sum of their squared weights

    def at(self, level: float) -> float:
        return self.steps.at(self.place(level))

    def place(self, level: float) -> float:
        return level * self.weight + (level - 0.5) * self.squares / self.weight

    def between(self, low: float, high: float) -> "Tail":
        """Keep only what these levels need."""
        ends, values = self.steps
        first, last = np.searchsorted(ends[:-1], [self.place(low), self.place(high)])
        return self._replace(steps=Steps.of(ends[first : last + 1], values[first : last + 1]))


class SortedScores(NamedTuple):
    values: Floats  # rising
    weights: Floats
    units: Ints  # rows of one unit are not independent

    @classmethod
    def of(cls, values: Floats, weights: Floats, units: Ints) -> Self:
        return cls(values, weights, units).take(np.argsort(values, kind="stable"))

    def take(self, rows: Any) -> Self:
        return type(self)(*(part[rows] for part in self))

    def quantiles(self) -> Tail:
        ends = np.cumsum(self.weights)
        return Tail(Steps(ends, self.values), ends[-1], np.sum(self.weights**2))

    def bounds(self) -> Bounds:
        """A level reaches a first score. Raised by 1 in the effective number there, it reaches the bound."""
        if not len(self.values):
            return Bounds(Steps(self.values, self.values), 0.0, 0)
        units = np.unique(self.units, return_inverse=True)[1]
        sizes = np.bincount(units, self.weights)
        n_units = effective_size(sizes)
        ends = np.cumsum(self.weights) / self.weights.sum() + ROUNDING
        factors = 1 + 1 / self._effective_numbers(units, n_units)

        # Pair each first score with all the bounds that its levels reach.
        lowest = np.searchsorted(ends[:-1], np.append(0, ends[:-1]) * factors)
        counts = np.searchsorted(ends[:-1], ends * factors) - lowest + 1
        firsts = np.repeat(np.arange(len(ends)), counts)
        reached = runs(lowest, counts)
        levels = np.minimum(ends[firsts], np.append(ends[:-1], np.inf)[reached] / factors[firsts])
        return Bounds(Steps.of(np.maximum.accumulate(levels), self.values[reached]), n_units, len(sizes))

    def _effective_numbers(self, units: Ints, n_units: float) -> Floats:
        """Give the effective number of rows if the scores up to each one are covered.

        A unit's rows count as one if they are covered or missed together, and as many if they are not.
        """
        n_rows = effective_size(self.weights)
        if n_units >= n_rows * (1 - 1e-9):
            return np.full(len(units), n_rows)
        shares = self.weights / self.weights.sum()
        sizes = np.bincount(units, shares)
        order = np.argsort(units, kind="stable")
        within = np.empty_like(shares)  # the share of the row's unit, up to that row
        within[order] = np.cumsum(shares[order]) - (np.cumsum(sizes) - sizes)[units[order]]
        covered = np.cumsum(shares)
        # The sum over the units of (their covered share - covered * their size) ** 2, multiplied out.
        variances = np.cumsum(shares * (2 * within - shares))
        variances -= 2 * covered * np.cumsum(shares * sizes[units])
        variances += covered**2 * np.sum(sizes**2)
        varies = variances > 1e-14 / n_units
        numbers = np.divide(covered * (1 - covered), variances, out=np.zeros_like(shares), where=varies)
        return numbers.clip(n_units, n_rows)
