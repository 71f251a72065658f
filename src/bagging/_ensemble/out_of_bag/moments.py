"""Squared out-of-bag loss, split into the part that more members remove and the part that they do not.

With M members the expected loss is `floor + variance / M` (Du, Patil, Roeder and Kuchibhotla 2023). It is
the squared error averaged over the targets, or the Brier loss summed over the classes.
"""

import math

import numpy as np

from bagging._core import Target, squared
from bagging._ensemble.draws import DrawPlan
from bagging._util.types import Floats, Ints

MAX_AUTO_MEMBERS = 2000
_ROUNDING = 1e-26  # a variance this small, beside the squared targets, is from arithmetic


class Moments:
    """Sums of the errors that the members make on the rows they left out, in units of `unit`."""

    def __init__(self, target: Target, plan: DrawPlan) -> None:
        self.target, self.weights = target, plan.row_weights()
        self.unit = 1.0
        if target.task.has_residuals:
            self.unit = float(np.abs(target.values).max() or 1) * math.sqrt(target.n_outputs)
        self.count = np.zeros(plan.n_rows, np.int32)
        self.errors = np.zeros((plan.n_rows, target.n_outputs))
        self.squares = np.zeros(plan.n_rows)

    @property
    def scale(self) -> float:
        """Turns squared errors in our units into the loss."""
        return self.unit * self.unit / self.target.task.n_targets

    def add(self, rows: Ints, outputs: Floats) -> None:
        """Count one member's outputs for its out-of-bag rows."""
        errors = self.target[rows].errors(outputs) / self.unit
        self.count[rows] += 1
        self.errors[rows] += errors
        self.squares[rows] += squared(errors)

    def losses(self, least: int = 1) -> tuple[Floats, Floats, Ints, Floats]:
        """For the rows that `least` members left out: a member's loss, that of their mean, their number,
        and the row's share of the weight."""
        rows = np.flatnonzero((self.count >= least) & (self.weights > 0))
        count, weights = self.count[rows], self.weights[rows]
        ensemble = squared(self.errors[rows] / count[:, None])
        return self.squares[rows] / count, ensemble, count, weights / weights.sum()

    def floor_and_variance(self) -> tuple[float, float]:
        """NaN if no row was left out twice."""
        member, ensemble, count, shares = self.losses(least=2)
        if not len(shares):
            return math.nan, math.nan
        variances = np.maximum(member - ensemble, 0) * count / (count - 1)
        return max(float(shares @ (ensemble - variances / count)), 0.0), float(shares @ variances)

    def members_needed(self, tol: float) -> float:
        """For a loss within the share `tol` of the floor. It may be infinite or NaN."""
        floor, variance = self.floor_and_variance()
        if variance <= _ROUNDING:
            return 1
        return math.inf if floor == 0 else float(np.ceil(variance / (tol * floor)))
