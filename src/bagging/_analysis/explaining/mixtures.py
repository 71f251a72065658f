"""Rows that take each cell from one of two tables, in the container that the model reads."""

from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from scipy import sparse

from bagging._data import as_levels, is_frame, open_source, take_rows
from bagging._util.types import Array, Bools, Ints, Table


class Mixer:
    """Mixture i is made from row `rows[i]` of `own` and row `partners[i]` of `other`."""

    def __init__(self, own: Table, other: Table) -> None:
        if (is_frame(own) or is_frame(other)) and type(own) is not type(other):
            kinds = (f"{type(X).__module__.partition('.')[0]}.{type(X).__name__}" for X in (own, other))
            raise TypeError("X is a {} and background a {}. Pass both in the same form.".format(*kinds))
        self.own, self.other = own, other
        self.both = _stacked(own, other) if is_frame(own) else None

    def differs(self, rows: Ints, partners: Ints) -> Bools:
        """(mixtures, columns): False where it surely makes no difference which cell is taken."""
        if self.both is not None:
            return self._codes[rows] != self._codes[len(self.own) + partners]
        if {self.own.dtype.kind, self.other.dtype.kind} - set("biuf"):
            return np.ones((len(rows), self.own.shape[1]), bool)
        own, other = _dense(self.own[rows]), _dense(self.other[partners])
        return (own != other) & ((own == own) | (other == other))

    def mix(self, rows: Ints, partners: Ints, is_own: Bools) -> Table:
        if self.both is None:
            cells = np.where(is_own, _dense(self.own[rows]), _dense(self.other[partners]))
            return type(self.own)(cells) if sparse.issparse(self.own) else cells
        sources = np.where(is_own.T, rows, len(self.own) + partners)
        columns = zip(nw.from_native(self.both).iter_columns(), sources, strict=True)
        frame = nw.from_native(take_rows(self.both, rows))
        return frame.with_columns(*(cells[own] for cells, own in columns)).to_native()

    @cached_property
    def _codes(self) -> Ints:
        source = open_source(self.both)
        return np.column_stack([as_levels(source.column(j)).codes for j in range(source.width)])


def _dense(X: Any) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def _stacked(own: Table, other: Table) -> Table:
    """A column may be of integers in one and of floats in the other, or have other categories."""
    if is_polars_dataframe(own):
        import polars as pl

        return pl.concat([own, other], how="vertical_relaxed")
    both = nw.concat([nw.from_native(own), nw.from_native(other)]).to_native()
    if not is_pandas_dataframe(own):
        return both
    categories = dict.fromkeys(own.select_dtypes("category").columns, "category")
    return both.astype(categories).reset_index(drop=True)
