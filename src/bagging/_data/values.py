"""The values of one column, free of the library that held them, and their conversion to numbers."""

import datetime as dt
import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from bagging._util.types import Array, Floats, Ints

Kind: TypeAlias = Literal["number", "category", "date"]
Level: TypeAlias = str | int | float | bool

COMPLEX = "Complex data not supported"
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.0+|\.[0-9]*[1-9])?")
_TICKS = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


class Coded(NamedTuple):
    """Row i holds `distinct[codes[i]]`, or nothing where the code is -1."""

    codes: Ints
    distinct: list[Any]

    def spread(self, numbers: Iterable[float]) -> Floats:
        """One number for each row, from one for each distinct value."""
        return np.array([*numbers, np.nan], dtype=np.float64)[self.codes]


class Values(NamedTuple):
    """A column: what its type makes it, and an array of numbers or of `datetime64`, or coded objects."""

    kind: Kind
    data: Array | Coded
    is_declared: bool = False  # its type is a category, so text in it is labels
    is_duration: bool = False  # the numbers are seconds


def from_array(array: Array, label: str) -> Values:
    """The values of a one-dimensional array."""
    if array.ndim > 1:
        raise wrong_type(label, "it holds records")
    match array.dtype.kind:
        case "c":
            raise ValueError(f"{COMPLEX}: column {label} holds complex numbers.")
        case "i" | "u" | "f":
            return Values("number", array)
        case "b":
            return Values("category", array)
        case "M":
            return Values("date", array)
        case "m":
            return Values("number", _seconds(array), is_duration=True)
    positions: dict[Any, int] = {}
    try:
        codes = [-1 if is_missing(v) else positions.setdefault(v, len(positions)) for v in array.tolist()]
    except TypeError as error:
        raise wrong_type(label, error) from None
    return from_objects(Coded(np.array(codes, dtype=np.intp), list(positions)))


def from_objects(coded: Coded) -> Values:
    """Python objects are numbers or dates if all of them are, and categories otherwise."""
    types = set(map(type, coded.distinct))
    if all(issubclass(t, Real | Decimal | complex | dt.timedelta | dt.time) and t is not bool for t in types):
        return Values("number", coded)
    return Values("date" if all(issubclass(t, dt.date | np.datetime64) for t in types) else "category", coded)


def wrong_type(label: str, cause: object) -> TypeError:
    return TypeError(
        f"Column {label} cannot be read ({cause}): each value of the argument must be a string, "
        "a number, a date or a boolean."
    )


def zone_name(zone: Any) -> str:
    """Name a time zone of Arrow, zoneinfo, pytz or dateutil, whose zones print the path of their file."""
    offset = None if isinstance(zone, str) else zone.utcoffset(None)
    if offset is not None:
        return str(dt.timezone(offset))
    return str(zone).removeprefix("tzfile('").removesuffix("')").rpartition("zoneinfo/")[2]


def has_text(values: Values) -> bool:
    return isinstance(values.data, Coded) and any(isinstance(v, str) for v in values.data.distinct)


def as_numbers(values: Values, kind: Kind, label: str) -> Floats:
    """The column as numbers. Dates become seconds since 1970 in UTC, whatever their unit and zone."""
    data = values.data
    if isinstance(data, Coded):
        convert = _date_seconds if kind == "date" else _number
        return data.spread(convert(value, label) for value in data.distinct)
    numbers = _seconds(data) if data.dtype.kind == "M" else data.astype(np.float64, copy=False)
    if (values.kind == "date") != (kind == "date") and not np.isnan(numbers).all():
        raise ValueError(f"Column {label} held {kind}s at fit, and now holds {data.dtype} values.")
    return numbers


def as_levels(values: Values) -> Coded:
    """The column as codes of plain values, which a model file can hold."""
    data = values.data
    if isinstance(data, Coded):
        return Coded(data.codes, [v if type(v) is str else _level(v) for v in data.distinct])
    if data.dtype.kind == "M":
        data = data.astype("datetime64[us]")
    distinct, codes = np.unique(data, return_inverse=True)
    if distinct[-1] != distinct[-1]:  # NaN and NaT sort last
        distinct = distinct[:-1]
        codes[codes == len(distinct)] = -1
    return Coded(codes, [_level(v) for v in distinct.tolist()])


def level_key(level: Level) -> Level:
    """Give what 1, 1.0, True, "1", "1.0" and "true" have in common. Codes such as "01" and "3.10" stay."""
    if not isinstance(level, str):
        return level
    if _NUMERAL.fullmatch(level):
        return float(level) if "." in level else int(level)
    return {"true": True, "false": False}.get(level.lower(), level)


def is_missing(value: Any) -> bool:
    if value is None:
        return True
    same = value == value  # pandas' NA answers with itself
    return same is False or same is np.False_ or (same is value and not isinstance(value, bool | np.bool_))


def _level(value: Any) -> Level:
    if isinstance(value, np.generic):
        value = value.item()
    return value if type(value) in (int, float, bool) else str(value)


def _number(value: Any, label: str) -> float:
    if isinstance(value, complex | np.complexfloating):
        raise ValueError(f"{COMPLEX}: column {label} holds {value}.")
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    if isinstance(value, dt.time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 10**6
    try:
        return float(value)
    except (ValueError, OverflowError):
        raise ValueError(
            f"Column {label} is read as numbers, but could not convert {value!r} to float. For categories, "
            "fit on a pandas or polars frame or name the column in categorical_features."
        ) from None
    except TypeError as error:
        raise TypeError(f"Column {label} is read as numbers, but holds {value!r}: {error}.") from None


def _date_seconds(value: Any, label: str) -> float:
    if isinstance(value, np.datetime64):
        return float(_seconds(np.array([value]))[0])
    if not isinstance(value, dt.date):
        raise ValueError(f"Column {label} held dates at fit, and now holds {value!r}. Convert it to dates.")
    moment = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
    since = (moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)) - _EPOCH
    return since.days * 86400 + since.seconds + since.microseconds / 10**6


def _seconds(times: Array) -> Floats:
    """Whole seconds and their fraction are converted apart, so that every unit gives the same bits."""
    unit = np.datetime_data(times.dtype)[0]
    ticks = _TICKS.get(unit, 1)
    counts = times.astype(f"{times.dtype.kind}8[{unit if unit in _TICKS else 's'}]").view(np.int64)
    whole, rest = np.divmod(counts, ticks)
    return np.where(np.isnat(times), np.nan, whole + rest / ticks)
