"""For `max_categories="auto"`: beside a category of many levels, numbers that say what each level does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import Classification, Task
from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.level_slopes import FEW_LEVELS, clearest_slopes, distances_within, slope_scores
from bagging._data.derived.level_sums import MANY_LEVELS, LevelRows, Scores, by_level
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats

_MAX_MEANS = 32  # for one category
_STRONG = 0.1  # of the target's variance, which the slopes of a category of not many levels must explain


class Effect(NamedTuple):
    """A level's mean of one output, or the slope of that output on another column."""

    title: str
    output: int  # its position in `Scores`
    other: int | None = None  # among the columns of the whole learning set. Only `cross_fit` reads it.


@dataclass(frozen=True, eq=False)
class LevelEffects(Derived):
    """A column for each effect in which the levels differ more than chance explains."""

    effects: tuple[Effect, ...]
    values: Floats  # (levels, effects), from all rows

    found_in = "category"
    uses_target = True

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        if not learning or learning.max_categories != "auto" or len(column.levels) <= FEW_LEVELS:
            return None
        levels = LevelRows.of(column, learning)
        has_many = len(column.levels) > MANY_LEVELS
        outputs = sorted(levels.differing(Scores.of(learning).values)[:_MAX_MEANS]) if has_many else []
        effects = [Effect(_mean_title(learning.target.task, k), k) for k in outputs]
        for slope in clearest_slopes(levels, learning, least_share=0 if has_many else _STRONG):
            effects.append(Effect(f"slope on {slope.other.name()}", slope.output, slope.other.position))
        if not effects:
            return None
        values = []
        for effect in effects:
            scores = _scores(effect, levels, learning)
            values.append(_in_units(effect, levels.effects(scores, levels.prior_rows(scores)), learning))
        return cls((column.position,), tuple(effects), np.column_stack(values))

    def names(self, *sources: str) -> list[str]:
        return [f"{effect.title} by {sources[0]}" for effect in self.effects]

    def transform(self, *sources: Input) -> Floats:
        return by_level(self.values, sources[0])

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        levels = LevelRows.of(sources[0], learning)
        values = []
        for effect in self.effects:
            scores = _scores(effect, levels, learning)
            crossed = levels.crossed_effects(scores, levels.prior_rows(scores), len(learning.target))
            values.append(_in_units(effect, crossed, learning))
        return np.column_stack(values)

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        positions = np.arange(float(len(self.values)))
        columns = [graph.look_up(sources[0], positions, own) for own in self.values.T]
        return graph.add("Concat", *columns, axis=1)

    def write(self, out: Writer) -> dict[str, Any]:
        effects = [effect._asdict() for effect in self.effects]
        return {"effects": effects, "values": out.floats("level_effects", self.values)}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        effects = tuple(map(_read_effect, field["effects"].items()))
        return {"effects": effects, "values": field["values"].floats((len(sources[0].levels), len(effects)))}


def _scores(effect: Effect, levels: LevelRows, learning: Learning) -> Floats:
    outputs = Scores.of(learning).values
    if effect.output >= len(outputs) or (effect.other or 0) >= len(learning.inputs):
        raise ValueError(f"The model's {effect.title!r} does not belong to these learning rows.")
    target = outputs[effect.output, levels.rows]
    if effect.other is None:
        return target
    return slope_scores(levels, target, distances_within(levels, learning.inputs[effect.other]))


def _in_units(effect: Effect, values: Floats, learning: Learning) -> Floats:
    """Give a mean in the target's own unit, as a tree prints it."""
    scores = Scores.of(learning)
    if effect.other is None:
        return scores.centres[effect.output] + scores.units[effect.output] * values
    return values


def _mean_title(task: Task, output: int) -> str:
    if isinstance(task, Classification):
        return f"share of {task.classes[1 if task.n_outputs == 2 else output]}"
    return "mean" if task.n_outputs == 1 else f"mean of output {output}"


def _read_effect(field: Field) -> Effect:
    other = field["other"].optional(Field.number, 0, 2**31)
    return Effect(field["title"].typed(str), field["output"].number(0, 2**31), other)
