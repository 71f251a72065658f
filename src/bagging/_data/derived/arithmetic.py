"""The sum, difference, product or ratio of two numbers, and the days between two dates."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._data.derived.base import Derived, Input
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats


class Operation(NamedTuple):
    function: Callable[[Floats, Floats], Floats]
    operator: str  # in ONNX
    name: str  # a template for the sources' names
    unit: float = 1.0  # by which the result is divided


# Files hold these keys.
OPERATIONS = {
    "sum": Operation(np.add, "Add", "{0} + {1}"),
    "difference": Operation(np.subtract, "Sub", "{0} - {1}"),
    "product": Operation(np.multiply, "Mul", "{0} * {1}"),
    "ratio": Operation(np.divide, "Div", "{0} / {1}"),
    "days": Operation(np.subtract, "Sub", "days from {1} to {0}", 86_400.0),
}


@dataclass(frozen=True, eq=False)
class Arithmetic(Derived):
    """The result stays within the range that it had in the learning rows.

    So a ratio whose divisor is zero, or nearly, is the largest or smallest that was seen. 0 / 0 is missing.
    """

    operation: str
    limits: Floats  # the least and the greatest result

    @classmethod
    def learn(cls, operation: str, first: Input, second: Input, weights: Floats | None) -> Self:
        values = _compute(operation, first, second)
        is_seen = np.isfinite(values)
        if weights is not None:
            is_seen &= weights > 0
        seen = values[is_seen] if is_seen.any() else np.zeros(1)
        return cls((first.position, second.position), operation, np.array([seen.min(), seen.max()]))

    def names(self, *sources: str) -> list[str]:
        return [OPERATIONS[self.operation].name.format(*sources)]

    def transform(self, *sources: Input) -> Floats:
        return _compute(self.operation, *sources).clip(*self.limits)[:, None]

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        operation = OPERATIONS[self.operation]
        values = graph.add("Div", graph.add(operation.operator, *sources), np.array(operation.unit))
        for is_beyond, limit in zip(("Less", "Greater"), self.limits[:, None], strict=True):
            values = graph.add("Where", graph.add(is_beyond, values, limit), limit, values)  # NaN stays
        return values

    def write(self, out: Writer) -> dict[str, Any]:
        return {"operation": self.operation, "limits": out.floats("limits", self.limits)}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        field.require(len(sources) == 2, "needs two sources")
        return {"operation": field["operation"].choice(OPERATIONS), "limits": field["limits"].floats((2,))}


def _compute(name: str, first: Input, second: Input) -> Floats:
    operation = OPERATIONS[name]
    with np.errstate(all="ignore"):
        return operation.function(first.numbers, second.numbers) / operation.unit
