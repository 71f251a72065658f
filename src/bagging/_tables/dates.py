"""Dates as people write them, with or without a time of day and a zone."""

import polars as pl

from bagging._tables.cells import DateOrder

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"\d\d?\.?[- /]?{_MONTH},?[- /]?(?:\d{{4}}|\d\d)",
    rf"{_MONTH} \d\d?,? \d{{4}}",
)
_TIME = r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
_ZONE = r"z|utc|gmt|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?"
PATTERN = rf"(?i)^(?P<day>{'|'.join(_DAYS)})(?:(?:t|,? +){_TIME} ?(?:{_ZONE})?)?$"


def may_start_with_year(text: pl.Series) -> bool:
    """Whether dates such as 24-01-31 vary less in their first number than in their last, as years would."""
    first, last = text.str.extract_groups(r"^(\d\d)[-/.]\d\d[-/.](\d\d)\b").struct.unnest()
    varies_less = first.n_unique() < last.n_unique()
    return varies_less and read(text, "year-first").null_count() == text.null_count()


def read(text: pl.Series, order: DateOrder) -> pl.Series:
    """The moments, in UTC; null where a value is no date in this order."""
    parts = text.str.to_lowercase().str.extract_groups(PATTERN).struct.unnest()
    written = pl.col("day")
    day = (
        written.str.replace(r"([a-z]{3})[a-z]*", "-${1}-")
        .str.replace_all(r"[-/., ]+", "-")
        .str.strip_chars("-")
    )
    parts = parts.with_columns(day=day, dotted=written.str.contains(".", literal=True), time=_time_of_day())
    day, dotted = pl.col("day"), pl.col("dotted")
    long_year, short_year = day.str.contains(r"\d{4}$"), day.str.contains(r"^\d\d?-\w+-\d\d$")
    forms = [(day.str.contains(r"^\d{4}"), "%Y-%m-%d"), (long_year, "%b-%d-%Y")]
    for year, has_year in (("%Y", long_year), ("%y", short_year)):
        forms.append((has_year, f"%d-%b-{year}"))
        if order == "month-first":  # but never between dots
            forms += [(has_year & ~dotted, f"%m-%d-{year}"), (has_year & dotted, f"%d-%m-{year}")]
        elif order == "day-first":
            forms.append((has_year, f"%d-%m-{year}"))
    if order == "year-first":
        forms.append((short_year, "%y-%m-%d"))
    date = pl.coalesce(pl.when(fits).then(day).str.to_date(form, strict=False) for fits, form in forms)
    return parts.select((date.cast(pl.Datetime("us")) + pl.col("time")).alias(text.name)).to_series()


def _time_of_day() -> pl.Expr:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * (half == "pm"))
    sign = pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    zone = sign * (part("zone_hour") * 60 + part("zone_minute"))
    seconds = (hour * 60 + part("minute") - zone) * 60 + part("second")
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
