"""The quantile of weighted scores that a new row's score stays under, as often as is asked."""

from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import effective_size
from bagging._util.types import Floats, Ints

ROUNDING = 1e-12


class SortedScores(NamedTuple):
    values: Floats  # rising
    weights: Floats
    units: Ints  # rows of one unit are not independent

    @classmethod
    def of(cls, values: Floats, weights: Floats, units: Ints) -> Self:
        return cls(values, weights, units).take(np.argsort(values, kind="stable"))

    def quantile(self, level: float) -> float:
        """With n rows of equal weight, the one nearest to position level (n + 1)."""
        shares = np.cumsum(self.weights)
        room = (level - 0.5) * np.sum(self.weights**2) / shares[-1]
        return float(self.values[min(np.searchsorted(shares, level * shares[-1] + room), len(shares) - 1)])

    def take(self, rows: Any) -> Self:
        return type(self)(*(part[rows] for part in self))

    def count_units(self) -> float:
        """Their effective number."""
        sizes = np.bincount(self.units, self.weights)
        return effective_size(sizes) if len(sizes) else 0.0

    def is_enough(self, level: float) -> bool:
        n_units = self.count_units()
        return level * (n_units + 1) <= n_units + ROUNDING * (n_units + 1)

    def bound(self, level: float) -> float:
        """With n independent rows of equal weight, the ceil(level (n + 1))-th smallest, or else the last."""
        weights, n_units = self.weights, self.count_units()
        shares = np.cumsum(weights) / weights.sum()

        def reach(share: float) -> int:
            return min(int(np.searchsorted(shares, share - ROUNDING)), len(shares) - 1)

        n_effective = effective_size(weights)
        if n_units < n_effective * (1 - 1e-9):
            # A unit's rows count as one if they are covered or missed together, and as many if they are not.
            plain = reach(level)
            is_covered, covered = np.arange(len(shares)) <= plain, shares[plain]
            excess = np.bincount(self.units, weights * (is_covered - covered)) / weights.sum()
            variance = (excess**2).sum()
            n_effective = (
                np.clip(covered * (1 - covered) / variance, n_units, n_effective) if variance else n_units
            )
        return float(self.values[reach(level * (1 + 1 / n_effective))])
