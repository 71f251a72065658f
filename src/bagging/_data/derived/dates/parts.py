"""The parts of a date in its own time zone, for arrays and for ONNX graphs alike."""

import datetime as dt
import re
import zoneinfo
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from bagging._util.graph import Graph
from bagging._util.types import Floats

DAY = 86400  # seconds
WEEK = 7 * DAY
YEAR = 365 * DAY
CYCLES = {"hour": DAY, "weekday": WEEK, "day": 31 * DAY, "month": YEAR, "day_of_year": YEAR}

_CLOCK_CHANGES = range(-70 * YEAR, 131 * YEAR, WEEK)  # are sought in these weeks, from 1900 to 2100
_OFFSET = re.compile(r"(?:UTC)?([+-])(\d\d):?(\d\d)(?::(\d\d))?")


def local_parts(seconds: Floats, zone: str | None) -> dict[str, Floats]:
    """Find the parts of moments that are given in seconds since 1970 in UTC."""
    changes, offsets = zone_offsets(zone)
    return _parts(seconds + offsets[np.searchsorted(changes, seconds, "right")], np.floor)


def graph_parts(graph: Graph, seconds: str, zone: str | None) -> dict[str, str]:
    """Add `local_parts` to a graph, and name the results."""
    changes, offsets = zone_offsets(zone)
    local = _Term(graph, seconds) + offsets[0]
    if len(changes):
        is_past = graph.cast(graph.add("GreaterOrEqual", seconds, changes), np.float64)
        local += _Term(graph, graph.add("MatMul", is_past, np.diff(offsets)[:, None]))
    return {name: term.result for name, term in _parts(local, _Term.floor).items()}


def _parts(seconds: Any, floor: Callable[[Any], Any]) -> dict[str, Any]:
    """Split local times by arithmetic alone (Neri and Schneider 2023), since ONNX has no dates.

    The hour counts in quarters, and Monday is 1. A leap day shares the 1st of March's day of the year, so
    that every other date has the same number in all years. `date` counts days since 1970.
    """

    def remainder(number: Any, divisor: int) -> Any:
        return number - floor(number / divisor) * divisor

    date = floor(seconds / DAY)
    since_year_zero = date + 719468  # years begin in March, so that the leap day comes last
    century = floor((since_year_zero * 4 + 3) / 146097)
    in_century = since_year_zero - floor(century * 146097 / 4)
    year = floor((in_century * 4 + 3) / 1461)
    since_march = in_century - floor(year * 1461 / 4)
    month = floor((since_march * 5 + 2) / 153)
    return {
        "date": date,
        "hour": floor((seconds - date * DAY) / 900) / 4,
        "weekday": remainder(date + 3, 7) + 1,
        "day": since_march - floor((month * 153 + 2) / 5) + 1,
        "month": remainder(month + 2, 12) + 1,
        "day_of_year": remainder(since_march + 59, 365) + 1,
    }


class _Term:
    """A result in a graph, on which arithmetic adds operators."""

    def __init__(self, graph: Graph, result: str) -> None:
        self.graph = graph
        self.result = result

    def __add__(self, other: Any) -> "_Term":
        return self._apply("Add", other)

    def __sub__(self, other: Any) -> "_Term":
        return self._apply("Sub", other)

    def __mul__(self, other: Any) -> "_Term":
        return self._apply("Mul", other)

    def __truediv__(self, other: Any) -> "_Term":
        return self._apply("Div", other)

    def floor(self) -> "_Term":
        return _Term(self.graph, self.graph.add("Floor", self.result))

    def _apply(self, operator: str, other: Any) -> "_Term":
        operand = other.result if isinstance(other, _Term) else np.array(float(other))
        return _Term(self.graph, self.graph.add(operator, self.result, operand))


@cache
def zone_offsets(zone: str | None) -> tuple[Floats, Floats]:
    """List the moments at which a zone's clocks change, and its offsets before, between and after them."""
    if zone in (None, "UTC"):
        return np.empty(0), np.zeros(1)
    fixed = _OFFSET.fullmatch(zone)
    if fixed:
        sign, hours, minutes, seconds = fixed.groups("0")
        offset = 3600.0 * int(hours) + 60 * int(minutes) + int(seconds)
        return np.empty(0), np.array([-offset if sign == "-" else offset])
    try:
        rules = zoneinfo.ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"The time zone {zone!r} is unknown. Give the dates a zone such as 'Europe/Paris' or 'UTC'."
        ) from None
    epoch = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)

    def offset_at(moment: int) -> float:
        local = (epoch + dt.timedelta(seconds=moment)).astimezone(rules)
        return (local.utcoffset() or dt.timedelta()).total_seconds()

    changes = []
    offsets = [offset_at(_CLOCK_CHANGES[0])]
    for end in _CLOCK_CHANGES:
        if offset_at(end) != offsets[-1]:
            week = range(end - WEEK, end + 1)
            changes.append(week[bisect_left(week, True, key=lambda moment: offset_at(moment) != offsets[-1])])
            offsets.append(offset_at(end))
    return np.array(changes, np.float64), np.array(offsets)
