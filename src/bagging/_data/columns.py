"""What a model remembers of its input columns, and the reading of any table by them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from bagging._data.categories import (
    is_among,
    kind_of,
    learn_levels,
    level_checksum,
    listed_columns,
    respelled,
    sort_levels,
)
from bagging._data.containers import Header
from bagging._data.derived import Derived, Input, MatrixLayout, finite
from bagging._data.forms import Form, form_of, learn_text, read_as, with_empty
from bagging._data.sources import Source, open_source
from bagging._data.values import Coded, Kind, Level, as_levels, as_numbers, has_text
from bagging._util.caches import state_without_caches
from bagging._util.messages import remedy
from bagging._util.phrases import MIN_LEVEL_ROWS
from bagging._util.types import Bools, Floats, Ints, Table
from bagging._util.words import column_label, listing

_FLOAT64 = np.dtype(np.float64)
_BLOCK = 1 << 16  # values checked for infinity at once; the answers stay in the cache


class Encoding(NamedTuple):
    """How a learner reads a table."""

    categorical: Any = "from_dtype"  # as for `Columns.learn`, and so is the next
    min_category_size: int | str = "auto"
    # With a number, a category of more levels is read as their target means. "auto" adds `LevelEffects`.
    max_categories: int | str | None = None
    derives: bool = True  # False reads every column as it is
    constrained: tuple[int, ...] = ()  # numbers and dates whose order must hold, so that nothing is derived
    max_indicators: int | None = None  # the most levels of a column that the learner tells apart itself

    def free(self, kinds: Sequence[Kind]) -> list[int]:
        """List the columns from which others may be derived."""
        return [j for j, kind in enumerate(kinds) if kind == "category" or j not in self.constrained]


class Encoded(NamedTuple):
    """Rows as a matrix, with the `Columns` that made it."""

    columns: Any
    matrix: Any

    @property
    def header(self) -> Header:
        return self.columns.header

    @property
    def checked(self) -> Any:
        """What a fingerprint covers: a column for each input. Further ones may vary in their last bits."""
        is_wider = self.columns and self.columns.derived
        return self.matrix[:, : len(self.columns.kinds)] if is_wider else self.matrix


@dataclass(frozen=True)
class Columns:
    """The columns of a learning set.

    In the matrix a category is its position in `levels`, a date is seconds since 1970 in UTC, and whatever is
    missing, rare or unseen is NaN. `layout` tells where the derived columns stand.
    """

    names: tuple[str, ...] | None
    kinds: tuple[Kind, ...]
    levels: tuple[tuple[Level, ...], ...]  # the kept levels, sorted; () for numbers and dates
    # For each column, checksums of the levels that were too rare to keep; () if no column has any. They
    # tell rare from unseen without putting a column of people's names into the model.
    rare: tuple[tuple[int, ...], ...] = ()
    derived: tuple[Derived, ...] = ()
    # () if all are plain. None in a model from before format 3, which reads later tables as it did then.
    forms: tuple[Form, ...] | None = field(default=(), compare=False)

    @classmethod
    def learn(
        cls, X: Table, *, categorical: Any = "from_dtype", min_category_size: int | str = 5, warn: bool = True
    ) -> tuple[Self, Any]:
        """The columns of X, and X as `encode` would give it.

        `categorical` is "from_dtype", None for no categories, or indices, names or a mask. Beside those
        that it lists, text columns of a frame are categories too, unless they spell numbers or dates.
        With `min_category_size="auto"`, a level needs two rows, and a scale keeps all that it declares.
        """
        source = open_source(X)
        chosen = listed_columns(categorical, source)
        matrix = None if chosen else source.numbers(None)
        forms = [Form()] * source.width
        if matrix is not None:
            columns = cls.of_numbers(Header(source.width, source.names))
            return replace(columns, forms=with_empty(forms, columns.kinds, matrix)), columns._finite(matrix)
        matrix = np.empty((source.n_rows, source.width), order="F")
        kinds: list[Kind] = []
        levels: list[tuple[Level, ...]] = [()] * source.width
        rare: list[tuple[int, ...]] = [()] * source.width
        for j in range(source.width):
            values = source.column(j)
            name = source.names[j] if source.names else str(j)
            text = learn_text(values, name) if source.typed and j not in chosen else None
            values, forms[j] = text or (values, form_of(values, source.zone(j)))
            kinds.append("category" if j in chosen else kind_of(values, source, categorical))
            if kinds[j] == "category":
                levels[j], rare[j], matrix[:, j] = learn_levels(values, min_category_size, source, j)
            else:
                matrix[:, j] = as_numbers(values, kinds[j], source.label(j))
        columns = cls(source.names, tuple(kinds), tuple(levels), tuple(rare) if any(rare) else ())
        columns = replace(columns, forms=with_empty(forms, kinds, matrix))
        matrix = columns._finite(np.ascontiguousarray(matrix))
        if warn:
            columns.warn_of_empty(min_category_size)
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
        levels, rare = zip(*(sort_levels(own, min_category_size) for own in sizes), strict=True)
        columns = cls(names, tuple(kinds), levels, rare if any(rare) else ())
        columns.warn_of_empty(min_category_size)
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
        if isinstance(X, Encoded) and X.columns is self:
            return X.matrix
        return self.derive(*self.read(X))

    def derive(self, matrix: Any, source: Source) -> Any:
        """Add the derived columns to what `read` gives."""
        if not self.derived:
            return matrix
        return self.layout.fill(
            matrix, lambda kind: kind.transform(*self.inputs(kind.sources, matrix, source))
        )

    def read(self, X: Table) -> tuple[Any, Source]:
        """Read X as the matrix of its own columns, with nothing derived. Also return X, opened."""
        source = self.header.open(X.toarray() if self.derived and sparse.issparse(X) else X)
        places = self.header.places(Header(source.width, source.names))
        matrix = source.numbers(places) if self.are_numbers else None
        if matrix is None:
            matrix = np.empty((source.n_rows, len(self.kinds)), order="F")
            for j, place in enumerate(places or range(source.width)):
                matrix[:, j] = self.read_column(j, source, place)
            matrix = np.ascontiguousarray(matrix)
        return self._finite(matrix), source

    def inputs(self, positions: Sequence[int], matrix: Floats, source: Source | None = None) -> list[Input]:
        """Pick some columns of what `read` gives, as derived columns take them."""
        places = source and self.header.places(Header(source.width, source.names))
        inputs = []
        for j in positions:
            place = places[j] if places else j
            zone = self.form(j).zone or None
            inputs.append(Input(j, self.kinds[j], self.levels[j], matrix[:, j], source, place, zone))
        return inputs

    def with_derived(self, derived: Sequence[Derived]) -> Self:
        """Add derived columns. Free text is mostly rare, so the checksums of its cells are dropped."""
        texts = {kind.sources[0] for kind in derived if kind.reads_text}
        rare = tuple(() if j in texts else own for j, own in enumerate(self.rare))
        every = tuple(dict.fromkeys([*self.derived, *derived]))
        return replace(self, rare=rare if any(rare) else (), derived=every)

    def without_levels(self, column: int, is_dropped: Bools) -> Self:
        """Count some of a column's levels as too rare to keep."""
        levels = list(self.levels)
        rare = list(self.rare or [()] * len(levels))
        dropped = compress(levels[column], is_dropped)
        rare[column] = tuple(sorted([*rare[column], *map(level_checksum, dropped)]))
        levels[column] = tuple(compress(levels[column], ~is_dropped))
        return replace(self, levels=tuple(levels), rare=tuple(rare))

    def take(self, features: Ints) -> Self:
        """The columns at these positions, which may repeat, with all that is derived from them alone."""

        def pick(items: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(items[j] for j in features) if items else ()

        derived = tuple(replace(kind, sources=own) for kind, own in self.layout.within(np.asarray(features)))
        names = self.names and pick(self.names)
        forms = self.forms and pick(self.forms)
        return type(self)(names, pick(self.kinds), pick(self.levels), pick(self.rare), derived, forms)

    def drawn(self, features: Ints) -> Ints:
        """List the columns of the matrix that belong to those, in the order of `take`'s matrix."""
        return self.layout.drawn(features) if self.derived else features

    def places_in_draw(self, features: Ints) -> Ints:
        """Give each column of the matrix its place in `take`'s matrix, or 0 if that lacks it."""
        drawn = self.drawn(features)
        places = np.zeros(self.width, np.int32)
        places[drawn] = np.arange(len(drawn))
        return places

    def covering(self, others: Sequence["Columns"] = ()) -> Self:
        """Extend the matrix until it holds those of `others` too, and all that `recombine` needs."""
        derived = self.layout.covering([other.layout for other in others])
        return self if derived == self.derived else replace(self, derived=derived)

    def picker(self, wider: "Columns") -> Callable[[Any], Any]:
        """Make the function that picks our matrix out of one that covers it."""
        if wider.derived == self.derived:
            return lambda matrix: matrix
        return partial(np.take, indices=self.layout.places_in(wider.layout), axis=1)

    def recombine(self, matrix: Floats, rows: Any = slice(None), changed: int | None = None) -> None:
        """Compute anew, in place, the columns of several sources, or those of which `changed` is one."""
        contents = self.layout.contents() if self.layout.combined else {}
        for kind in self.layout.combined:
            if changed is None or changed in kind.sources:
                inputs = [
                    Input(j, self.kinds[j], self.levels[j], matrix[rows, contents[j]]) for j in kind.sources
                ]
                first = self.layout.places[kind][0]
                matrix[rows, first : first + kind.width] = finite(kind.transform, *inputs)

    def names_of(self, kind: Derived) -> list[str]:
        return kind.names(*(self.names[j] if self.names else f"x[{j}]" for j in kind.sources))

    __getstate__ = state_without_caches

    @cached_property
    def header(self) -> Header:
        return Header(len(self.kinds), self.names)

    @cached_property
    def layout(self) -> MatrixLayout:
        return MatrixLayout(len(self.kinds), self.derived)

    @property
    def width(self) -> int:
        """The number of columns of the matrix."""
        return self.layout.width if self.derived else len(self.kinds)

    @cached_property
    def is_category(self) -> Bools:
        """For each column of the matrix, whether it holds positions of levels, which have no order."""
        flags = np.zeros(self.width, bool)
        flags[: len(self.kinds)] = [kind == "category" for kind in self.kinds]
        for kind in self.derived:
            flags[kind.sources[0]] &= not kind.replaces
        return flags

    def with_more_levels(self, most: int) -> list[str | int]:
        """The names, or else the positions, of the categories that have more levels than this."""
        return [self.names[j] if self.names else j for j, own in enumerate(self.levels) if len(own) > most]

    @cached_property
    def are_numbers(self) -> bool:
        are_plain = all(form.held in ("plain", "empty") for form in self.forms or ())
        return are_plain and all(kind == "number" for kind in self.kinds)

    @cached_property
    def _plain_row(self) -> tuple[int] | None:
        """The shape of a row, if the matrix is just the table's numbers."""
        return (len(self.kinds),) if self.are_numbers and not self.derived else None

    @cached_property
    def _positions(self) -> list[dict[Level, float]]:
        return [{level: k for k, level in enumerate(levels)} for levels in self.levels]

    @cached_property
    def _rare_sets(self) -> list[frozenset[int]]:
        return [frozenset(checksums) for checksums in self.rare or [()] * len(self.kinds)]

    def warn_of_empty(self, min_category_size: int | str) -> None:
        least = MIN_LEVEL_ROWS if isinstance(min_category_size, str) else min_category_size
        keys = self.names or range(len(self.kinds))
        if empty := [keys[j] for j, rare in enumerate(self.rare) if rare and not self.levels[j]]:
            _warn(
                f"No level of column {listing(empty)} has {least} rows, so it counts as "
                "missing throughout. "
                + "Drop the column"
                + remedy(", or lower the learner's `min_category_size`")
                + "."
            )

    def form(self, column: int) -> Form:
        return self.forms[column] if self.forms else Form()

    def read_column(self, column: int, source: Source, place: int) -> Floats:
        """Read the table's column at `place` as one of ours."""
        values, kind = source.column(place), self.kinds[column]
        if kind == "category":
            return self._encode_levels(column, as_levels(values))
        if self.forms is None or (not source.typed and self.form(column) == Form() and has_text(values)):
            return as_numbers(values, kind, column_label(self.names, column))
        name = self.names[column] if self.names else column
        return read_as(self.form(column), kind, values, source.zone(place), name)

    def _encode_levels(self, column: int, coded: Coded) -> Floats:
        positions = self._positions[column]
        rare = self._rare_sets[column]
        if self.forms is not None:
            coded = respelled(coded, positions, rare)
        is_text = any(kind.reads_text and column in kind.sources for kind in self.derived)
        new = [] if is_text else [v for v in coded.distinct if v not in positions and not is_among(rare, v)]
        if new:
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


def _warn(message: str) -> None:
    warnings.warn(message, UserWarning, stacklevel=4)
