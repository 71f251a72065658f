"""Dates and times of day as people write them."""

import warnings
from typing import get_args

import numpy as np
import polars as pl

from bagging._tables.cells import DateOrder
from bagging._util.words import quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"\d\d?\.?[- /]?{_MONTH},?[- /]?(?:\d{{4}}|\d\d)",
    rf"{_MONTH} \d\d?,? \d{{4}}",
)
_HALF = r"\s?(?:(?P<half>[ap])\.?m\.?)?"
_TIME = rf"(?P<hour>[01]?\d|2[0-3])[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?{_HALF}"
_ZONE = r"z|utc|gmt|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?"
PATTERN = rf"(?i)^(?P<day>{'|'.join(_DAYS)})(?:(?:t|,? +){_TIME} ?(?P<zone>{_ZONE})?)?$"
CLOCK = "h:m:s"  # the unit of a column of times of day or durations, which are read as seconds
# A workbook gives a time as a moment on its day zero, and a longer duration on a day after that.
DAY_ZERO = "^(1899-12-31|1904-01-01) "
_CLOCK = (
    r"(?i)^(?:1899-12-31 |(?P<epoch>190[04])-01-(?P<days>\d\d) )?(?P<hour>\d{1,4})[:.](?P<minute>[0-5]\d)"
    rf"(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?{_HALF}$"
)
_CALENDAR = (-719_162, 2_932_896)  # the days of the years 1 to 9999, counted from 1970
_TICKS_A_DAY = {"ms": 864 * 10**5, "us": 864 * 10**8, "ns": 864 * 10**11}
_ZONE_ROWS = 1000  # that tell a column's zone
_FIRST_YEAR = 1970  # by default two digits stand for 1970 to 2069
_UNLIKELY_YEAR = 2040  # from here on, the century before is at least as likely


def may_start_with_year(text: pl.Series) -> bool:
    """Whether dates such as 24-01-31 vary less in their first number than in their last, as years would."""
    first, last = text.str.extract_groups(r"^(\d\d)[-/.]\d\d[-/.](\d\d)\b").struct.unnest()
    varies_less = first.n_unique() < last.n_unique()
    return varies_less and read(text, "year-first").null_count() == text.null_count()


def is_date(text: pl.Series) -> pl.Series:
    """Whether each value is a day of the calendar in some order, and not just a code such as 20-45-77."""
    return (
        pl.select(pl.coalesce(read(text, order) for order in get_args(DateOrder))).to_series().is_not_null()
    )


