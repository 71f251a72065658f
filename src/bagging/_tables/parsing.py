"""Giving cells their types. What can be read in two ways is settled by the file or an option, or refused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import polars as pl

from bagging._tables import dates, numbers
from bagging._tables.cells import Cells, DateOrder, Decimal, Options
from bagging._tables.labels import as_text, match_spellings
from bagging._util.words import listing, quoted

ColumnType = Literal["number", "date", "category", "boolean"]
BOOLEAN = "(?i)^(true|false)$"


@dataclass(frozen=True)
class Column:
    """How to read one column."""

    name: str
    kind: ColumnType | None = None  # None: not known yet
    unit: str = ""  # typed beside its numbers
    levels: Sequence[str] = ()
    rare: Sequence[int] = ()  # checksums of further levels, which may be people's names
    exact: bool = False  # if not, a new value that is like one of the levels gets its spelling
    complete: bool = False  # no value was missing at fit


class CellParser:
    """Reads the blocks of one file, and keeps what they show of how it writes numbers and dates."""

    def __init__(self, options: Options, usual_decimal: Decimal | None = None) -> None:
        self.options = options
        self.dates: DateOrder | None = options.dates
        self._usual_decimal = usual_decimal
        self._marks: set[Decimal] = set()  # the decimal marks that columns have shown

    @property
    def decimal(self) -> Decimal | None:
        return self.options.decimal or (next(iter(self._marks)) if len(self._marks) == 1 else None)

    def without_missing(self, cells: Cells) -> Cells:
        text = pl.col(pl.String)
        present = pl.when(~text.is_in(self.options.missing_texts)).then(text).name.keep()
        return replace(cells, frame=cells.frame.with_columns(present))

    def read(self, cells: Cells, columns: Sequence[Column]) -> pl.DataFrame:
        """Convert these columns of cells that have been through `without_missing`.

        An ambiguous column gives None in the first pass. By the second and `final` one, the other columns may
        have shown the file's decimal mark or order of day and month.
        """
        pairs = [(cells.frame.get_column(column.name), column) for column in columns]
        first = [self._convert(*pair, cells, final=False) for pair in pairs]
        both = zip(pairs, first, strict=True)
        return pl.DataFrame([self._convert(*p, cells, final=True) if c is None else c for p, c in both])

    def _convert(self, values: pl.Series, column: Column, cells: Cells, *, final: bool) -> pl.Series | None:
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Object):
            raise ValueError(f"Column {column.name!r} has the type {values.dtype}. Leave it out with `drop`.")
        if column.kind == "number":
            result = self._numbers(values, column.unit, cells, final)
            return None if result is None else self._finite(result, values, cells)
        if column.kind == "date":
            return self._dates(values, cells, final)
        if column.kind == "boolean":
            return _require_all(_booleans(as_text(values)), values, "true or false", cells)
        text = as_text(values)
        return text if column.exact else match_spellings(text, column.levels, column.rare)

    def _numbers(self, values: pl.Series, unit: str, cells: Cells, final: bool) -> pl.Series | None:
        if values.dtype == pl.Duration:
            return values.dt.total_microseconds() / 1e6
        if values.dtype == pl.Time:
            return values.cast(pl.Int64) / 1e9
        if values.dtype.is_numeric() or values.dtype == pl.Boolean:
            return values if values.dtype.is_integer() else values.cast(pl.Float64)
        text = values.cast(pl.String)
        whole = text.cast(pl.Int64, strict=False)
        if whole.null_count() == text.null_count():
            return whole
        plain = text.cast(pl.Float64, strict=False)
        if plain.null_count() == text.null_count() and self._has_decimal_point(text):
            self._marks.add("point")
            return plain
        if text.str.contains(BOOLEAN).all():
            return _booleans(text).cast(pl.Int64)
        readings = numbers.readings(text, unit)
        mark, row = _best_reading(readings)
        if row is None:
            if readings["point"].null_count() != readings["comma"].null_count():
                self._marks.add(mark)
        elif not (final or self.options.decimal):
            return None
        else:
            mark = self._settle_mark(text, row, readings, cells)
        return _require_all(readings[mark], text, "numbers", cells)

    @staticmethod
    def _has_decimal_point(text: pl.Series) -> bool:
        def shows(part: pl.Series) -> bool:
            return (part.str.contains(r"[.a-zA-Z]") & ~part.str.contains(numbers.THOUSANDS_OR_DECIMALS)).any()

        return shows(text.head(64)) or shows(text)

    def _settle_mark(
        self, text: pl.Series, row: int, readings: dict[Decimal, pl.Series], cells: Cells
    ) -> Decimal:
        """The decimal mark of a column in which every value, like 1,234 or 1.234, could have either."""
        if mark := self.options.decimal or (not self._marks and self._usual_decimal):
            return mark
        has_point = "." in text[row]
        if has_point and ("point" in self._marks or (not self._marks and cells.sep != ";")):
            self._marks.add("point")
            return "point"
        if self.decimal and (not has_point or cells.sep == ";"):  # elsewhere "1,2" may be a list
            return self.decimal
        point, comma = (reading[row] for reading in readings.values())
        raise ValueError(
            f"Column {text.name!r} holds {quoted(text[row])} in {cells.place(row)}. Pass `decimal='point'` "
            f"if that is {point:g}, or `decimal='comma'` if it is {comma:g}."
        )

    def _finite(self, result: pl.Series, values: pl.Series, cells: Cells) -> pl.Series:
        if self.options.missing:  # -999 also stands for -999.0
            codes = pl.Series(list(self.options.missing)).cast(pl.Float64, strict=False).drop_nulls()
            result = result.set(result.cast(pl.Float64).is_in(codes.to_list()).fill_null(False), None)
        if not result.dtype.is_float() or result.is_finite().all():
            return result
        if len(rows := result.is_infinite().arg_true()):
            value = quoted(values[rows[0]])
            raise ValueError(
                f"Column {values.name!r} holds the infinite value {value} in {cells.place(rows[0])}. "
                f"Correct it, or pass `missing={value}` to read it as missing."
            )
        return result.fill_nan(None)

    def _dates(self, values: pl.Series, cells: Cells, final: bool) -> pl.Series | None:
        if values.dtype in (pl.Date, pl.Datetime):
            return values
        text = values.cast(pl.String)
        if text.count() and text.cast(pl.Float64, strict=False).count() == text.count():
            raise ValueError(
                f"Column {text.name!r} held dates at fit, and now holds numbers such as "
                f"{text.drop_nulls()[0]}. If it comes from a spreadsheet, format it there as dates."
            )
        if self.dates:
            moments = dates.read(text, self.dates)
            return _require_all(moments, text, f"{self.dates} dates (see `dates`)", cells)
        if dates.may_start_with_year(text):
            raise ValueError(
                f"Column {text.name!r} holds dates such as {quoted(text.drop_nulls()[0])}, which may start "
                "with the year. Pass `dates='year-first'`, `dates='day-first'` or `dates='month-first'`."
            )
        readings = {order: dates.read(text, order) for order in get_args(DateOrder)[:2]}
        order, row = _best_reading(readings)
        if row is None:
            if readings["day-first"].null_count() != readings["month-first"].null_count():
                self.dates = order
            return _require_all(readings[order], text, "dates", cells)
        if not final:
            return None
        raise ValueError(
            f"Column {text.name!r} holds {quoted(text[row])} in {cells.place(row)}, and no date shows "
            "whether the day or the month comes first. Pass `dates='day-first'` or `dates='month-first'`."
        )


def _booleans(text: pl.Series) -> pl.Series:
    truth = {"true": True, "false": False, "1": True, "0": False}
    return text.str.to_lowercase().replace_strict(truth, default=None, return_dtype=pl.Boolean)


def _best_reading(readings: dict[Any, pl.Series]) -> tuple[Any, int | None]:
    """The reading that fits more values. If both fit equally many and disagree, also a row where they do."""
    (first, a), (second, b) = readings.items()
    if a.null_count() != b.null_count():
        return first if a.null_count() < b.null_count() else second, None
    rows = (a != b).arg_true()
    return first, rows[0] if len(rows) else None


def _require_all(result: pl.Series, values: pl.Series, what: str, cells: Cells) -> pl.Series:
    """The result, unless the conversion lost a value."""
    if result.null_count() == values.null_count():
        return result
    rows = (result.is_null() & values.is_not_null()).arg_true()
    if not result.count() and len(distinct := values.drop_nulls().unique(maintain_order=True)) > 2:
        raise ValueError(f"Column {values.name!r} must hold {what}, but holds {listing(distinct.to_list())}.")
    value = quoted(values[rows[0]])
    raise ValueError(
        f"Column {values.name!r} holds {what}, but {cells.place(rows[0])} has {value}"
        + (f" ({len(rows):,} such cells in all)" if len(rows) > 1 else "")
        + f". Correct it, pass `missing={value}` if it means a missing value, or fit with "
        f"`categorical={values.name!r}` if the column holds labels."
    )
