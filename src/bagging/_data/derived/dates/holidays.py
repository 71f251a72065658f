"""Days that stand out in every year, learned from the table without a list of any country's holidays.

A single day is hard for a tree to find among 365. So each day gets the mean surprise of the same day in
other years. "The same day" is the same date, as for Christmas; the same weekday counted from the month's
start, as for the fourth Thursday of November; or counted from its end, as for the last Monday of May.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.dates.calendar import MIN_CYCLES, known_zone, read_zone
from bagging._data.derived.dates.parts import YEAR, graph_parts, local_parts
from bagging._data.derived.dates.series import Series
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats, Ints

_FOLDS = 10
_MIN_DAYS = 100


def _rules() -> dict[str, Ints]:
    """Number the days that each rule takes for the same, by day of the year and weekday."""
    lengths = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
    day_of_year, weekday = np.divmod(np.arange(365 * 7), 7)
    month = np.repeat(np.arange(12), lengths)[day_of_year]
    days_left = np.cumsum(lengths)[month] - 1 - day_of_year
    days_past = lengths[month] - 1 - days_left
    return {
        "date": day_of_year,
        "weekday": (month * 7 + weekday) * 5 + days_past // 7,
        "last_weekday": (month * 7 + weekday) * 5 + days_left // 7,
    }


_RULES = _rules()
_N_KEYS = 12 * 7 * 5


@dataclass(frozen=True, eq=False)
class Holidays(Derived):
    """A day's largest effect, of the rules by which the years agree more than chance explains."""

    zone: str | None
    rules: tuple[str, ...]
    effects: Floats  # (rules, keys)

    found_in = "date"
    uses_target = True

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        assert learning
        series = Series.of(column.numbers, learning)
        if len(series.rows) < _MIN_DAYS or np.ptp(column.numbers[series.rows]) < MIN_CYCLES * YEAR:
            return None
        zone = known_zone(column)
        parts = local_parts(column.numbers, zone)
        surprises = series.surprises(parts["date"])
        rules = tuple(rule for rule in _RULES if surprises.repeat_with(_RULES[rule][_cells(parts)]))
        if len(surprises.days) < _MIN_DAYS or not rules:
            return None
        effects = []
        for rule in rules:
            keys = _RULES[rule][_cells(parts)[surprises.days]]
            sums = np.bincount(keys, surprises.by_day, _N_KEYS)
            effects.append(sums / (np.bincount(keys, minlength=_N_KEYS) + 1))
        return cls((column.position,), zone, rules, np.array(effects))

    def names(self, *sources: str) -> list[str]:
        return [f"holiday({sources[0]})"]

    def transform(self, *sources: Input) -> Floats:
        parts = local_parts(sources[0].numbers, self.zone)
        return np.where(np.isnan(sources[0].numbers), np.nan, self._table[_cells(parts)])[:, None]

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        """Leave out a row's own fold, and its whole day, whose luck the same day next year will not have."""
        values = self.transform(*sources)
        series = Series.of(sources[0].numbers, learning)
        parts = local_parts(sources[0].numbers, self.zone)
        surprises = series.surprises(parts["date"])
        days = np.unique(parts["date"][series.rows], return_inverse=True)[1]
        cells = _cells(parts)[surprises.days]
        folds = learning.folds(_FOLDS)[series.rows]
        for fold in np.unique(folds):
            is_held = folds == fold
            sizes = np.bincount(days, series.weights * ~is_held)
            sums = np.bincount(days, series.weights * ~is_held * surprises.by_row)
            by_day = sums / np.where(sizes, sizes, 1)
            effects = []
            for rule in self.rules:
                keys = _RULES[rule][cells]
                others = np.bincount(keys, by_day)[keys] - by_day
                n_others = np.bincount(keys, sizes > 0)[keys] - (sizes > 0)
                effects.append(others / (n_others + 1))
            values[series.rows[is_held], 0] = _largest(effects)[days[is_held]]
        return values

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        parts = graph_parts(graph, sources[0], self.zone)
        cells = graph.add("Add", graph.add("Mul", parts["day_of_year"], np.array(7.0)), parts["weekday"])
        return graph.look_up(cells, np.arange(8, 8 + len(self._table), dtype=np.float64), self._table)

    @cached_property
    def _table(self) -> Floats:
        return _largest([own[_RULES[rule]] for rule, own in zip(self.rules, self.effects, strict=True)])

    def write(self, out: Writer) -> dict[str, Any]:
        return {"zone": self.zone, "rules": list(self.rules), "effects": out.floats("holidays", self.effects)}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        rules = tuple(rule.choice(_RULES) for rule in field["rules"].items())
        field["rules"].require(rules, "is empty")
        effects = field["effects"].floats((len(rules), _N_KEYS))
        return {"zone": read_zone(field["zone"]), "rules": rules, "effects": effects}


def _cells(parts: dict[str, Floats]) -> Ints:
    """Number each pair of a day of the year and a weekday, as the rules do."""
    return np.nan_to_num(7 * parts["day_of_year"] + parts["weekday"] - 8).clip(0, 365 * 7 - 1).astype(np.intp)


def _largest(effects: list[Floats]) -> Floats:
    return np.choose(np.abs(effects).argmax(axis=0), effects)
