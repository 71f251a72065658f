"""Giving cells their types. What can be read in two ways is settled by the file or an option, or refused."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, get_args

import polars as pl

from bagging._tables import dates, numbers
from bagging._tables.cells import Cells, DateOrder, Decimal, Options, map_columns
from bagging._tables.faults import Faults
from bagging._tables.labels import as_text, match_spellings
from bagging._util.messages import remedy
from bagging._util.words import listing, quoted

ColumnType = Literal["number", "date", "category", "boolean", "text"]
Readings = dict[Any, pl.Series]  # a column under each decimal mark, or in each order of day and month
BOOLEAN = "(?i)^(true|false)$"


@dataclass(frozen=True)
class Column:
    """How to read one column."""

    name: str
    kind: ColumnType | None = None  # None: not known yet
    unit: str = ""  # typed beside its numbers, or the offset of its dates
    levels: Sequence[str] = ()
    rare: Sequence[int] = ()  # checksums of further levels, which may be people's names
    exact: bool = False  # if not, a new value that is like one of the levels gets its spelling
    complete: bool = False  # no value was missing at fit
    largest: float | None = None  # the greatest magnitude at fit, which tells fractions from percents
    first_year: int | None = None  # of the hundred that years of two digits stand for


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

    def without_missing(self, cells: Cells, columns: Sequence[Column] = ()) -> Cells:
        """With null for the texts that mean a missing value.

        A text such as NA is a real value in a typed file, which has nulls of its own, and in one of `columns`
        that had it as a level at fit. What the user has named as missing is always missing.
        """
        usual, known = frozenset(self.options.missing_texts), {column.name: column for column in columns}
        given = usual & {text.strip() for text in self.options.missing}
        groups: dict[frozenset[str], list[pl.Series]] = {}
        for text in (values for values in cells.frame if values.dtype == pl.String):
            column = known.get(text.name)
            if cells.typed and (not column or column.kind in (None, "category", "text")):
                groups.setdefault(given, []).append(text)
            else:
                levels = usual.intersection(column.levels) - given if column else None
                groups.setdefault(usual - levels if levels else usual, []).append(text)
        changed = (map_columns(partial(_without, list(texts)), group) for texts, group in groups.items())
        return cells.with_columns([text for group in changed for text in group])

    def read(self, cells: Cells, columns: Sequence[Column], faults: Faults | None = None) -> pl.DataFrame:
        """Convert these columns of cells that have been through `without_missing`.

        An ambiguous column gives None in the first pass. By the second and `final` one, the other columns may
        have shown the file's decimal mark or order of day and month. Given `faults`, a column that cannot be
        read is noted there and left out.
        """
        own_faults = faults or Faults()
        values = {column.name: cells.frame.get_column(column.name) for column in columns}
        # The work on single cells is done first and for many columns at once, which a wide table needs.
        texts = [c for c in columns if values[c.name].dtype == pl.String]
        labels = map_columns(as_text, [values[c.name] for c in texts if c.kind in ("category", "text")])
        values |= {text.name: text for text in labels}
        readings = self._number_readings([values[c.name] for c in texts if c.kind == "number" and not c.unit])
        done: dict[str, pl.Series] = {}
        waiting = list(columns)
        for final in (False, True):
            tried, waiting = waiting, []
            for column in tried:
                with own_faults.noted():
                    readable = require_readable(values[column.name], cells)
                    result = self._convert(readable, column, readings.get(column.name), cells, final=final)
                    if result is None:
                        waiting.append(column)
                    else:
                        done[column.name] = result
        if faults is None:
            own_faults.raise_any()
        return pl.DataFrame([done[name] for name in values if name in done])

    def _convert(
        self, values: pl.Series, column: Column, readings: Readings | None, cells: Cells, *, final: bool
    ) -> pl.Series | None:
        if column.kind == "number":
            result = self._numbers(values, column, readings, cells, final)
            return None if result is None else self._finite(result, values, cells)
        if column.kind == "date":
            if values.dtype in (pl.Date, pl.Datetime):
                return values
            if (result := self._dates(text := values.cast(pl.String), cells, final)) is None:
                return None
            moments = require_readable(dates.in_century(result, text, column.first_year), cells)
            return _in_utc(moments, text, column.unit)
        if column.kind == "boolean":
            return _require_all(_booleans(as_text(values)), values, "true or false", cells)
        text = values if values.dtype == pl.String else as_text(values)
        return text if column.exact else match_spellings(text, column.levels, column.rare)

    def _number_readings(self, texts: list[pl.Series]) -> dict[str, Readings]:
        """Each column's numbers under both decimal marks, or just "plain" if that leaves no doubt."""
        found = {t.name: {"plain": plain} for t in texts if (plain := self._plain_numbers(t)) is not None}
        rest = [text for text in texts if text.name not in found]
        both = (map_columns(partial(numbers.read, mark=mark), rest) for mark in get_args(Decimal))
        return found | {a.name: {"point": a, "comma": b} for a, b in zip(*both, strict=True)}

    def _plain_numbers(self, text: pl.Series) -> pl.Series | None:
        """The column as a program would have written it, or None if it needs a closer look."""
        plain = text.cast(pl.Float64, strict=False)
        if plain.null_count() > text.null_count():
            return None
        if (whole := text.cast(pl.Int64, strict=False)).null_count() == text.null_count():
            return whole
        if self.decimal == "point" or numbers.proves_point(text):
            self._marks.add("point")
            return plain
        return None

    def _numbers(
        self, values: pl.Series, column: Column, readings: Readings | None, cells: Cells, final: bool
    ) -> pl.Series | None:
        if readings and "plain" in readings:
            return readings["plain"]
        if values.dtype == pl.Duration:
            return values.cast(pl.Int64) / {"ms": 1e3, "us": 1e6, "ns": 1e9}[values.dtype.time_unit]  # type: ignore[attr-defined]
        if values.dtype == pl.Time:
            return values.cast(pl.Int64) / 1e9
        if values.dtype.is_numeric() or values.dtype == pl.Boolean:
            result = values if values.dtype.is_integer() else values.cast(pl.Float64)
            if column.unit != dates.CLOCK:
                numbers.check_scale(result, values, "", column.unit, column.largest)
            return result
        text, unit = values.cast(pl.String), column.unit
        if unit == dates.CLOCK:
            return _require_all(dates.read_clock(text), text, "times such as 09:30", cells)
        if readings is None or min(r.null_count() for r in readings.values()) > text.null_count():
            if text.count() and text.str.contains(BOOLEAN).all():
                return _booleans(text).cast(pl.Int64)
            unit = (
                (unit if text.str.contains(unit, literal=True).any() else "")
                if unit
                else numbers.find_sign(text)
            )
            readings = {mark: numbers.read(text, mark, unit) for mark in get_args(Decimal)}
        mark, row = _best_reading(readings)
        if row is None:
            if readings["point"].null_count() != readings["comma"].null_count():
                self._marks.add(mark)
        elif not (final or self.options.decimal):
            return None
        else:
            mark = self._settle_mark(text, row, readings, cells)
        result = _require_all(readings[mark], text, "numbers", cells)
        numbers.check_scale(result, text, unit, column.unit, column.largest)
        return result

    def _settle_mark(self, text: pl.Series, row: int, readings: Readings, cells: Cells) -> Decimal:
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
            f"Column {text.name!r} holds {quoted(text[row])} in {cells.place(row)}. "
            + remedy(f"Pass `decimal='point'` if that is {point:g}, or `decimal='comma'` if it is {comma:g}.")
        )

    def _finite(self, result: pl.Series, values: pl.Series, cells: Cells) -> pl.Series:
        if self.options.missing:  # -999 also stands for -999.0
            codes = pl.Series(list(self.options.missing)).cast(pl.Float64, strict=False).drop_nulls()
            result = result.set(result.cast(pl.Float64).is_in(codes.to_list()).fill_null(False), None)
        if not result.dtype.is_float() or math.isfinite(result.sum()):
            return result
        if len(rows := result.is_infinite().arg_true()):
            value = values[rows[0]]
            raise ValueError(
                f"Column {values.name!r} holds the infinite value {quoted(value)} in {cells.place(rows[0])}. "
                + remedy("Correct it, or pass `missing` to read it as missing.", missing=value)
            )
        return result.fill_nan(None)

    def _dates(self, text: pl.Series, cells: Cells, final: bool) -> pl.Series | None:
        if text.count() and text.cast(pl.Float64, strict=False).count() == text.count():
            raise ValueError(
                f"Column {text.name!r} held dates at fit, and now holds numbers such as "
                f"{text.drop_nulls()[0]}. If it comes from a spreadsheet, format it there as dates."
            )
        if self.dates:
            moments = dates.read(text, self.dates)
            return _require_all(moments, text, f"{self.dates} dates" + remedy(" (see `dates`)"), cells)
        if dates.may_start_with_year(text):
            fitting = [
                o for o in reversed(get_args(DateOrder)) if dates.read(text, o).count() == text.count()
            ]
            orders = [f"`dates={order!r}`" for order in fitting]
            raise ValueError(
                f"Column {text.name!r} holds dates such as {quoted(text.drop_nulls()[0])}, which may start "
                "with the year. " + remedy(f"Pass {' or '.join(orders)}.")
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
            "whether the day or the month comes first. "
            + remedy("Pass `dates='day-first'` or `dates='month-first'`")
            + remedy(", or `categorical` if these are codes.", categorical=text.name)
        )


