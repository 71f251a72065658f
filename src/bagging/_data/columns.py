"""What a model remembers of its input columns, and the reading of any table by them."""

import warnings
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._data.containers import Header
from bagging._data.sources import Source, open_source
from bagging._data.values import Kind, Level, Values, as_levels, as_numbers, has_text
from bagging._util.caches import state_without_caches
from bagging._util.messages import remedy
from bagging._util.types import Bools, Floats, Table
from bagging._util.words import column_label, listing

_FLOAT64 = np.dtype(np.float64)
_BLOCK = 1 << 16  # values checked for infinity at once; the answers stay in the cache


class Encoding(NamedTuple):
    """How a learner reads a table."""

    categorical: Any = "from_dtype"  # as for `Columns.learn`, and so is the next
    min_category_size: int = 5
    max_categories: int | None = None  # a category with more levels is read as their target means


class Encoded(NamedTuple):
    """Rows as a matrix, with the `Columns` that made it."""

    columns: Any
    matrix: Any

    @property
    def header(self) -> Header:
        return self.columns.header


@dataclass(frozen=True)
class Columns:
    """The columns of a learning set.

    In the matrix a category is its position in `levels` or its entry in `means`, a date is seconds since
    1970 in UTC, and whatever is missing, rare or unseen is NaN.
    """

    names: tuple[str, ...] | None
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[Level, ...], ...]  # the kept levels, sorted; () for numbers and dates
    # For each column, checksums of the levels that were too rare to keep; () if no column has any. They
    # tell rare from unseen without putting a column of people's names into the model.
    rare: tuple[tuple[int, ...], ...] = ()
    # For each column, the numbers that stand for its levels, if any do; () if that is so for no column.
    means: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def learn(
        cls, X: Table, *, categorical: Any = "from_dtype", min_category_size: int = 5
    ) -> tuple[Self, Any]:
        """The columns of X, and X as `encode` would give it.

        `categorical` is "from_dtype", None for no categories, or indices, names or a mask. Beside those
        that it lists, text columns of a frame are categories too.
        """
        source = open_source(X)
        chosen = _chosen(categorical, source)
        matrix = None if chosen else source.numbers(None)
        if matrix is not None:
            columns = cls.of_numbers(Header(source.width, source.names))
            return columns, columns._finite(matrix)
        matrix = np.empty((source.n_rows, source.width), order="F")
        kinds: list[Kind] = []
        levels: list[tuple[Level, ...]] = [()] * source.width
        rare: list[tuple[int, ...]] = [()] * source.width
        for j in range(source.width):
            values = source.column(j)
            kinds.append("category" if j in chosen else _kind(values, source, categorical))
            if kinds[j] == "category":
                levels[j], rare[j], matrix[:, j] = _learn_levels(values, min_category_size, source.label(j))
            else:
                matrix[:, j] = as_numbers(values, kinds[j], source.label(j))
        columns = cls(source.names, tuple(kinds), tuple(levels), tuple(rare) if any(rare) else ())
        matrix = columns._finite(np.ascontiguousarray(matrix))
        columns._warn_of_empty(min_category_size)
        return columns, matrix

    @classmethod
    def of_numbers(cls, header: Header) -> Self:
        kinds: tuple[Kind, ...] = tuple("number" for _ in range(header.n_columns or 1))
        return cls(header.names, kinds, ((),) * len(kinds))

    @classmethod
    def from_sizes(
        cls, names: tuple[str, ...] | None, kinds: Sequence[Kind], sizes: Sequence[Mapping[Level, int]],
        min_category_size: int,
    ) -> Self:  # fmt: skip
        """What `learn` finds in a table whose levels have these numbers of rows."""
        levels, rare = zip(*(_sort_levels(own, min_category_size) for own in sizes), strict=True)
        columns = cls(names, tuple(kinds), levels, rare if any(rare) else ())
        columns._warn_of_empty(min_category_size)
        return columns

    def encode(self, X: Table) -> Any:
        """X as a C-ordered float64 matrix, or as CSR if it is sparse. It may be X itself: only read it."""
        if (
            type(X) is np.ndarray
            and X.dtype is _FLOAT64
            and X.shape[1:] == self._plain_row
            and X.flags.c_contiguous
            and len(X)
        ):
            return self._finite(X)
        source = open_source(X)
        places = self.header.places(Header(source.width, source.names))
        matrix = source.numbers(places) if self._plain_row else None
        if matrix is None:
            matrix = np.empty((source.n_rows, len(self.kinds)), order="F")
            for j, place in enumerate(places or range(source.width)):
                matrix[:, j] = self._encode_column(j, source.column(place))
            matrix = np.ascontiguousarray(matrix)
        return self._finite(matrix)

    def take(self, features: Iterable[int]) -> Self:
        """The columns at these positions, which may repeat."""
        places = list(features)

        def pick(items: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(items[j] for j in places) if items else ()

        return type(self)(
            self.names and pick(self.names),
            pick(self.kinds),
            pick(self.levels),
            pick(self.rare),
            pick(self.means),
        )

    __getstate__ = state_without_caches

    @cached_property
    def header(self) -> Header:
        return Header(len(self.kinds), self.names)

    @cached_property
    def is_category(self) -> Bools:
        """Whether the matrix holds positions of levels, which have no order."""
        means = self.means or [()] * len(self.kinds)
        return np.array([kind == "category" and not own for kind, own in zip(self.kinds, means, strict=True)])

    def with_more_levels(self, most: int) -> list[str | int]:
        """The names, or else the positions, of the categories that have more levels than this."""
        return [self.names[j] if self.names else j for j, own in enumerate(self.levels) if len(own) > most]

    def codes(self, column: int) -> Sequence[float]:
        """What the matrix holds for each of a column's levels."""
        return (self.means and self.means[column]) or range(len(self.levels[column]))

    @cached_property
    def _plain_row(self) -> tuple[int] | None:
        """The shape of a row, if every column holds numbers."""
        return (len(self.kinds),) if all(kind == "number" for kind in self.kinds) else None

    @cached_property
    def _positions(self) -> list[dict[Level, float]]:
        return [dict(zip(levels, self.codes(j), strict=True)) for j, levels in enumerate(self.levels)]

    @cached_property
    def _rare_sets(self) -> list[frozenset[int]]:
        return [frozenset(checksums) for checksums in self.rare or [()] * len(self.kinds)]

    def _warn_of_empty(self, min_category_size: int) -> None:
        keys = self.names or range(len(self.kinds))
        if empty := [keys[j] for j, rare in enumerate(self.rare) if rare and not self.levels[j]]:
            _warn(
                f"No level of column {listing(empty)} has {min_category_size} rows, so it counts as "
                "missing throughout. " + remedy("Drop the column, or lower `min_category_size`.")
            )

    def _encode_column(self, column: int, values: Values) -> Floats:
        if self.kinds[column] != "category":
            return as_numbers(values, self.kinds[column], column_label(self.names, column))
        coded, positions = as_levels(values), self._positions[column]
        rare = self._rare_sets[column]
        if new := [v for v in coded.distinct if v not in positions and _checksum(v) not in rare]:
            _warn(
                f"Column {column_label(self.names, column)} holds {listing(new)}, which fit did not see. "
                "An unseen level counts as missing."
            )
        return coded.spread(positions.get(level, np.nan) for level in coded.distinct)

    def _finite(self, matrix: Any) -> Any:
        """The matrix itself, once it is known to hold no infinity."""
        dense = type(matrix) is np.ndarray
        if dense and matrix.size <= _BLOCK and not np.count_nonzero(np.isinf(matrix)):
            return matrix
        flat = matrix.reshape(-1) if dense else matrix.data
        for start in range(0, len(flat), _BLOCK):
            infinite = np.isinf(flat[start : start + _BLOCK])
            if infinite.any():
                at = start + int(infinite.argmax())
                row, column = (
                    divmod(at, matrix.shape[1])
                    if dense
                    else (np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at])
                )
                raise ValueError(
                    f"Input X contains infinity in column {column_label(self.names, column)}, row {row}. "
                    "Replace it with a number, or with NaN for a missing value."
                )
        return matrix


