"""A number for each row of any table, which equal rows share.

A row's hash is the sum of its cells' hashes, so that of the row without one column costs a subtraction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import narwhals as nw
import numpy as np
from scipy import sparse

from bagging._core import FIXED_SEED
from bagging._data.containers import count_rows, is_frame, take_columns
from bagging._data.fingerprint import frame_numbers
from bagging._data.sources import Source, open_source
from bagging._data.values import Coded
from bagging._util.phrases import Wording
from bagging._util.types import Array, Bools, Ints, Table

_BUNDLES = 64  # a wider table's columns are taken in so many bundles, each of which counts as one input
_HEAD = 64  # rows that show which columns may hold row numbers
_LONG_TEXT = 40  # characters
_ROUNDING = 1e-13  # relative; the most by which sums of the same numbers may differ
_MANY_WORDS = 4
_RICH = 0.9  # the share of distinct rows with a value of their own, in a column that chance does not repeat


class _Bundle(NamedTuple):
    hashes: Array  # by row
    is_measured: bool  # it holds numbers or long texts, and not the names of levels


class RowHashes:
    """Hashes of a table's rows with their targets. A column that only numbers the rows is left out."""

    def __init__(self, X: Table, targets: Array) -> None:
        self._X = X
        self._targets = _hash_cells(targets.reshape(len(targets), -1), -1)
        self._unread = self._read_bundles()
        self._bundles: list[_Bundle] = []

    def has_repeats(self) -> bool:
        """Tell whether two rows are equal. Most tables show after a column or two that none are."""
        if not _has_ties(self._targets) or (_is_numbers(self._X) and _sums_differ(self._X)):
            return False
        total = self._targets.copy()
        while _has_ties(total):
            more = [bundle for _, bundle in zip(range(len(self._bundles) + 1), self._unread, strict=False)]
            if not more:
                return bool(self._bundles)
            self._bundles += more
            total += sum(bundle.hashes for bundle in more)
        return False

    def of_rows(self) -> Array:
        """Hash each row's inputs and target. `has_repeats` must have said yes."""
        return self._targets + sum(bundle.hashes for bundle in self._bundles)

    def of_inputs(self, rows: Ints) -> tuple[Array, Iterator[Array]]:
        """Hash these distinct rows' inputs: all, and all but one for each input that chance may repeat."""
        whole = (self.of_rows() - self._targets)[rows]
        parts = ((bundle.hashes[rows], bundle.is_measured) for bundle in self._bundles)
        but_one = (whole - own for own, is_measured in parts if not (is_measured and _is_rich(own)))
        return whole, but_one

    def _read_bundles(self) -> Iterator[_Bundle]:
        X = self._X
        if sparse.issparse(X):
            return _sparse_bundles(X.tocsr())
        if _is_numbers(X):
            return _dense_bundles(X.reshape(len(X), -1))
        if is_frame(X) or getattr(X, "ndim", 1) == 2:
            return _column_bundles(X)
        return iter([_object_bundle(_code(list(X)), 0)])


def neighborhood_hashes(X: Table) -> Array:
    """Hash three quarters of each row's inputs, by values that mean the same in any part of a table."""
    cells: Table = frame_numbers(nw.from_native(X)) if is_frame(X) else X
    bundles = _sparse_bundles(cells.tocsr()) if sparse.issparse(cells) else _dense_bundles(np.asarray(cells))
    kept = (bundle.hashes for k, bundle in enumerate(bundles) if k % 4 != 1)
    return sum(kept, np.zeros(count_rows(X), np.uint64))


def _is_numbers(X: Table) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "biuf"


def _sums_differ(X: Array) -> bool:
    """Show that no two rows are equal by a weighted sum of each, which costs far less than hashing.

    A missing value leaves the question open. BLAS is avoided, because its threads would go on spinning.
    """
    cells = X.reshape(len(X), -1)
    factors = np.random.default_rng(FIXED_SEED).random(cells.shape[1])
    factors[_are_row_numbers(cells)] = 0
    with np.errstate(all="ignore"):
        sums = np.sort(np.einsum("ij,j->i", cells, factors))
        return bool((np.diff(sums) > _ROUNDING * np.abs(sums).max()).all())


def _dense_bundles(X: Array) -> Iterator[_Bundle]:
    """Each bundle takes columns from all over the table, since those at one edge may be constant."""
    for first in range(min(_BUNDLES, X.shape[1])):
        cells = X[:, first::_BUNDLES].astype(np.float64)
        is_kept = ~_are_row_numbers(cells)
        if is_kept.any():
            yield _Bundle(_hash_cells(cells if is_kept.all() else cells[:, is_kept], first), True)


