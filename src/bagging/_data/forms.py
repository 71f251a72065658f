"""What a column's numbers mean: its time zone, its unit, or the way in which its text was written.

Without that, a later table could hold the same values in another form, and be misread in silence.
"""

import datetime as dt
import re
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from bagging._data.values import Coded, Kind, Values, as_levels, as_numbers, has_text, zone_name
from bagging._state import Field
from bagging._util.types import Floats

Held = Literal["plain", "empty", "duration", "text"]

_UTC = re.compile(r"(?i)(etc/)?(utc|gmt|tzutc\(\))?([-+]?0+(:00)?)?")  # no zone at all matches too
_MAY_BE_A_VALUE = re.compile(r"\W*\d|[A-Za-z]+\.? \d")  # spares most labels a closer look
_GLANCE = 64  # distinct texts
_RULES = {"unit": str, "decimal": str, "dates": str, "first_year": int, "largest": float}


class Form(NamedTuple):
    """The form of a column of numbers or dates."""

    held: Held = "plain"
    zone: str = ""
    rules: tuple[tuple[str, Any], ...] = ()  # by which its text was read


def learn_text(values: Values, name: str) -> tuple[Values, Form] | None:
    """Read text as the numbers or dates that it spells. Return None if it holds labels."""
    if values.is_declared or not isinstance(values.data, Coded):
        return None
    if not any(isinstance(v, str) and _MAY_BE_A_VALUE.match(v) for v in values.data.distinct[:_GLANCE]):
        return None
    from bagging._tables import infer_text, text_column  # polars is slow to load

    found = infer_text(text_column(name, *values.data))
    if found is None:
        return None
    read, rules = found
    zone = rules.pop("unit", "") if read.dtype.is_temporal() else ""
    return _from_polars(read), Form("text", zone, tuple(rules.items()))


def form_of(values: Values, zone: str | None) -> Form:
    """Tell the form of numbers or dates that are not text. `zone` is that of the column's type."""
    objects = values.data.distinct[:_GLANCE] if isinstance(values.data, Coded) else []
    if values.is_duration or any(isinstance(value, dt.timedelta) for value in objects):
        return Form("duration")
    zones = (value.tzinfo for value in objects if isinstance(value, dt.datetime) and value.tzinfo)
    return Form(zone=zone or zone_name(next(zones, "")))


def with_empty(forms: list[Form], kinds: Any, matrix: Any) -> tuple[Form, ...]:
    """Mark the columns of numbers or dates that have no value. The result is () if all are plain."""
    for j in np.flatnonzero(np.isnan(matrix[0])) if isinstance(matrix, np.ndarray) else ():
        if kinds[j] != "category" and np.isnan(matrix[:64, j]).all() and np.isnan(matrix[:, j]).all():
            forms[j] = Form("empty")
    return tuple(forms) if set(forms) != {Form()} else ()


def read_as(form: Form, kind: Kind, values: Values, zone: str | None, name: str | int) -> Floats:
    """Read a column of numbers or dates as at fit, or refuse it if its values may now mean something else."""
    if form.held == "empty":
        return np.full(len(values.data.codes if isinstance(values.data, Coded) else values.data), np.nan)
    rules = dict(form.rules)
    if has_text(values) or rules.get("unit") == "%":  # a bare 25 may stand for 25%
        from bagging._tables import read_text, text_column

        text = text_column(str(name), *as_levels(values), decimal=rules.get("decimal"))
        read, zone = read_text(text, kind, **rules)
        values = _from_polars(read)
    numbers = as_numbers(values, kind, repr(name))
    change = _change(form, form_of(values, zone))
    if change and not np.isnan(numbers).all():
        raise ValueError(f"Column {name!r} {change}")
    return numbers


def _change(then: Form, now: Form) -> str:
    """Say what has changed, if that leaves the values in doubt. A time without a zone may stand for UTC."""
    if then.held == "duration" and now.held != "duration":
        return "held durations at fit, and now holds numbers of an unknown unit. Convert it to durations."
    if now.held == "duration" and then.held != "duration" and dict(then.rules).get("unit") != "h:m:s":
        return "held numbers at fit, and now holds durations. Convert it to numbers in the unit of fit."
    if not now.zone and not _UTC.fullmatch(then.zone):
        return f"had the time zone {then.zone} at fit, and now has none. Give its times their zone."
    if not then.zone and not _UTC.fullmatch(now.zone):
        return (
            f"had no time zone at fit, and now has {now.zone}. Give its times on fit's clock, with no zone."
        )
    return ""


def _from_polars(series: Any) -> Values:
    return Values("date" if series.dtype.is_temporal() else "number", series.to_numpy())


def write_forms(forms: tuple[Form, ...] | None) -> list[dict[str, Any]] | None:
    """List the forms that are not plain."""
    if forms is None:
        return None
    return [
        {"column": j, "held": form.held, "zone": form.zone, "rules": dict(form.rules)}
        for j, form in enumerate(forms)
        if form != Form()
    ]


def read_forms(field: Field, count: int) -> tuple[Form, ...]:
    """Read what `write_forms` wrote of so many columns."""
    forms = [Form()] * count
    for own in field.items():
        rules = own["rules"].typed(dict)
        own.require(all(type(v) is _RULES.get(name) for name, v in rules.items()), "has an unknown rule")
        own.require(abs(rules.get("first_year", 0)) < 10_000, "has no year as its first")
        held: Any = own["held"].choice(get_args(Held))
        form = Form(held, own["zone"].typed(str), tuple(rules.items()))
        forms[own["column"].number(0, count - 1)] = form
    return tuple(forms) if field.raw else ()
