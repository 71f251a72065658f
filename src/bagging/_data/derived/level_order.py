"""An ordered category, read as the rank of its level."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.level_sums import by_level
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats


@dataclass(frozen=True, eq=False)
class LevelOrder(Derived):
    """The ranks stand in the place of a category whose type orders its levels."""

    ranks: Floats  # for each level

    found_in = "category"

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        ranks = {level: rank for rank, level in enumerate(column.order())}
        if len(column.levels) <= 2 or not ranks.keys() >= set(column.levels):
            return None
        return cls(
            (column.position,), np.array([ranks[level] for level in column.levels], float), replaces=True
        )

    def names(self, *sources: str) -> list[str]:
        return [f"rank({sources[0]})"]

    def transform(self, *sources: Input) -> Floats:
        return by_level(self.ranks, sources[0])[:, None]

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        return graph.look_up(sources[0], np.arange(float(len(self.ranks))), self.ranks)

    def write(self, out: Writer) -> dict[str, Any]:
        return {"ranks": out.floats("ranks", self.ranks)}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        return {"ranks": field["ranks"].floats((len(sources[0].levels),))}
