"""The table for extra trees: copied once into the form that is quickest to read, and then read by nodes."""

from typing import Any

import numpy as np

from bagging._learners.tree.engine.grow.state import Matrix, Node
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.memory import store, take
from bagging._learners.tree.engine.simd.vectors import maximum, minimum, splat_four, to_float, to_long
from bagging._util.arrays import chunks
from bagging._util.kernel import inline
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Floats

_DENSE = 64  # a node with more than one row in so many reads the table by columns, and others by rows
_CELLS_AT_ONCE = 2**16
_MIN_ROWS_AT_ONCE = 32


def with_values(matrix: Matrix, threads: int) -> Matrix:
    """Add `shorts` if the table has only whole numbers of 16 bits and no category, and else `by_column`."""
    X = matrix.X.reshape(matrix.n_rows, matrix.n_columns)
    blocks = list(chunks(len(X), max(_CELLS_AT_ONCE // X.shape[1], _MIN_ROWS_AT_ONCE)))
    if not matrix.is_category.any() and (short := _with_shorts(matrix, X, blocks, threads)):
        return short
    by_column = np.empty(X.shape[::-1])

    def fill(rows: slice) -> None:
        by_column[:, rows] = X.take(matrix.order[rows], axis=0).T

    map_in_threads(fill, blocks, threads)
    return matrix._replace(by_column=by_column, has_missing=np.isnan(by_column.min(axis=1)).astype(np.int32))


def _with_shorts(matrix: Matrix, X: Floats, blocks: list[slice], threads: int) -> Matrix | None:
    shorts = np.empty(2 * X.size + 1, np.int16)  # the last is read with the one before it
    by_row, by_column = shorts[: X.size].reshape(X.shape), shorts[X.size : -1].reshape(X.shape[::-1])

    def fill(rows: slice) -> bool:
        with np.errstate(invalid="ignore"):
            by_row[rows] = values = X.take(matrix.order[rows], axis=0)
        by_column[:, rows] = by_row[rows].T
        return np.array_equal(values, by_row[rows])

    fits = fill(blocks[0]) and all(map_in_threads(fill, blocks[1:], threads))
    return matrix._replace(shorts=shorts.view(np.uint16), is_short=1) if fits else None


@inline
def copy_values(matrix: Matrix, work: Work, node: Node, columns: Any, start: int) -> tuple[Any, Any]:
    """Fill `values` from `start` on with four columns. Returns the lowest and the highest value of each."""
    n_rows, n_columns = matrix.n_rows, matrix.n_columns
    offsets, row_step, is_dense = to_long(columns), n_columns, node.size * _DENSE > n_rows
    if is_dense:
        offsets, row_step = offsets * n_rows + matrix.is_short * n_rows * n_columns, 1
    if matrix.is_short:
        return _copy_shorts(matrix.shorts, offsets, row_step, work, node, start)
    if is_dense:
        return _copy_floats(matrix.by_column, offsets, 1, None, work, node, start)
    return _copy_floats(matrix.X, columns, n_columns, matrix.order, work, node, start)


@inline
def _copy_floats(
    X: Array, offsets: Any, row_step: int, order: Array | None, work: Work, node: Node, start: int
) -> tuple[Any, Any]:
    low, high = splat_four(np.inf), splat_four(-np.inf)
    for position in range(node.size):
        row = work.tree.rows[node.start + position]
        x = take(X, (row if order is None else order[row]) * row_step, offsets)
        store(work.tile.values, start + position * 4, x)
        low, high = minimum(x, low), maximum(x, high)  # NaN changes neither
    return low, high


@inline
def _copy_shorts(
    X: Array, offsets: Any, row_step: int, work: Work, node: Node, start: int
) -> tuple[Any, Any]:
    low, high = splat_four(2**15), splat_four(-(2**15))
    for position in range(node.size):
        x = take(X, work.tree.rows[node.start + position] * row_step, offsets) << 16 >> 16  # with its sign
        store(work.tile.values, start + position * 4, to_float(x))
        low, high = minimum(x, low), maximum(x, high)
    return to_float(low), to_float(high)