def read(text: pl.Series, order: DateOrder) -> pl.Series:
    """The moments, in UTC; null where a value is no date in this order."""
    parts = text.str.to_lowercase().str.extract_groups(PATTERN).struct.unnest()
    written = pl.col("day")
    day = (
        written.str.replace(r"([a-z]{3})[a-z]*", "-${1}-")
        .str.replace_all(r"[-/., ]+", "-")
        .str.strip_chars("-")
    )
    time = ((_seconds() - _zone_seconds()) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    parts = parts.with_columns(day=day, dotted=written.str.contains(".", literal=True), time=time)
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


def in_century(moments: pl.Series, text: pl.Series, first_year: int | None) -> pl.Series:
    """Move the dates that were written with two-digit years into the hundred years from `first_year`.

    Without one, the hundred years begin in the longest gap between the column's years, so that 55, 68 and 72
    stay in order. If that is not the usual reading, or reaches far into the future, a warning says so.
    """
    is_short = ~text.str.extract(PATTERN, 1).str.contains(r"\d{4}").fill_null(True)
    if not is_short.any():
        return moments
    years, start = moments.dt.year(), first_year
    if start is None:
        seen = years.filter(is_short).unique().sort().to_numpy()
        gaps = np.diff(seen, prepend=seen[-1] - 100)
        start = int(seen[gaps.argmax()]) - 100 if gaps.argmax() else _FIRST_YEAR
    shift = (start + (years - start) % 100 - years) * is_short
    moments = moments.dt.offset_by(shift.cast(pl.String) + "y")
    years = (years + shift).filter(is_short)
    if shift.abs().sum() or (years >= _UNLIKELY_YEAR).any():
        warnings.warn(
            f"Column {text.name!r} has years of two digits, as in {quoted(text.filter(is_short)[0])}, which "
            f"are read as {years.min()!s} to {years.max()!s}. If that is wrong, write them with four.",
            stacklevel=2,
        )
    return moments


def zone_of(text: pl.Series) -> str:
    """Name the offset from UTC that most of these dates have, as in "-05:00". It is "" if they have none."""
    sample = text.drop_nulls().gather_every(text.count() // _ZONE_ROWS + 1)
    parts = sample.str.to_lowercase().str.extract_groups(PATTERN).struct.unnest()
    offsets = parts.filter(pl.col("zone").is_not_null()).select(_zone_seconds()).to_series()
    if offsets.is_empty():
        return ""
    seconds = int(offsets.mode().sort()[0])
    return f"{'-' if seconds < 0 else '+'}{abs(seconds) // 3600:02}:{abs(seconds) // 60 % 60:02}"


def without_zone(text: pl.Series) -> pl.Series:
    """Pick the dates that name no zone."""
    zones = text.str.to_lowercase().str.extract_groups(PATTERN).struct.field("zone")
    return text.filter(zones.is_null()).drop_nulls()


def first_outside_calendar(moments: pl.Series) -> int | None:
    """The first row that is not in the years 1 to 9999, as happens to a count in another unit of time."""
    ticks = _TICKS_A_DAY.get(getattr(moments.dtype, "time_unit", ""), 1)
    return next(iter((~(moments.to_physical() // ticks).is_between(*_CALENDAR)).arg_true()), None)


def read_clock(text: pl.Series) -> pl.Series:
    """Seconds from times such as 9:30 pm, 09.30.00 or 36:00:00; null where a value is none."""
    parts = text.str.to_lowercase().str.extract_groups(_CLOCK).struct.unnest()
    days = _part("days") - pl.col("epoch").eq_missing("1904").cast(int)
    # Without seconds, 9.30 is a number, and 45:10 is more likely minutes and seconds.
    is_time = pl.col("second").is_not_null() | ((pl.col("hour").cast(int) <= 24) & text.str.contains(":"))
    is_time &= (pl.col("hour").cast(int) < 24) | text.str.contains(":")
    return parts.select(pl.when(is_time).then(days * 86400 + _seconds()).alias(text.name)).to_series()


def period_starts(counts: pl.Series, frequency: str) -> pl.Series:
    """The first moment of pandas' periods, which count months, quarters and so on since 1970."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    start, epoch = counts.cast(pl.Int64), pl.datetime(1970, 1, 1, time_unit="us")
    if unit in ("Y", "A", "Q", "M"):  # a fiscal year is named after its last month
        last_month = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC".index(anchor or "DEC") // 3 + 1
        start, unit = start * {"M": 1, "Q": 3}.get(unit, 12) + last_month - 12, "mo"
    elif unit == "W":  # and a week after its last day; week 1 of those that end on Sunday began on day -3
        start, unit = start * 7 - 10 + "SUNMONTUEWEDTHUFRISAT".index(anchor or "SUN") // 3, "d"
    elif unit == "B":  # business days; day 0 was a Thursday
        start, unit = start + (start + 3) // 5 * 2, "d"
    unit = {"min": "m", "T": "m", "L": "ms", "U": "us", "N": "ns"}.get(unit, unit.lower())
    return pl.select(epoch.dt.offset_by(pl.lit(start.cast(pl.String) + unit))).to_series()


def _part(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)


def _zone_seconds() -> pl.Expr:
    """Ahead of UTC, from the parts of a zone."""
    minutes = _part("zone_hour") * 60 + _part("zone_minute")
    return pl.when(pl.col("sign") == "-").then(-60).otherwise(60) * minutes


def _seconds() -> pl.Expr:
    """Since midnight, from the parts of a time."""
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(_part("hour")).otherwise(_part("hour") % 12 + 12 * (half == "p"))
    return (hour * 60 + _part("minute")) * 60 + _part("second")
