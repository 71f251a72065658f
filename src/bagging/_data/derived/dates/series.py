"""The target as a series in time: how much of its past tells of its future, and which days stand out."""

from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage, special

from bagging._data.derived.base import Learning
from bagging._util.blas import one_blas_thread
from bagging._util.types import Array, Floats, Ints

_MIN_PERIODS = 32
_MAX_PERIODS = 256
_MIN_RECENT = 16  # rows
_HORIZON = 0.1  # of the periods
_AS_GOOD = 1.02  # times the least error
_NEAR_DAYS = 9
_CHANCE = 0.01


class Series(NamedTuple):
    """The learning rows that have a date and a weight."""

    rows: Ints
    truth: Floats  # (rows, outputs), centred, and with no value beyond 1
    weights: Floats

    @classmethod
    def of(cls, seconds: Floats, learning: Learning) -> Self:
        weights = np.ones(len(seconds)) if learning.weights is None else learning.weights
        rows = np.flatnonzero(~np.isnan(seconds) & (weights > 0))
        truth = learning.target.as_outputs()[rows]
        if len(rows):
            truth /= np.abs(truth).max() or 1
            truth -= truth.mean(axis=0)
            truth /= np.maximum(np.abs(truth).max(axis=0), 1e-12)
        return cls(rows, truth, weights[rows])

    def means(self, cells: Ints) -> Floats:
        """Average the truth in cells that are numbered from 0, and of which none is empty."""
        sums = np.column_stack([np.bincount(cells, self.weights * own) for own in self.truth.T])
        return sums / np.bincount(cells, self.weights)[:, None]

    def recent_start(self, seconds: Floats) -> float | None:
        """Find where the recent past begins. None means that the last period alone tells the future best.

        The rows are cut into periods of like size. At each period, the mean of the last few forecasts those
        that follow. The recent past is the shortest such window whose forecasts are as good as any. So it is
        long where days have their own luck, and short where the level moves on.
        """
        moments = seconds[self.rows]
        ranks = np.searchsorted(np.sort(moments), moments)
        periods = np.unique(ranks * _MAX_PERIODS // max(len(ranks), 1), return_inverse=True)[1]
        n_periods = int(periods.max(initial=0)) + 1
        if n_periods < _MIN_PERIODS:
            return None
        means = self.means(periods)
        longest = n_periods // 4
        windows = 2 ** np.arange(longest.bit_length())
        errors = np.zeros(len(windows))
        for now in range(longest, n_periods):
            future = means[now : now + round(_HORIZON * n_periods)]
            for k, window in enumerate(windows):
                errors[k] += ((future - means[now - window : now].mean(axis=0)) ** 2).sum()
        window = windows[np.argmax(errors <= _AS_GOOD * errors.min())]
        recent = moments[periods >= n_periods - window]
        return float(recent.min()) if window > 1 and len(recent) >= _MIN_RECENT else None

    def surprises(self, dates: Floats, step: int = 7) -> "Surprises":
        """Compare each date with those around it that are whole steps away. `dates` counts days."""
        days, first, places = np.unique(dates[self.rows], return_index=True, return_inverse=True)
        means = self.means(places)
        with one_blas_thread():
            mix = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][0]
        mix *= np.sign(mix[np.abs(mix).argmax()])
        levels = (means * mix).sum(axis=1)  # of several classes or targets, the mix that varies most
        usual = np.empty(len(days))
        for phase in np.unique(days % step):
            same = days % step == phase
            usual[same] = ndimage.median_filter(levels[same], _NEAR_DAYS, mode="mirror")
        return Surprises(self.rows[first], levels - usual, (self.truth * mix).sum(axis=1) - usual[places])


class Surprises(NamedTuple):
    """How far the target is from what is usual at that time."""

    days: Ints  # a row of each date
    by_day: Floats
    by_row: Floats  # for the rows of the series

    def repeat_with(self, keys: Array) -> bool:
        """Tell whether dates are alike if their rows have the same key."""
        return differ_by(keys[self.days], self.by_day)


def differ_by(keys: Array, values: Floats) -> bool:
    """Tell, by the analysis of variance, whether the keys explain more of the values than chance does."""
    _, cells, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    n_between = len(sizes) - 1
    n_within = len(cells) - len(sizes)
    if min(n_between, n_within) < 1:
        return False
    means = (np.bincount(cells, values) / sizes)[cells]
    between = ((means - values.mean()) ** 2).sum() / n_between
    within = ((values - means) ** 2).sum() / n_within
    return bool(between > special.fdtri(n_between, n_within, 1 - _CHANCE) * within + 1e-20)
