"""Rows that take some of their cells from other rows, in the container that they came in.

Encoded rows come with the `Columns` that `covering` gives. An input then brings along all that is derived
from it alone, and what has several sources is computed anew.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from scipy import sparse

from bagging._data import Columns, as_levels, is_frame, open_source, take_rows
from bagging._util.types import Array, Bools, Ints, Table


class Mixer:
    """Mixture i is made from row `rows[i]` of `own` and row `partners[i]` of `other`."""

    def __init__(self, own: Table, other: Table, columns: Columns | None) -> None:
        if (is_frame(own) or is_frame(other)) and type(own) is not type(other):
            kinds = (f"{type(X).__module__.partition('.')[0]}.{type(X).__name__}" for X in (own, other))
            raise TypeError("X is a {} and background a {}. Pass both in the same form.".format(*kinds))
        self.own = own
        self.other = other
        self.columns = columns if columns and columns.derived else None

    def differs(self, rows: Ints, partners: Ints) -> Bools:
        """(mixtures, inputs): False where it surely makes no difference which cell is taken."""
        if is_frame(self.own):
            return self._codes[rows] != self._codes[len(self.own) + partners]
        if {self.own.dtype.kind, self.other.dtype.kind} - set("biuf"):
            return np.ones((len(rows), self.own.shape[1]), bool)
        differs = _differ(_dense(self.own[rows]), _dense(self.other[partners]))
        if self.columns is None:
            return differs
        layout = self.columns.layout
        for column in range(layout.n_inputs, layout.width):
            differs[:, layout.owners[column]] |= differs[:, column]
        return differs[:, : layout.n_inputs]

    def mix(self, rows: Ints, partners: Ints, is_own: Bools) -> Table:
        """Make the mixtures that keep the (mixtures, inputs) cells `is_own`."""
        if is_frame(self.own):
            sources = np.where(is_own.T, rows, len(self.own) + partners)
            columns = zip(nw.from_native(self._both).iter_columns(), sources, strict=True)
            frame = nw.from_native(take_rows(self._both, rows))
            return frame.with_columns(*(cells[own] for cells, own in columns)).to_native()
        if self.columns:
            is_own = is_own.take(self.columns.layout.owners, axis=1)
        cells = np.where(is_own, _dense(self.own[rows]), _dense(self.other[partners]))
        if self.columns:
            self.columns.recombine(cells)
        return type(self.own)(cells) if sparse.issparse(self.own) else cells

    def cross(self, rows: Ints, partners: Ints, rng: np.random.Generator) -> Table:
        """Make mixtures in which each input comes from the row or, as often, from its partner."""
        if not sparse.issparse(self.own):
            n_inputs = self.columns.layout.n_inputs if self.columns else self.own.shape[1]
            return self.mix(rows, partners, (rng.random((n_inputs, len(rows))) < 0.5).T.copy())
        own = self.own[rows]
        other = self.other[partners]
        swapped: Any = own != other
        swapped.data = rng.random(swapped.nnz) < 0.5
        return (own - own.multiply(swapped) + other.multiply(swapped)).asformat(self.own.format)

    def with_each(self, inputs: Ints) -> Iterator[tuple[int, Table]]:
        """Give `own` one input of `other` at a time. A table is valid until the next is asked for."""
        own, other = self.own, self.other
        if is_frame(own):
            frame, donor = nw.from_native(own), nw.from_native(other)
            for column in inputs:
                yield column, frame.with_columns(donor.get_column(donor.columns[column])).to_native()
        elif sparse.issparse(own):
            for column in np.intersect1d(inputs, own.nonzero()[1]):
                parts = own[:, :column], other[:, [column]], own[:, column + 1 :]
                yield column, sparse.hstack(parts, format=own.format)
        else:
            cells = own.copy()
            for column in inputs:
                changed = self._swap(cells, column)
                yield column, cells
                cells[:, changed] = own[:, changed]

    def _swap(self, cells: Array, column: int) -> Any:
        """Write one input of `other` into `cells`, and return the columns that this may have changed."""
        if self.columns is None:
            cells[:, column] = self.other[:, column]
            return column
        block = self.columns.drawn(np.array([column]))
        cells[:, block] = self.other[:, block]
        # A learning row that keeps its cell keeps its cross-fitted values, which have not seen its target.
        plain = self.columns.layout.contents().get(column, column)
        rows = np.flatnonzero(_differ(self.own[:, plain], self.other[:, plain]))
        self.columns.recombine(cells, rows, column)
        return self.columns.layout.depending_on(column)

    @cached_property
    def _both(self) -> Table:
        return _stacked(self.own, self.other)

    @cached_property
    def _codes(self) -> Ints:
        source = open_source(self._both)
        return np.column_stack([as_levels(source.column(j)).codes for j in range(source.width)])


def _differ(own: Array, other: Array) -> Bools:
    return (own != other) & ((own == own) | (other == other))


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
