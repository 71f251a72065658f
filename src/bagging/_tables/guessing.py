"""What a column holds, judged by all its values. Only learning guesses; prediction is told by the model."""

import warnings
from collections.abc import Container, Sequence

import polars as pl

from bagging._tables import dates, numbers
from bagging._tables.cells import Cells
from bagging._tables.labels import merge_spellings
from bagging._tables.parsing import BOOLEAN, CellParser, Column
from bagging._util.words import quoted

_SAMPLE = 5000  # values that decide between numbers, dates and text; reading then checks all


def read_columns(
    parser: CellParser, cells: Cells, names: Sequence[str], exact: Container[str]
) -> tuple[pl.DataFrame, list[Column]]:
    """These columns with the types that they seem to have, and how each was read. `exact` ones are labels."""
    columns = [
        Column(name, "category") if name in exact else guess_column(cells.frame[name], typed=cells.typed)
        for name in names
    ]
    frame = parser.read(cells, columns)
    loose = [c.name for c in columns if c.kind == "category" and c.name not in exact]
    merged = [merge_spellings(frame[name], merge=parser.options.ignore_case) for name in loose]
    return frame.with_columns(merged), columns


def guess_column(values: pl.Series, *, typed: bool) -> Column:
    """A column of numbers or dates with some stray text counts as one, so that reading it names the text."""
    name, dtype = values.name, values.dtype
    if dtype == pl.Boolean:
        return Column(name, "boolean")
    if dtype != pl.String:
        return Column(name, "date" if dtype in (pl.Date, pl.Datetime) else "number")
    if typed:
        return Column(name, "category")
    if values.cast(pl.Float64, strict=False).null_count() == values.null_count():
        return Column(name, "number")
    present = values.drop_nulls()
    if present.str.contains(BOOLEAN).all():
        return Column(name, "boolean")
    sample = present.sample(_SAMPLE, seed=0) if len(present) > _SAMPLE else present
    if not sample.str.contains(r"\d").any():
        return Column(name, "category")
    unit = numbers.find_unit(sample.unique())
    point, comma = numbers.readings(sample, unit).values()
    is_number = point.is_not_null() | comma.is_not_null()
    if _nearly_all(is_number, sample):
        return Column(name, "number", unit)
    is_date = sample.str.contains(dates.PATTERN)
    if _nearly_all(is_date, sample):
        return Column(name, "date")
    for fits, what in ((is_number, "numbers"), (is_date, "dates")):
        if fits.sum() > len(sample) / 2 and sample.filter(fits).n_unique() > 20:
            warnings.warn(
                f"Column {name!r} mixes {what} with text such as {quoted(sample.filter(~fits)[0])}, so "
                "all of it is read as text. If that text means a missing value, name it with `missing`.",
                stacklevel=2,
            )
    return Column(name, "category")


def warn_of_codes(frame: pl.DataFrame, cells: Cells) -> None:
    """Leading zeros in a column that was read as whole numbers suggest codes."""
    for text in (cells.frame[c.name] for c in frame if c.dtype.is_integer() and not cells.typed):
        if len(codes := text.filter(text.str.contains(r"^0\d\d"))):
            warnings.warn(
                f"Column {text.name!r} is read as numbers, but holds {quoted(codes[0])}. If these are codes, "
                f"pass `categorical={text.name!r}`.",
                stacklevel=3,
            )


def _nearly_all(fits: pl.Series, values: pl.Series) -> bool:
    """Over 95% fit; or all but one of a few; or many different values fit, beside a word or two."""
    strays = values.filter(~fits)
    if len(strays) < 0.05 * len(values):
        return True
    distinct = values.filter(fits).n_unique()
    return (len(strays) == 1 and distinct >= 4) or (strays.n_unique() <= 2 and distinct > 10)
