"""A float64 table as the float32 one that scikit-learn's tree reads, and its thresholds turned back."""

from typing import Any

import numpy as np
from scipy import sparse

from bagging._util.types import Array, Floats, Ints

_LEAST_GAP = 2e-7  # scikit-learn makes no split between values that are half as far apart
_MOST_LOST = 0.01  # of a column's distinct values
_EXACT = 2**24  # float32 holds all whole numbers up to this


class Narrowed:
    """A column whose values float32 would merge, such as timestamps, is replaced by its ranks.

    A cell's *key* is the complex number column + value * i, since those sort by column and then by value.
    """

    def __init__(self, table: Any) -> None:
        is_sparse = sparse.issparse(table)
        table = table.tocsc() if is_sparse else table
        cells = table.data if is_sparse else table
        with np.errstate(over="ignore"):
            self.table = table.astype(np.float32)
        self.keys: Array | None = None
        if not (np.abs(cells) > _EXACT).any() and not (cells % 1 > 0).any():
            return
        columns = np.arange(table.shape[1])
        own = _keys(np.repeat(columns, np.diff(table.indptr)) if is_sparse else columns, cells)
        is_known = ~np.isnan(cells)
        zeros = columns if is_sparse else columns[:0]
        self.keys, places = np.unique(np.append(own[is_known], zeros), return_inverse=True)
        self.is_ranked = _is_crowded(self.keys, len(columns))
        narrow = self._narrow(self.keys)
        self.narrow_keys = _keys(self.keys.real, narrow)
        (self.table.data if is_sparse else self.table)[is_known] = narrow[places[: is_known.sum()]]

    def widened(self, columns: Ints, thresholds: Floats) -> Floats:
        """Turn thresholds on the narrow table into those that split the float64 rows in the same way."""
        if self.keys is None:
            return thresholds
        above = np.searchsorted(self.narrow_keys, _keys(columns, thresholds), side="right")
        above = above.clip(1, len(self.keys) - 1)
        low = self.keys[above - 1]
        high = self.keys[above]
        share = np.subtract(thresholds, self.narrow_keys[above - 1].imag).clip(0, 1)
        between = np.where(self.is_ranked[columns], (1 - share) * low.imag + share * high.imag, thresholds)
        between = between.clip(low.imag, np.nextafter(high.imag, -np.inf))
        is_inside = (low.real == columns) & (high.real == columns) & np.isfinite(thresholds)
        return np.where(is_inside, between, thresholds)

    def _narrow(self, keys: Array) -> Array:
        """Ranks count from zero's, so that a sparse table stays sparse."""
        ranks = np.arange(len(keys)) - np.searchsorted(keys, keys.real)
        return np.where(self.is_ranked[keys.real.astype(np.intp)], ranks, keys.imag).astype(np.float32)


def _keys(columns: Array, values: Array) -> Array:
    keys = np.empty(values.shape, np.complex128)
    keys.real = columns
    keys.imag = values
    return keys


def _is_crowded(keys: Array, n_columns: int) -> Array:
    """Mark the columns in which float32 overflows, or cannot tell many of the values apart."""
    columns = keys.real.astype(np.intp)
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = keys.imag.astype(np.float32)
        is_lost = (np.diff(narrow) <= _LEAST_GAP) & (np.diff(columns) == 0)
    n_lost = np.bincount(columns[1:], is_lost, n_columns)
    overflows = np.bincount(columns, np.isinf(narrow), n_columns) > 0
    return overflows | (n_lost > _MOST_LOST * np.bincount(columns, minlength=n_columns))
