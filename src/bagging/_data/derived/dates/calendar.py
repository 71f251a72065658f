"""The calendar of a date, and what a model sees past the last date that it learned.

A tree gives every later date the level of its last few days, with all their luck. So half the rows of the
recent past stand in for the future: while the model learns, they have the date that follows the last. New
rows are never changed. Those within the learned dates are judged by the other half, and those beyond by the
recent past as a whole. The stand-ins' residuals also widen the intervals there.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import FIXED_SEED
from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.dates.parts import CYCLES, graph_parts, local_parts, zone_offsets
from bagging._data.derived.dates.series import Series, differ_by
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats

MIN_CYCLES = 1.25  # that the dates must span for a part to repeat
_MIN_ROWS = 20


class RecentPast(NamedTuple):
    start: float  # in seconds, as is the next
    future: float  # the stand-ins' date
    shuffled: tuple[str, ...]  # the parts that they swap, since those would tell which day each came from


@dataclass(frozen=True, eq=False)
class Calendar(Derived):
    """The parts of a date that vary and repeat. With a recent past, the date itself comes first."""

    zone: str | None
    parts: tuple[str, ...]
    recent: RecentPast | None

    found_in = "date"

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        is_known = ~np.isnan(column.numbers)
        if learning and learning.weights is not None:
            is_known &= learning.weights > 0
        if is_known.sum() < _MIN_ROWS:
            return None
        zone = known_zone(column)
        values = local_parts(column.numbers, zone)
        span = np.ptp(column.numbers[is_known])
        repeating = [part for part, cycle in CYCLES.items() if span >= MIN_CYCLES * cycle]
        parts = tuple(part for part in repeating if np.ptp(values[part][is_known]))
        recent = _recent_past(column.numbers, values, parts, learning) if learning else None
        if not parts and not recent:
            return None
        return cls((column.position,), zone, parts, recent, replaces=recent is not None)

    def names(self, *sources: str) -> list[str]:
        names = [f"{part}({sources[0]})" for part in self.parts]
        return [sources[0], *names] if self.recent else names

    def place_of(self, part: str, places: Sequence[int]) -> int:
        """Find a part in a matrix that has our columns at these places."""
        return places[self.parts.index(part) - len(self.parts)]

    def transform(self, *sources: Input) -> Floats:
        seconds = sources[0].numbers
        values = local_parts(seconds, self.zone)
        columns = [values[part] for part in self.parts]
        return np.column_stack([seconds, *columns] if self.recent else columns)

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        values = self.transform(*sources)
        if self.recent:
            chances = np.random.default_rng(FIXED_SEED).random(len(values))
            stand_ins = np.flatnonzero((values[:, 0] >= self.recent.start) & (chances < 0.5))
            donors = stand_ins[np.argsort(chances[stand_ins])]
            values[stand_ins, 0] = self.recent.future
            for part in self.recent.shuffled:
                place = self.place_of(part, range(self.width))
                values[stand_ins, place] = values[donors, place]
        return values

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        values = graph_parts(graph, sources[0], self.zone)
        columns = [values[part] for part in self.parts]
        return graph.add("Concat", *([sources[0], *columns] if self.recent else columns), axis=1)

    def write(self, out: Writer) -> dict[str, Any]:
        recent = self.recent and self.recent._asdict() | {"shuffled": list(self.recent.shuffled)}
        return {"zone": self.zone, "parts": list(self.parts), "recent": recent}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        parts = tuple(part.choice(CYCLES) for part in field["parts"].items())
        recent = field["recent"].optional(_read_recent_past, parts)
        return {"zone": read_zone(field["zone"]), "parts": parts, "recent": recent}


def known_zone(column: Input) -> str | None:
    """Name a column's zone, or settle for UTC if nothing says when its clocks change."""
    try:
        zone_offsets(column.zone)
    except ValueError as error:
        warnings.warn(f"{error} Until then, their hours and weekdays are those of UTC.", stacklevel=2)
        return None
    return column.zone


def read_zone(field: Field) -> str | None:
    zone = field.optional(Field.typed, str)
    zone_offsets(zone)  # which refuses an unknown one
    return zone


def _read_recent_past(field: Field, parts: tuple[str, ...]) -> RecentPast:
    shuffled = tuple(part.choice(parts) for part in field["shuffled"].items())
    return RecentPast(field["start"].typed(float), field["future"].typed(float), shuffled)


def _recent_past(
    seconds: Floats, values: dict[str, Floats], parts: tuple[str, ...], learning: Learning
) -> RecentPast | None:
    series = Series.of(seconds, learning)
    start = series.recent_start(seconds)
    if start is None:
        return None
    moments = np.unique(seconds[series.rows])
    future = float(moments[-1] + np.diff(moments).min())
    shuffled = {"month", "day_of_year"}
    by_week = series.surprises(values["date"])
    if differ_by(values["date"][series.rows], by_week.by_row):  # the rows of a day share their luck
        trials = {"day": by_week, "weekday": series.surprises(values["date"], step=1)}
        shuffled.update(part for part, own in trials.items() if not own.repeat_with(values[part]))
    return RecentPast(start, future, tuple(part for part in parts if part in shuffled))