def _without(texts: list[str], column: pl.Series) -> pl.Series:
    return column.set(column.is_in(texts).fill_null(False), None)


def require_readable(values: pl.Series, cells: Cells) -> pl.Series:
    """The column, unless it holds what neither a model nor a CSV file can."""
    if values.dtype == pl.Binary:
        what = "lists, records or bytes"
    elif values.dtype in (pl.Date, pl.Datetime) and (row := dates.first_outside_calendar(values)) is not None:
        what = f"a date outside the years 1 to 9999 in {cells.place(row)}"
    else:
        return values
    raise ValueError(
        f"Column {values.name!r} holds {what}. "
        + remedy("Correct it, or leave it out with `drop`.", drop=values.name)
    )


def _in_utc(moments: pl.Series, text: pl.Series, fitted_offset: str) -> pl.Series:
    """Mark moments as UTC if their text has a zone. Without one, it is unclear which clock they follow."""
    offset = fitted_offset or dates.zone_of(text)
    unclear = text.clear() if offset in ("", "+00:00") else dates.without_zone(text)
    if len(unclear):
        raise ValueError(
            f"Column {text.name!r} has a time zone such as {offset}, but also holds "
            f"{quoted(unclear[0])}, which has none. Write each time with its zone."
        )
    return moments.dt.replace_time_zone("UTC") if offset else moments


