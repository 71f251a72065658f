"""The report's words and figures for a regression."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np

from bagging._analysis import LEVEL, Baselines, compare_losses
from bagging._core import Target
from bagging._display import figure
from bagging._report import calibration, figures
from bagging._report.subject import Subject
from bagging._report.tables import number_text
from bagging._util.types import Floats

_SHORTFALL = 0.03  # of coverage, that is worth a warning
_RANGES = 5
_ROWS_PER_RANGE = 30


class RegressionSubject(Subject):
    missed = "were off by {}, as a root mean square"
    squared_error = "squared error"
    member_rise = "relative rise in a member's squared error"
    fidelity = "On synthetic rows like the data, this tree has an R² of {:.2f} against the bag's predictions."

    @cached_property
    def deciding_errors(self) -> Baselines:
        if self.loss.name == "squared_error":
            return self.errors
        return compare_losses(self.bag, self.target, self.loss)

    def quality(self, error: str, bounds: str, constant: str) -> str:
        text = (
            f"On new rows, expect the bag to be off by about {error}{bounds}, as a root mean square; "
            f"R² is {figure(self.score())}. Always guessing the mean is off by {constant}."
        )
        own = self.deciding_errors
        if own is self.errors:
            return text
        return (
            f"The bag minimises the {self.loss.title}, which is {figure(own.bag)} out-of-bag, and "
            f"{figure(own.constant)} for the best constant guess. {text}"
        )

    def answers(self, row: int) -> list[str]:
        both = self.target.values[row], self.bag.oob_outputs[row]
        return [", ".join(map(number_text, numbers)) for numbers in both]

    def later_cautions(self) -> list[str]:
        assert self.later
        later = self.later._all
        share = later.figures(0)["coverage"]
        reach = 2 * np.sqrt(LEVEL * (1 - LEVEL) / len(later.target))
        if not share < LEVEL - max(reach, _SHORTFALL):
            return []
        return [f"In the backtest, the {LEVEL:.0%} intervals held only {share:.0%} of the later rows."]

    def performance(self) -> dict[str, Any]:
        rows = self.rows
        tried = [(self.bag.oob_outputs[rows, 0], self.target.values[rows, 0], self.weights[rows])]
        later_coverage = None
        if self.later:
            later = self.later._all
            tried.append((later.outputs[:, 0], later.target.values[:, 0], later.weights))
            later_coverage = _coverage_lines(later.ends, later.outputs, later.target, later.weights)
        return {
            "residuals": figures.draw_residuals(self),
            "calibration": figures.draw_mean_calibration([calibration.mean_curve(*own) for own in tried]),
            "coverage": coverage(self),
            "later_coverage": later_coverage,
        }


def coverage(oob: Subject) -> list[list[str]] | None:
    """How often the first target's intervals hold it, by prediction. None if there are no intervals."""
    if oob.bag.partitioned:
        return None
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            ends = oob.bag.conformal_scores.learning_intervals(LEVEL, oob.bag.oob_outputs)
        except ValueError:  # a fit without out-of-bag results, or with too few rows
            return None
    return _coverage_lines(ends, oob.bag.oob_outputs, oob.target, oob.weights)


def _coverage_lines(ends: Floats, outputs: Floats, target: Target, weights: Floats) -> list[list[str]] | None:
    lower, upper = ends.reshape(len(target), -1, 2)[:, 0].T
    truth, said, rows = target.values[:, 0], outputs[:, 0], np.flatnonzero(~np.isnan(lower) & (weights > 0))
    if not len(rows):
        return None
    is_covered = (lower <= truth) & (truth <= upper)

    def line(name: str, rows: Any) -> list[str]:
        share, width = np.average(is_covered[rows], weights=weights[rows]), np.median((upper - lower)[rows])
        return [name, f"{len(rows):,}", f"{share:.0%}", figure(width)]

    parts = equal_ranges(said, rows, _RANGES)
    lines = [line(f"{figure(said[part].min())} to {figure(said[part].max())}", part) for part in parts]
    return [*(lines if len(lines) > 1 else ()), line("All", rows)]


def equal_ranges(said: Floats, rows: Any, most: int) -> list[Any]:
    """About equal numbers of rows. Those with one prediction stay together."""
    count = int(np.clip(len(rows) // _ROWS_PER_RANGE, 1, most))
    places = np.searchsorted(np.quantile(said[rows], np.arange(1, count) / count), said[rows])
    return [rows[places == place] for place in np.unique(places)]
