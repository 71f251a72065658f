"""The quantile of out-of-bag scores that a new row's score stays under, as often as is asked."""

import math
import warnings
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.out_of_bag import Accumulator
from bagging._ensemble.uncertainty.residual_scale import ResidualScale
from bagging._util.types import Array, Floats, Ints

ROUNDING = 1e-12
_FEW_VOTERS = 5
_CALLER = 4


@dataclass(frozen=True, eq=False)
class ConformalScores:
    """How wrong the bag is on each row, by the members that left it out."""

    values: Floats  # (rows, columns), each column sorted
    weights: Floats  # likewise ordered
    units: Ints  # likewise ordered: rows of one unit are not independent
    unit_name: str
    n_voters: float  # members that left a typical row out

    @classmethod
    def of(
        cls, plan: DrawPlan, sums: Accumulator, outputs: Floats, scale: ResidualScale | None
    ) -> "ConformalScores":
        """Residuals over their scales, or one less the probability of the true class."""
        truth, task, weights = sums.target.values, sums.target.task, plan.row_weights()
        if task.classify:
            values = 1 - np.take_along_axis(outputs, truth[:, None], axis=1)
        else:
            values = np.abs(truth - outputs) / (np.nan if scale is None else scale.out_of_bag)
        rows = np.flatnonzero(~np.isnan(values).any(axis=1) & (weights > 0))
        if task.classify and len(rows):
            _check_classes(task.classes, np.bincount(truth, weights > 0), truth[rows])
        order = rows[np.argsort(values[rows], axis=0, kind="stable")]
        n_voters = float(np.median(sums.count[rows])) if len(rows) else 0.0
        values = np.take_along_axis(values, order, axis=0)
        return cls(values, weights[order], plan.independent_units()[order], plan.unit_name, n_voters)

    def quantiles(self, level: Any) -> Floats:
        """For each column. With n independent rows of equal weight, the ceil(level (n + 1))-th smallest."""
        if isinstance(level, bool) or not isinstance(level, Real) or not 0 < float(level) < 1:
            raise ValueError(f"level must be a share between 0 and 1, such as 0.9, not {level!r}.")
        level = float(level)
        sizes = np.bincount(self.units[:, 0], self.weights[:, 0])
        n_units = sizes.sum() ** 2 / (sizes**2).sum() if len(sizes) else 0.0  # Kish's effective number
        if level * (n_units + 1) > n_units + ROUNDING * (n_units + 1):
            raise ValueError(self._too_few(level, n_units, int(np.count_nonzero(sizes))))
        if self.n_voters < _FEW_VOTERS:
            warnings.warn(
                f"A typical row was out-of-bag for only {self.n_voters:.0f} of the members, so intervals and "
                "sets are larger than they need be. Raise n_estimators.",
                stacklevel=_CALLER,
            )
        columns = zip(self.values.T, self.weights.T, self.units.T, strict=True)
        return np.array([values[_rank(level, weights, units, n_units)] for values, weights, units in columns])

    def _too_few(self, level: float, n_units: float, n_found: int) -> str:
        found = f"{n_found}" + (f", which count as {n_units:.1f}" if n_units < n_found - 0.05 else "")
        lower = f"Ask for a level of at most {math.floor(100 * n_units / (n_units + 1)) / 100:g}, or fit"
        return (
            f"level={level:g} needs at least {math.ceil(level / (1 - level) - 1e-6)} {self.unit_name} with "
            f"out-of-bag results, and this bag has {found}. {lower if n_found else 'Fit'} on more "
            f"{self.unit_name}; if some were never left out, raise n_estimators."
        )


def _rank(level: float, weights: Floats, units: Ints, n_units: float) -> int:
    """The position of the quantile among sorted scores. It leaves room for the new row's own unit."""
    shares = np.cumsum(weights) / weights.sum()

    def reach(share: float) -> int:
        return min(int(np.searchsorted(shares, share - ROUNDING)), len(shares) - 1)

    n_effective = weights.sum() ** 2 / (weights**2).sum()
    if n_units < n_effective * (1 - 1e-9):
        # The rows of a unit count as one if they are covered or missed together, and as many if they are not.
        plain = reach(level)
        is_covered, covered = np.arange(len(shares)) <= plain, shares[plain]
        excess = np.bincount(units, weights * (is_covered - covered)) / weights.sum()
        variance = (excess**2).sum()
        n_effective = (
            np.clip(covered * (1 - covered) / variance, n_units, n_effective) if variance else n_units
        )
    return reach(level * (1 + 1 / n_effective))


def _check_classes(classes: Array, sizes: Array, scored: Ints) -> None:
    unscored = (sizes > 1) & (np.bincount(scored, minlength=len(classes)) == 0)
    if unscored.any():
        raise ValueError(
            f"No row of class {classes[unscored][0]} was ever out-of-bag, so sets cannot cover it. "
            "Raise n_estimators, lower max_samples or set bootstrap=True."
        )
