"""Once for all members: turn each column into bins of 8 bits. Bin 0 holds the missing values."""

from typing import NamedTuple

import numpy as np

from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Bools, Floats, Ints

MAX_BINS = 255  # beside that of the missing values
_CELLS_PER_THREAD = 50_000
_CAPPING_STEPS = 8


class Bins(NamedTuple):
    """A table in bins. A category has a bin for each level, or for the commonest of very many."""

    codes: Array  # (columns, rows) of uint8
    thresholds: Floats  # (columns, 256): the highest number that each bin takes, or its level
    sizes: Ints  # each column's bins, with bin 0
    is_category: Bools
    varies: Bools  # whether a column has rows in two bins


def bin_columns(X: Floats, is_category: Bools, max_bins: int, threads: int) -> Bins:
    """Bin a table whose missing values are NaN. A category holds the positions of its levels."""
    n_rows, n_columns = X.shape
    codes = np.empty((n_columns, n_rows), np.uint8)
    thresholds = np.full((n_columns, MAX_BINS + 1), np.inf)
    thresholds[:, 0] = -np.inf
    sizes = np.zeros(n_columns, np.int64)

    def bin_column(column: int) -> None:
        values = np.ascontiguousarray(X[:, column])
        is_known = ~np.isnan(values)
        if is_category[column]:
            tops = _commonest_levels(values[is_known])
            is_known &= np.isin(values, tops)
        else:
            tops = np.append(find_thresholds(values[is_known], max_bins), np.inf)
        thresholds[column, 1 : len(tops) + 1] = tops
        sizes[column] = len(tops) + 1
        codes[column] = (np.searchsorted(tops, values) + 1) * is_known

    map_in_threads(bin_column, range(n_columns), min(threads, 1 + X.size // _CELLS_PER_THREAD))
    return Bins(codes, thresholds, sizes, is_category, codes.min(axis=1) < codes.max(axis=1))


def _commonest_levels(levels: Floats) -> Floats:
    """Return the levels that get a bin, rising. Any others count as missing."""
    sizes = np.bincount(levels.astype(np.intp))
    return np.sort(np.argsort(-sizes, kind="stable")[:MAX_BINS]).astype(np.float64)


def find_thresholds(values: Floats, max_bins: int) -> Floats:
    """Return rising thresholds, each halfway between two values, that make bins of about equal size."""
    distinct, counts = np.unique(values, return_counts=True)
    lasts = np.arange(len(distinct) - 1)
    if len(distinct) > max_bins:
        # A common value, such as 0, fills one bin, and leaves the others to the rest.
        size = counts.sum() / max_bins
        for _ in range(_CAPPING_STEPS):
            size = np.minimum(counts, size).sum() / max_bins
        shares = np.minimum(counts / size, 1)
        bins = np.minimum((np.cumsum(shares) - shares / 2).astype(np.intp), max_bins - 1)
        lasts = np.flatnonzero(np.diff(bins))
    below, above = distinct[lasts], distinct[lasts + 1]
    halfway = below / 2 + above / 2
    return np.where((below <= halfway) & (halfway < above), halfway, below)