def _chosen(categorical: Any, source: Source) -> set[int]:
    """The columns that `categorical` lists."""
    if categorical is None or (isinstance(categorical, str) and categorical == "from_dtype"):
        return set()
    listed = np.asarray(categorical)
    if listed.ndim == 1 and not listed.size:
        return set()
    if listed.ndim != 1 or listed.dtype.kind not in "iubUO":
        raise ValueError(
            'categorical_features must be "from_dtype", None, or a list of column indices, of names or of '
            f"booleans, not {categorical!r}."
        )
    if listed.dtype.kind == "b":
        if len(listed) != source.width:
            raise ValueError(f"categorical_features has {len(listed)} booleans for {source.width} columns.")
        return set(np.flatnonzero(listed).tolist())
    by_name = listed.dtype.kind in "UO"
    if by_name and not source.names:
        raise ValueError("categorical_features lists names, but X has no column names. List indices.")
    keys: Sequence[Any] = source.names if by_name and source.names else range(source.width)
    places = {key: j for j, key in enumerate(keys)}
    if unknown := [key for key in listed.tolist() if key not in places]:
        raise ValueError(
            f"categorical_features lists {listing(unknown)}, which is not among X's {source.width} columns."
        )
    return {places[key] for key in listed.tolist()}


def _kind(values: Values, source: Source, categorical: Any) -> Kind:
    """The kind of a column that `categorical` does not list."""
    if values.kind != "category":
        return values.kind
    if not source.typed or categorical is None:
        return "number"
    return "category" if isinstance(categorical, str) or has_text(values) else "number"


def _learn_levels(
    values: Values, min_size: int, label: str
) -> tuple[tuple[Level, ...], tuple[int, ...], Floats]:
    """The kept levels, the checksums of the rare ones, and the column's codes."""
    coded = as_levels(values)
    sizes: dict[Level, int] = {}
    for level, size in zip(coded.distinct, np.bincount(coded.codes + 1)[1:].tolist(), strict=True):
        sizes[level] = sizes.get(level, 0) + size
    if np.inf in sizes or -np.inf in sizes:
        raise ValueError(f"Input X contains infinity in column {label}.")
    kept, rare = _sort_levels(sizes, min_size)
    positions = {level: k for k, level in enumerate(kept)}
    return kept, rare, coded.spread(positions.get(v, np.nan) for v in coded.distinct)


def _sort_levels(sizes: Mapping[Level, int], min_size: int) -> tuple[tuple[Level, ...], tuple[int, ...]]:
    kept = sorted((v for v in sizes if sizes[v] >= min_size), key=lambda v: (isinstance(v, str), v))
    return tuple(kept), tuple(sorted(_checksum(v) for v in sizes if sizes[v] < min_size))


def _checksum(level: Level) -> int:
    if isinstance(level, str):
        return zlib.crc32(level.encode(errors="surrogatepass"))
    return zlib.crc32(repr(float(level)).encode(), 1)  # 1, 1.0 and True are one level


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=4)
