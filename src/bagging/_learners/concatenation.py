"""Members that cannot share arrays, such as those that each learned their scales from their own rows."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np

from bagging._core import Task
from bagging._learners.base import Members
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Bools, Floats, Ints, Table


@dataclass(eq=False)
class Concatenation(Members):
    """The members of one part after those of another. All parts have the same learner, columns and task."""

    parts: tuple[Members, ...]

    def __post_init__(self) -> None:
        self.task, self.columns = self.parts[0].task, self.parts[0].columns
        self._starts = [0, *accumulate(map(len, self.parts))]

    def __len__(self) -> int:
        return self._starts[-1]

    def locate(self, member: int) -> tuple[Members, int]:
        """A member's part, and its number there."""
        k = bisect(self._starts, member) - 1
        return self.parts[k], member - self._starts[k]

    def estimator(self, member: int) -> Any:
        part, own = self.locate(member)
        return part.estimator(own)

    @classmethod
    def join(cls, parts: Sequence[Any]) -> Any:
        return type(parts_of(parts[0])[0]).join(parts)

    def encode(self, X: Table) -> Any:
        return self.parts[0].encode(X)

    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        part, own = self.locate(member)
        return part.predict(own, data, rows, hard=hard)

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        done = 0
        while done < len(weights):
            part, own = self.locate(first + done)
            some = slice(done, done := done + len(part) - own)
            masks = None if mask is None else mask[some]
            part.add_up(data, total, weights[some], hard=hard, mask=masks, first=own, threads=threads)

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        weights = np.ones(len(self)) if weights is None else weights
        terms = [
            graph.add("Mul", part.add_to_graph(graph, own, hard=hard), np.array(own.sum() / weights.sum()))
            for part, own in zip(self.parts, np.split(weights, self._starts[1:-1]), strict=True)
            if own.any()
        ]
        return graph.add("Sum", *terms)

    @property
    def is_additive(self) -> bool:
        return self.parts[0].is_additive

    def linear_terms(self) -> tuple[Floats, Floats] | None:
        terms: list[Any] = [part.linear_terms() for part in self.parts]
        return terms[0] and tuple(map(np.concatenate, zip(*terms, strict=True)))

    def write(self, out: Writer) -> dict[str, Any]:
        return {"parts": [{"count": len(part), **part.write(out)} for part in self.parts]}

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any, kind: Any = None) -> Self:
        """`kind` is the class of the parts."""
        parts = [
            kind.read(own, own["count"].count("members"), task, header) for own in field["parts"].items()
        ]
        field["parts"].require(sum(map(len, parts)) == count, f"do not hold {count} members")
        field["parts"].require(len({part.columns for part in parts}) == 1, "differ in their columns")
        return cls(tuple(parts))


def parts_of(members: Members) -> tuple[Members, ...]:
    return members.parts if isinstance(members, Concatenation) else (members,)
