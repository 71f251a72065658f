"""For a number as `max_categories`: a category of more levels, read as one mean target for each level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.level_sums import MIN_AGREEMENT, LevelRows, Scores, by_level
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats

_POWER_STEPS = 30


@dataclass(frozen=True, eq=False)
class TargetMeans(Derived):
    """The means stand in the place of the category. They are all 0 if its levels agree only by chance."""

    means: Floats  # for each level, from all rows
    is_raw: bool = False  # of the targets as they are, not of their `Scores`, as in files up to format 2

    found_in = "category"
    uses_target = True

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        if not learning or not isinstance(learning.max_categories, int):
            return None
        if len(column.levels) <= learning.max_categories:
            return None
        levels = LevelRows.of(column, learning)
        scores = _mixed(levels, Scores.of(learning).values.T[levels.rows])
        return cls((column.position,), levels.effects(scores, _prior(levels, scores)), replaces=True)

    def names(self, *sources: str) -> list[str]:
        return [f"mean by {sources[0]}"]

    def transform(self, *sources: Input) -> Floats:
        return by_level(self.means, sources[0])[:, None]

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        levels = LevelRows.of(sources[0], learning)
        truth = _raw_truth(learning) if self.is_raw else Scores.of(learning).values.T
        scores = _mixed(levels, truth[levels.rows])
        crossed = levels.crossed_effects(scores, _prior(levels, scores), len(truth), all_others=self.is_raw)
        return crossed[:, None]

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        return graph.look_up(sources[0], np.arange(float(len(self.means))), self.means)

    def write(self, out: Writer) -> dict[str, Any]:
        return {"means": out.floats("means", self.means)} | ({} if self.is_raw else {"scored": True})

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        means = field["means"].floats((len(sources[0].levels),))
        return {"means": means, "is_raw": not ("scored" in field.raw and field["scored"].flag())}


def _prior(levels: LevelRows, scores: Floats) -> float:
    return levels.prior_rows(scores) if levels.agreement(scores) > MIN_AGREEMENT else math.inf


def _raw_truth(learning: Learning) -> Floats:
    truth = learning.target.as_outputs()
    truth /= np.abs(truth).max() or 1  # which keeps the squares in range
    return truth - np.average(truth, axis=0, weights=learning.unit_weights())


def _mixed(levels: LevelRows, truth: Floats) -> Floats:
    """Give each row one number: of several classes or targets, the mix in which the levels differ most."""
    if truth.shape[1] <= 1:
        return truth[:, 0]
    spread = np.array([levels.sums(own) for own in truth.T]) / np.sqrt(levels.sums(1) + 1)
    # Power iteration without BLAS has the same bits everywhere, as the data's fingerprint needs.
    direction = np.eye(1, len(spread), np.einsum("kl,kl->k", spread, spread).argmax())[0]
    for _ in range(_POWER_STEPS):
        direction = (spread * (spread * direction[:, None]).sum(axis=0)).sum(axis=1)
        direction /= np.abs(direction).max() or 1
    return (truth * direction).sum(axis=1)
