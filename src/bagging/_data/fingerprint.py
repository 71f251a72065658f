"""Checksums of the learning data, which tell when a bag is shown other data by mistake.

They depend on the values and their order, and not on the container, the number type, the platform or
any library's version.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any
from zlib import crc32

import narwhals as nw
import numpy as np
from scipy import sparse

from bagging._core import Target
from bagging._data.containers import is_frame
from bagging._util.arrays import chunks
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Floats, Ints

_CELLS_AT_ONCE = 2**15
_CELLS_PER_THREAD = 2**20
_FRAME_CELLS_AT_ONCE = 2**21  # a frame is read by column, and each call is slow


@dataclass(frozen=True)
class Fingerprint:
    X: int
    y: int
    sample_weight: int | None
    groups: int | None

    @classmethod
    def of(
        cls, data: Any, target: Target, chances: Floats | None, groups: Ints | None, threads: int = 1
    ) -> "Fingerprint":
        """`data` is what `Members.encode` gives."""
        labels = 0
        for classes in target.task.label_sets:
            labels = checksum(classes, labels)
        return cls(
            _checksum_in_threads(data, threads),
            checksum(target.values, labels),
            None if chances is None else checksum(chances.astype(np.float32)),  # rescaling moves last bits
            None if groups is None else checksum(groups),
        )

    def differences(self, other: "Fingerprint") -> list[str]:
        """The names of the arguments of `fit` that differ."""
        return [name for name, value in vars(self).items() if value != getattr(other, name)]


def checksum(table: Any, crc: int = 0) -> int:
    """Of a table's cells as float64, row by row. A text counts as its own checksum."""
    if sparse.issparse(table):
        matrix = table.tocsr(copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return checksum(matrix.data, checksum(matrix.indices, checksum(matrix.indptr, crc)))
    if is_frame(table):
        frame = nw.from_native(table)
        size = _FRAME_CELLS_AT_ONCE // (frame.shape[1] or 1)
        blocks = (frame_numbers(frame[rows]) for rows in chunks(len(frame), size))
    else:
        cells = table if isinstance(table, np.ndarray) else np.fromiter(table, object)
        blocks = (
            _numbers(cells[rows]) for rows in chunks(len(cells), _CELLS_AT_ONCE // (cells[:1].size or 1))
        )
    for block in blocks:
        values = np.add(block, 0.0, dtype="<f8", order="C")  # a copy, in which -0 is 0
        values[np.isnan(values)] = np.nan
        crc = crc32(values.data, crc)
    return crc


def _checksum_in_threads(table: Any, threads: int) -> int:
    n_parts = min(threads, table.size // _CELLS_PER_THREAD) if type(table) is np.ndarray else 1
    if n_parts < 2:
        return checksum(table)
    parts, crc = np.array_split(table, n_parts), 0
    for part, own in zip(parts, map_in_threads(checksum, parts, threads), strict=True):
        crc = chain(crc, own, part.size)
    return crc


def chain(first: int, second: int, n_cells: int) -> int:
    """The checksum of two tables, one above the other, from their own. The second has `n_cells` cells."""
    shift = 1 << 30  # the polynomial x, squared below until it stands for one cell of 64 bits
    for bit in range(-6, n_cells.bit_length()):
        if bit >= 0 and n_cells >> bit & 1:
            first = _times(first, shift)
        shift = _times(shift, shift)
    return first ^ second


def _times(a: int, b: int) -> int:
    """A product modulo the polynomial of CRC-32, whose highest bit is the constant term."""
    product = 0
    for bit in range(31, -1, -1):
        product ^= b * (a >> bit & 1)
        b = (b >> 1) ^ (0xEDB88320 * (b & 1))
    return product


def frame_numbers(frame: Any) -> Floats:
    columns = []
    for column in frame.iter_columns():
        cells = column.to_numpy() if column.dtype.is_numeric() else np.fromiter(column.to_list(), object)
        columns.append(np.where(column.is_null().to_numpy(), np.nan, _numbers(cells)))
    return np.column_stack(columns)


def _numbers(cells: Array) -> Array:
    if cells.dtype.kind in "biuf":
        return cells
    return np.array([_number(cell) for cell in cells.ravel().tolist()], np.float64).reshape(cells.shape)


def _number(cell: Any) -> float:
    if cell is None:
        return np.nan
    if isinstance(cell, Real | np.bool_):
        return float(cell)
    return crc32(str(cell).encode(errors="backslashreplace"))
