"""Whether rows that share a cell have residuals that agree more than chance explains.

A *cell* is a combination of levels, or a quantile bin of a number. A *unit* is a row, group or run in time.
The statistic adds up the products of the residuals of different units within each cell. Pairs from one unit
are left out, since they agree whatever the column is. Where the column tells nothing, each unit's sum is as
likely to be positive as negative, which gives the statistic's variance and skewness for any spread of the
residuals. A chi-squared distribution with those moments gives the p-value.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from bagging._util.kernel import kernel
from bagging._util.types import Floats, Ints

_PRIOR_UNITS = 5  # a cell's mean is shrunk as if it had so many more units, of residual 0
_MIN_SKEWNESS = 0.01
_STEP = 0.5  # the share of a large cell's mean that a find takes off the residuals
_SMALL_CELL = 100  # rows, at which it takes half as much


class Cells(NamedTuple):
    codes: Ints  # for each row
    size: int  # above every code


class Evidence(NamedTuple):
    strength: float  # the statistic, in standard errors
    p_value: float


class Residuals(NamedTuple):
    """What the first bags missed."""

    values: Floats  # (outputs, rows)
    units: Ints  # for each row; those of one unit are adjacent

    def evidence(self, cells: Cells) -> Evidence:
        """Judge the cells by the output in which they differ most."""
        best = Evidence(0.0, 1.0)
        for values in self.values:
            total, variance, third = _moments(cells.codes, cells.size, values, self.units)
            if total <= 0 or variance**1.5 <= 0:
                continue
            strength = total / math.sqrt(variance)
            freedom = 8 / max(third / variance**1.5, _MIN_SKEWNESS) ** 2
            p_value = chdtrc(freedom, freedom + strength * math.sqrt(2 * freedom)) * len(self.values)
            if p_value < best.p_value:
                best = Evidence(strength, p_value)
        return best

    def correlation(self, column: Floats) -> float:
        """Measure, in standard errors, how strongly the residuals rise or fall with a column."""
        products = self.values * (column - column.mean())
        sums = [np.bincount(self.units, own) for own in products]
        return max(abs(own.sum()) / (math.sqrt(np.square(own).sum()) or 1) for own in sums)

    def less(self, cells: Cells) -> "Residuals":
        """Take off a part of what the cells explain, so that columns that say the same lose their evidence.

        Small cells lose little. Their means are mostly noise, and several such columns are better than one.
        """
        sizes = np.bincount(cells.codes) + _SMALL_CELL
        means = np.array([np.bincount(cells.codes, values) / sizes for values in self.values])
        return Residuals(self.values - _STEP * means.take(cells.codes, axis=1), self.units)


@kernel
def _moments(codes: Ints, n_cells: int, values: Floats, units: Ints) -> tuple[float, float, float]:
    """Return the statistic, with its variance and third moment if the units' signs were random."""
    # For each cell: its units, their sum, and the sum of their products in pairs. Then, of their
    # squares: the sum, and the sums of the products in pairs and in threes.
    sums = np.zeros((n_cells, 6))
    pending = np.zeros(n_cells)  # the current unit's sum
    start = 0
    for row in range(len(codes)):
        pending[codes[row]] += values[row]
        if row + 1 < len(codes) and units[row + 1] == units[row]:
            continue
        for own in range(start, row + 1):
            cell = codes[own]
            value = pending[cell]
            pending[cell] = 0.0
            square = value * value
            sums[cell, 0] += value != 0
            sums[cell, 2] += sums[cell, 1] * value
            sums[cell, 1] += value
            sums[cell, 5] += sums[cell, 4] * square
            sums[cell, 4] += sums[cell, 3] * square
            sums[cell, 3] += square
        start = row + 1
    total = 0.0
    variance = 0.0
    third = 0.0
    for cell in range(n_cells):
        share = 1 / (sums[cell, 0] + _PRIOR_UNITS)
        total += share * sums[cell, 2]
        variance += share * share * sums[cell, 4]
        third += 6 * share * share * share * sums[cell, 5]
    return total, variance, third