def _sparse_bundles(X: sparse.csr_array) -> Iterator[_Bundle]:
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    cells = _scramble(_bits(X.data), X.indices) * (X.data != 0)
    sums = np.zeros((min(_BUNDLES, X.shape[1]), X.shape[0]), np.uint64)
    np.add.at(sums, (X.indices % _BUNDLES, rows), cells)
    yield from (_Bundle(own, True) for own in sums)


def _column_bundles(X: Table) -> Iterator[_Bundle]:
    source = open_source(X)
    for first in range(min(_BUNDLES, source.width)):
        each = [_column_bundle(X, source, column) for column in range(first, source.width, _BUNDLES)]
        kept = [bundle for bundle in each if bundle is not None]
        if kept:
            hashes = np.sum([bundle.hashes for bundle in kept], axis=0)
            yield _Bundle(hashes, all(bundle.is_measured for bundle in kept))


def _column_bundle(X: Table, source: Source, column: int) -> _Bundle | None:
    try:
        data = source.column(column).data
    except (TypeError, ValueError):  # cells such as lists, which only another library's learner reads
        data = _code(np.asarray(take_columns(X, np.array([column])), dtype=object)[:, 0].tolist())
    if isinstance(data, Coded):
        is_id = len(data.distinct) == count_rows(X) and _are_codes(data.distinct)
        return None if is_id else _object_bundle(data, column)
    cells = data.astype(np.float64)[:, None]
    if data.dtype.kind != "M" and _are_row_numbers(cells)[0]:
        return None
    return _Bundle(_hash_cells(cells, column), True)


def _object_bundle(coded: Coded, column: int) -> _Bundle:
    lengths = [_length(value) for value in coded.distinct[:_HEAD]]
    return _Bundle(_hash_cells(coded.codes[:, None], column), sum(lengths) >= len(lengths))


def _length(value: object) -> float:
    """Measure a text so that a long one has 1 or more."""
    if not isinstance(value, str):
        return 1
    return max(len(value) / _LONG_TEXT, len(value.split()) / _MANY_WORDS)


def _code(objects: list[object]) -> Coded:
    """Code any objects by how they print."""
    places: dict[str, int] = {}
    codes = [places.setdefault(repr(cell), len(places)) for cell in objects]
    return Coded(np.array(codes), list(places))


def _are_codes(values: list[object]) -> bool:
    """Tell whether all are whole numbers or single words, or differ only in a number, as in "order 12"."""
    if all(isinstance(v, int) or (isinstance(v, str) and v.isascii() and " " not in v) for v in values):
        return True
    return Wording.of(values, [1] * len(values)).n_numbers == 1


def _are_row_numbers(cells: Array) -> Bools:
    """Mark the columns of whole numbers in which no two rows agree."""
    head = np.sort(cells[:_HEAD].astype(np.float64), axis=0)
    marks = (head == np.floor(head)).all(axis=0) & (head[1:] > head[:-1]).all(axis=0)
    for column in np.flatnonzero(marks):
        marks[column] = not _has_ties(cells[:, column])
    return marks


def repeated(values: Array) -> Array:
    """List each value once for every time that it comes again."""
    ordered = np.sort(values)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def _has_ties(values: Array) -> bool:
    return len(repeated(values)) > 0


def _is_rich(hashes: Array) -> bool:
    return len(hashes) - len(repeated(hashes)) >= _RICH * len(hashes)


def _hash_cells(cells: Array, first: int) -> Array:
    """Add up the hashes of each row's cells, which lie in every `_BUNDLES`-th column from `first` on."""
    columns = first + _BUNDLES * np.arange(cells.shape[1])
    return _scramble(_bits(cells), columns if first >= 0 else -1 - np.arange(cells.shape[1])).sum(axis=1)


def _bits(cells: Array) -> Array:
    """Give equal numbers the same bits, whatever their type, and also 0 and -0, and all kinds of NaN."""
    values = np.add(cells, 0.0, dtype=np.float64)
    values[np.isnan(values)] = np.nan
    return values.view(np.uint64)


def _scramble(bits: Array, columns: Ints) -> Array:
    """Mix each cell's bits with its column's number, in place, by odd multipliers and shifts."""
    bits ^= (columns.astype(np.int64).view(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(multiplier)
    bits ^= bits >> np.uint64(32)
    return bits
