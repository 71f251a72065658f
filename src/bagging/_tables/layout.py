"""What a model keeps of its learning file, and the reading of other files by it."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self, get_args

import polars as pl

from bagging._tables.cells import Cells, DateOrder, Decimal, FilePath, Options, find_column, match_names
from bagging._tables.files import read_blocks
from bagging._tables.guessing import guess_column
from bagging._tables.labels import new_labels
from bagging._tables.parsing import CellParser, Column, ColumnType, require_readable
from bagging._util.types import Floats
from bagging._util.words import counted, listing


class Block(NamedTuple):
    """Consecutive rows of a file."""

    X: pl.DataFrame  # the model's columns
    y: pl.Series | None
    kept: list[pl.Series]  # the columns to copy to the output, as they stand in the file
    notes: list[str]
    exposure: Floats | None = None


@dataclass(frozen=True)
class Layout:
    """Plain values, which the fitted state keeps as `table_layout`."""

    columns: Sequence[Column]  # the model's inputs
    names: Sequence[str]  # all columns of the learning file, for files without a header
    target: Column | None = None
    header: bool | None = True  # None: the model knows no names, and takes columns by position
    plain: bool = False  # the members take only numbers and text, as the command's pipelines in format 1 do
    sep: str | None = None
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    event: Sequence[str] = ()  # for survival: the column, and the label that means the event or ""
    exposure: Column | None = None  # if there is one, the model predicts the target for each unit of it
    mean_exposure: float = 0.0  # of the learning rows

    def to_json(self) -> dict[str, Any]:
        def lists(items: list[tuple[str, Any]]) -> dict[str, Any]:
            return {key: list(value) if isinstance(value, tuple) else value for key, value in items}

        return asdict(self, dict_factory=lists)

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            layout = cls(**data)
            columns = [Column(**column) for column in data["columns"]]
            target = Column(**data["target"]) if data["target"] else None
            exposure = Column(**data["exposure"]) if layout.exposure else None
            every = [*columns, *filter(None, [exposure, target])]
            texts = [*layout.names, *layout.missing, *layout.not_missing, *layout.event]
            texts += [text for column in every for text in (column.name, column.unit, *column.levels)]
            if set(map(type, texts)) - {str} or any(c.kind not in get_args(ColumnType) for c in every):
                raise TypeError("a value has the wrong type")
            if any(type(n) not in (int, float) for c in every for n in (c.largest or 0, c.first_year or 0)):
                raise TypeError("a number has the wrong type")
            if not all(abs(column.first_year or 0) < 10_000 for column in every):
                raise TypeError("a first year is not a year")
            if not 0 <= layout.mean_exposure < math.inf:
                raise TypeError("the mean exposure is no amount")
            if len(layout.event) not in (0, 2):
                raise TypeError("the event is not a column and a label")
            if not {column.name for column in every} <= set(layout.names):
                raise TypeError("a column is not among the names")
            Options(decimal=layout.decimal, dates=layout.dates)
        except (TypeError, KeyError, ValueError) as error:
            raise ValueError(f"The model's description of its columns is damaged: {error}") from None
        return replace(layout, columns=columns, target=target, exposure=exposure)

    def read(
        self, path: FilePath, options: Options, *, target: Column | None = None, keep: Sequence[str] = ()
    ) -> Iterator[Block]:
        """A file's rows, a block at a time, with the model's names and types."""
        options = replace(
            options,
            header=False if options.header is None and self.header is False else options.header,
            dates=options.dates or self.dates,
            missing=[*self.missing, *options.missing],
            not_missing=[*self.not_missing, *options.not_missing],
        )
        wanted = [*self.columns, *filter(None, [self.exposure, target])]
        parser = None
        for cells in read_blocks(path, options, [c.name for c in self.columns] if self.header else ()):
            if parser is None:
                parser = CellParser(options, self.decimal if self.sep and cells.sep == self.sep else None)
                kept = list(dict.fromkeys(find_column(name, cells.frame.columns, "keep") for name in keep))
                sources = self._sources(cells, [column.name for column in wanted], kept)
            own = pl.DataFrame({c.name: cells.frame[s] for s, c in zip(sources, wanted, strict=True)})
            present = parser.without_missing(replace(cells, frame=own), wanted)
            wanted = [c if c.kind else guess_column(present.frame[c.name], typed=cells.typed) for c in wanted]
            frame = parser.read(present, wanted)
            X = frame[:, : len(self.columns)]
            y = frame[:, -1] if target else None
            exposure = as_amounts(frame[self.exposure.name], cells, "The exposure") if self.exposure else None
            self._warn_of_empty_columns(X)
            if self.plain:
                self._warn_of_new_levels(X)
                X = _as_plain(X)
            yield Block(
                X, y, [require_readable(cells.frame[name], cells) for name in kept], cells.notes, exposure
            )

    @property
    def _outcomes(self) -> list[str]:
        """The columns that new rows lack."""
        return [self.target.name, *self.event[:1]] if self.target else []

    def _sources(self, cells: Cells, wanted: list[str], kept: list[str]) -> list[str]:
        """The file's column for each wanted one."""
        names = cells.frame.columns
        found = match_names(wanted, names)
        if self.header is None:
            target = [find_column(name, names, "target") for name in wanted[len(self.columns) :]]
            aside = {*target, *kept, *cells.unnamed}
            return _by_position(cells, [self.names], wanted[: len(self.columns)], aside) + target
        if not cells.header or (not self.header and None in found):
            unlabelled = [name for name in self.names if name not in self._outcomes]
            forms = [form for form in (self.names, unlabelled) if set(wanted) <= set(form)]
            return _by_position(cells, forms or [self.names], wanted, set())
        if lacking := [name for name, source in zip(wanted, found, strict=True) if source is None]:
            raise ValueError(
                f"The file lacks {counted(len(lacking), 'column')} of the model: {listing(lacking, 30)}. "
                f"It has {listing(names, 30)}."
            )
        return [source for source in found if source is not None]

    def _warn_of_empty_columns(self, X: pl.DataFrame) -> None:
        """A workbook may hold formulas without their results, and no learner objects to an empty column."""
        empty = [c.name for c in self.columns if c.complete and X[c.name].null_count() == len(X) > 1]
        if empty:
            message = f"Found no values in {listing(empty)}, where none was missing at fit."
            warnings.warn(message, stacklevel=2)

    def _warn_of_new_levels(self, X: pl.DataFrame) -> None:
        """The package's trees do this themselves; a one-hot encoder says nothing."""
        for column in self.columns:
            if column.kind == "category" and (new := new_labels(X[column.name], column.levels, column.rare)):
                message = f"Column {column.name!r} holds {listing(new)}, which fit did not see."
                warnings.warn(message, stacklevel=2)


