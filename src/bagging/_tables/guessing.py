"""What a column holds, judged by all its values. Only learning guesses; prediction is told by the model."""

import warnings
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from bagging._tables import dates, numbers
from bagging._tables.cells import Cells, map_columns
from bagging._tables.faults import Faults
from bagging._tables.labels import equal_as_numbers, is_free_text, merge_spellings
from bagging._tables.parsing import BOOLEAN, CellParser, Column
from bagging._util.messages import remedy
from bagging._util.words import quoted

_SAMPLE = 5000  # values that decide between numbers, dates and text; reading then checks all
_FEW_CODES = 30  # different values among a column's first


def read_columns(
    parser: CellParser,
    cells: Cells,
    names: Sequence[str],
    exact: Container[str],
    known: Sequence[Column] = (),
) -> tuple[pl.DataFrame, list[Column]]:
    """These columns with the types that they seem to have, and how each was read. `exact` ones are labels."""
    unknown = [cells.frame.get_column(name) for name in names if name not in exact]
    guessed = {column.name: column for column in (*guess_columns(unknown, typed=cells.typed), *known)}
    columns = [guessed.get(name) or Column(name, "category") for name in names]
    faults = Faults()
    frame = parser.read(cells, columns, faults)
    merged = []
    for place, column in enumerate(columns):
        if column.kind != "category" or column.name in exact or column.name not in frame:
            continue
        if is_free_text(frame[column.name]):
            columns[place] = Column(column.name, "text")
            continue
        with faults.noted():
            merged.append(merge_spellings(frame[column.name], merge=parser.options.ignore_case))
    faults.raise_any()
    return frame.with_columns(merged) if parser.options.ignore_case else frame, columns


def guess_columns(columns: Sequence[pl.Series], *, typed: bool) -> list[Column]:
    """`guess_column` for each. Short columns that hold only numbers or only words are found all at once."""
    short = [c for c in columns if not typed and len(c) <= _SAMPLE and c.count() and not _is_plain(c)]
    kinds: dict[str, Any] = {
        c.name: c.min() for c in map_columns(_kind_of_cells, short) if c.min() == c.max()
    }
    clear = {name: Column(name, kind) for name, kind in kinds.items() if kind != "other"}
    return [clear.get(c.name) or guess_column(c, typed=typed) for c in columns]


def _kind_of_cells(text: pl.Series) -> pl.Series:
    is_word = ~text.str.contains(rf"\d|{BOOLEAN}")
    kind = pl.when(_is_number(text, "")).then(pl.lit("number")).when(is_word).then(pl.lit("category"))
    return pl.select(kind.when(text.is_not_null()).then(pl.lit("other"))).to_series()


def _is_plain(text: pl.Series) -> bool:
    return text.cast(pl.Float64, strict=False).null_count() == text.null_count()


def _is_number(text: pl.Series, unit: str) -> pl.Series:
    return numbers.read(text, "point", unit).is_not_null() | numbers.read(text, "comma", unit).is_not_null()


def guess_column(values: pl.Series, *, typed: bool) -> Column:
    """A column of numbers or dates with some stray text counts as one, so that reading it names the text."""
    name, dtype = values.name, values.dtype
    if dtype == pl.Boolean:
        return Column(name, "boolean")
    if dtype in (pl.Time, pl.Duration):
        return Column(name, "number", dates.CLOCK)
    if dtype != pl.String:
        return Column(name, "date" if dtype in (pl.Date, pl.Datetime) else "number")
    if typed:
        return Column(name, "category")
    column, doubt = judge_column(values)
    if doubt:
        warnings.warn(
            doubt + remedy("If that text means a missing value, name it with `missing`."), stacklevel=2
        )
    return column


def judge_column(values: pl.Series) -> tuple[Column, str]:
    """Tell what a column of text holds, and also why that is in doubt, if it is."""
    name = values.name
    if _is_plain(values):
        return Column(name, "number"), ""
    present = values.drop_nulls()
    if present.str.contains(BOOLEAN).all():
        return Column(name, "boolean"), ""
    sample = present.sample(_SAMPLE, seed=0) if len(present) > _SAMPLE else present
    if not sample.str.contains(r"\d").any():
        return Column(name, "category"), ""
    unit = numbers.find_unit(sample.unique())
    is_number = _is_number(sample, unit)
    if _nearly_all(is_number, sample):
        return Column(name, "number", unit), ""
    is_time = dates.read_clock(sample).is_not_null()
    is_date, looks_like_date = dates.is_date(sample), sample.str.contains(dates.PATTERN)
    # 10.05.24 is a date as well as a time, and then it is a date. A workbook's times only pose as dates.
    has_dates = is_date.sum() >= 0.9 * len(sample) and not sample.str.contains(dates.DAY_ZERO).any()
    if _nearly_all(is_time, sample) and not has_dates:
        return Column(name, "number", dates.CLOCK), ""
    if _nearly_all(looks_like_date, sample) and is_date.sum() >= len(sample) / 2:
        return Column(name, "date", dates.zone_of(sample)), ""
    for fits, what in ((is_number, "numbers"), (is_date, "dates"), (is_time, "times")):
        if fits.sum() > len(sample) / 2 and sample.filter(fits).n_unique() > 20:
            mix = f"Column {name!r} mixes {what} with text such as {quoted(sample.filter(~fits)[0])}"
            return Column(name, "category"), f"{mix}, so all of it is read as text. "
    return Column(name, "category"), ""


def with_range(column: Column, values: pl.Series) -> Column:
    """Add what tells the scale of later numbers, or the century of later dates."""
    if column.kind == "number" and values.count():
        return replace(column, largest=max(abs(float(end)) for end in (values.min(), values.max())))  # type: ignore[arg-type]
    if column.kind == "date" and values.count():
        first, last = values.dt.year().drop_nulls().sort()[[0, -1]]
        return replace(column, first_year=(first + last - 98) // 2 if last - first < 99 else None)
    return column


def warn_of_codes(frame: pl.DataFrame, cells: Cells) -> None:
    """Numbers may be codes if they have leading zeros, or if two of a few differ only as text."""
    columns = [] if cells.typed else [c for c in frame if c.dtype.is_numeric()]
    whole = [cells.frame[c.name] for c in columns if c.dtype.is_integer()]
    zeros = map_columns(lambda text: text.str.contains(r"^0\d\d"), whole)
    found = {c.name: quoted(cells.frame[c.name].filter(c)[0]) for c in zeros if c.any()}
    for column in (c for c in columns if c.head(4 * _FEW_CODES).n_unique() <= _FEW_CODES):
        if pair := equal_as_numbers(cells.frame[column.name], column):
            found[column.name] = f"both {quoted(pair[0])} and {quoted(pair[1])}"
    for name, what in found.items():
        advice = remedy("If these are codes, pass `categorical`.", categorical=name)
        warnings.warn(f"Column {name!r} is read as numbers, but holds {what}. " + advice, stacklevel=3)


def _nearly_all(fits: pl.Series, values: pl.Series) -> bool:
    """Over 95% fit; or all but one of a few; or many different values fit, beside a word or two."""
    strays = values.filter(~fits)
    if len(strays) < 0.05 * len(values):
        return True
    distinct = values.filter(fits).n_unique()
    return (len(strays) == 1 and distinct >= 4) or (strays.n_unique() <= 2 and distinct > 10)
