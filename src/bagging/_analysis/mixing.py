"""Rows that take some of their cells from other rows, in the container that they came in."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from bagging._data import is_frame, take_rows
from bagging._util.types import Ints, Table


def with_each_column(own: Table, other: Table, columns: Ints) -> Iterator[tuple[int, Table]]:
    """`own` with one column of `other` at a time. A table is valid until the next is asked for."""
    if is_frame(own):
        frame, donor = nw.from_native(own), nw.from_native(other)
        for column in columns:
            yield column, frame.with_columns(donor.get_column(donor.columns[column])).to_native()
    elif sparse.issparse(own):
        for column in np.intersect1d(columns, own.nonzero()[1]):
            parts = own[:, :column], other[:, [column]], own[:, column + 1 :]
            yield column, sparse.hstack(parts, format=own.format)
    else:
        cells = own.copy()
        for column in columns:
            cells[:, column] = other[:, column]
            yield column, cells
            cells[:, column] = own[:, column]


def crossed(X: Table, rows: Ints, partners: Ints, rng: np.random.Generator) -> Table:
    """Each cell comes from the row or, as often, from its partner."""
    if sparse.issparse(X):
        own, other = X[rows], X[partners]
        swapped: Any = own != other
        swapped.data = rng.random(swapped.nnz) < 0.5
        return (own - own.multiply(swapped) + other.multiply(swapped)).asformat(X.format)
    sources = (np.where(rng.random(len(rows)) < 0.5, rows, partners) for _ in range(X.shape[1]))
    if not is_frame(X):
        cells = np.empty((len(rows), X.shape[1]), X.dtype)
        for column, own in enumerate(sources):
            cells[:, column] = X[own, column]
        return cells
    columns = zip(nw.from_native(X).iter_columns(), sources, strict=True)
    return (
        nw.from_native(take_rows(X, rows)).with_columns(*(cells[own] for cells, own in columns)).to_native()
    )