def _booleans(text: pl.Series) -> pl.Series:
    truth = {"true": True, "false": False, "1": True, "0": False}
    return text.str.to_lowercase().replace_strict(truth, default=None, return_dtype=pl.Boolean)


def _best_reading(readings: Readings) -> tuple[Any, int | None]:
    """The reading that fits more values. If both fit equally many and disagree, also a row where they do."""
    (first, a), (second, b) = readings.items()
    if a.null_count() != b.null_count():
        return first if a.null_count() < b.null_count() else second, None
    return first, None if a.equals(b) else next(iter((a != b).arg_true()), None)


def _require_all(result: pl.Series, values: pl.Series, what: str, cells: Cells) -> pl.Series:
    """The result, unless the conversion lost a value."""
    if result.null_count() == values.null_count():
        return result
    rows = (result.is_null() & values.is_not_null()).arg_true()
    if not result.count() and len(distinct := values.drop_nulls().unique(maintain_order=True)) > 2:
        raise ValueError(
            f"Column {values.name!r} must hold " + what + f", but holds {listing(distinct.to_list())}."
        )
    value = values[rows[0]]
    raise ValueError(
        f"Column {values.name!r} holds "
        + what
        + f", but {cells.place(rows[0])} has {quoted(value)}"
        + (f" ({len(rows):,} such cells in all)" if len(rows) > 1 else "")
        + remedy(". Correct it, pass `missing` if it means a missing value, ", missing=value)
        + remedy("or pass `categorical` if the column holds labels.", categorical=values.name)
    )
