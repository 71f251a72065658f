"""One column of a batch against the summary of the learning set.

Every comparison is of one share before and after: of missing cells, of a level, or of the values below a
quantile. Its evidence is half the G statistic of the two counts, and by Chernoff's bound chance gives more
than `e` about once in exp(e) times. The counts are of independent rows, so groups and weights lower them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from bagging._analysis.explaining import cell_text
from bagging._data import Summary
from bagging._display import figure
from bagging._util.types import Array, Floats
from bagging._util.words import quoted

_FALSE_ALARMS = 0.05  # of batches, at most
_TESTS = 40  # that a column's comparisons are worth; those of neighbouring quantiles are alike
_LEAST_CHANGE = 0.02  # of a share
_PLOTTED = 200  # quantiles of the batch


class Finding(NamedTuple):
    """The share of a column that changed most, among those that chance does not explain if there are any."""

    is_changed: bool
    size: float  # the difference between the two shares
    what: str
    before: str
    after: str


class Change(NamedTuple):
    finding: Finding
    missing: float  # share of the batch
    spread: Floats  # among its known cells: evenly spaced quantiles, or the share of each level


class _Shares(NamedTuple):
    """Shares before and after, and the numbers of independent rows that they are shares of."""

    before: Floats
    after: Floats
    n_before: float
    n_after: float

    def evidence(self) -> Floats:
        pooled = (self.before * self.n_before + self.after * self.n_after) / (self.n_before + self.n_after)
        pooled = np.clip(pooled, 1e-12, 1 - 1e-12)
        return self.n_before * _divergence(self.before, pooled) + self.n_after * _divergence(
            self.after, pooled
        )

    def finding(self, n_columns: int, name: Callable[[int], str]) -> Finding:
        """Pick the largest change. The bar for the evidence rises with the columns, after Bonferroni."""
        sizes = np.abs(self.after - self.before)
        is_changed = self.evidence() > np.log(_TESTS * n_columns / _FALSE_ALARMS)
        is_changed &= sizes >= _LEAST_CHANGE
        k = int(np.argmax(sizes + is_changed))
        before = figure(self.before[k], percent=True)
        after = figure(self.after[k], percent=True)
        return Finding(bool(is_changed[k]), float(sizes[k]), name(k), before, after)


def compare(summary: Summary, column: int, cells: Floats, design_effect: float) -> Change:
    """Compare a column's cells, as `Summary.read` gives them, with those of the fit."""
    n_columns = len(summary.n_known)
    known = np.sort(cells[~np.isnan(cells)])
    missing = 1 - len(known) / len(cells)
    n_before = summary.size / summary.design_effect[column]
    gaps = _Shares(summary.missing[[column]], np.array([missing]), n_before, len(cells) / design_effect)
    findings = [gaps.finding(n_columns, lambda _: "missing")]
    sizes = n_before * (1 - summary.missing[column]), len(known) / design_effect
    if column in summary.shares:
        spread = np.bincount(known.astype(np.intp), minlength=len(summary.shares[column])) / max(
            len(known), 1
        )
        if all(sizes):
            findings.append(_of_levels(summary, column, spread, sizes))
    else:
        spread = known[np.linspace(0, len(known) - 1, min(len(known), _PLOTTED)).round().astype(np.intp)]
        if all(sizes) and not np.isnan(summary.quantiles[column]).any():
            findings.append(_of_values(summary, column, known, sizes))
    return Change(max(findings, key=lambda own: (own.is_changed, own.size)), missing, spread)


def as_dates(seconds: Floats) -> Array:
    return np.round(seconds).astype("datetime64[s]")


def _of_levels(summary: Summary, column: int, after: Floats, sizes: tuple[float, float]) -> Finding:
    """Only a rise in the other levels counts, since their expected share is on the high side."""
    before = summary.shares[column]
    after = np.append(after[:-1], max(after[-1], before[-1]))
    names = [*map(quoted, summary.columns.levels[column]), "rare or new levels"]
    return _Shares(before, after, *sizes).finding(len(summary.n_known), names.__getitem__)


def _of_values(summary: Summary, column: int, known: Floats, sizes: tuple[float, float]) -> Finding:
    """Values that equal a quantile go to whichever side of it makes the change smaller."""
    points = summary.quantiles[column]
    before = summary.below[column]
    below = np.searchsorted(known, points, "left") / len(known)
    up_to = np.searchsorted(known, points, "right") / len(known)
    is_date = summary.columns.kinds[column] == "date"
    after = np.clip(before, below, 1 if is_date else up_to)  # dates move on, so only earlier ones count
    prefix = "length " if summary.is_text[column] else ""

    def name(k: int) -> str:
        if is_date:
            return f"before {cell_text(as_dates(points[k]).astype('datetime64[D]'))}"
        return f"{prefix}{'below' if after[k] > before[k] else 'up to'} {_number(points[k])}"

    finding = _Shares(before, after, *sizes).finding(len(summary.n_known), name)
    middle = int(np.abs(before - 0.5).argmin())
    if is_date or abs(after[middle] - before[middle]) <= finding.size / 3:
        return finding
    medians = _number(points[middle]), _number(known[len(known) // 2])
    return finding._replace(what=f"median {prefix}".strip(), before=medians[0], after=medians[1])


def _number(value: float) -> str:
    return f"{value:.0f}" if 1000 <= value < 3000 else figure(value)  # a year has no comma


def _divergence(share: Floats, pooled: Floats) -> Floats:
    return rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled)