def as_amounts(values: pl.Series, cells: Cells, role: str) -> Floats:
    """Check that a column of weights or exposures has a number of at least 0 in every row."""
    rows = (values.fill_null(-1) < 0).arg_true()
    if len(rows):
        raise ValueError(role + f" {values.name!r} is missing or negative in {cells.place(rows[0])}.")
    return values.cast(pl.Float64).to_numpy()


def _by_position(cells: Cells, forms: list[Sequence[str]], wanted: list[str], aside: set[str]) -> list[str]:
    """Take the file's columns for one of `forms`, perhaps without those set aside or a trailing separator."""
    names = cells.frame.columns
    tries = [[name for name in names if name not in aside], names]
    if cells.frame[:, -1].null_count() == len(cells.frame):
        tries.append(tries[0][:-1])
    for given in tries:
        for form in forms:
            if len(given) == len(form) and set(wanted) <= set(form):
                sources = dict(zip(form, given, strict=True))
                return [sources[name] for name in wanted]
    widths = " or, without the target, ".join(str(len(form)) for form in forms)
    raise ValueError(
        f"Columns without names are matched by position. The file has {len(names)}, "
        f"and the model takes {widths}."
    )


def _as_plain(X: pl.DataFrame) -> pl.DataFrame:
    """Floats and text only, as scikit-learn's transformers take them. A date is its seconds since 1970."""
    X = X.with_columns(pl.col(pl.Date, pl.Datetime, pl.Datetime(time_zone="*")).dt.epoch("us") / 1e6)
    return X.with_columns(pl.exclude(pl.String).cast(pl.Float64))
