"""Fitted networks, and prediction with them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from bagging._core import Task
from bagging._learners.network.layers import GATE_SLOPE, count_parameters, forward, layers_of
from bagging._learners.numeric import NumericMembers, as_votes
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Array, Bools, Floats, Ints

MAX_WIDTH = 2**14  # units in a hidden layer
_BLOCK_ROWS = 512  # whose units stay in the cache


@dataclass(frozen=True, eq=False)
class Networks(NumericMembers):
    """They are trained and saved in float32, but predict in float64.

    In float32 a row's result would depend, in its sixth digit, on which other rows come with it.
    """

    sizes: Ints
    parameters: Array  # (members, parameters), as `layers` lays them out
    scales: Floats  # (members, 2, outputs): a target is the first plus the second times the network's output

    by_member = ("parameters", "scales")
    noun = "network"
    fewest_to_stand_in = 1

    @cached_property
    def _exact(self) -> Floats:
        return self.parameters.astype(np.float64)

    def narrowed(self, places: Ints) -> dict[str, Any]:
        weights = layers_of(self.parameters, self.sizes)[0][0]
        kept = (weights[..., places] / np.bincount(places)[places]).astype(np.float32).reshape(len(self), -1)
        parameters = np.hstack([kept, self.parameters[:, weights[0].size :]])
        return {"sizes": np.array([len(places), *self.sizes[1:]]), "parameters": parameters}

    def block_rows(self) -> int:
        return min(super().block_rows(), _BLOCK_ROWS)

    def add_block(
        self, inputs: Floats, total: Floats, weights: Floats, first: int, mask: Bools | None, hard: bool
    ) -> None:
        classify = self.task.classify
        for k, weight in enumerate(weights):
            rows = slice(None) if mask is None else np.flatnonzero(mask[k])
            outputs = forward(self._exact[first + k], self.sizes, inputs[rows], classify=classify)
            if self.task.has_residuals:
                outputs = self.scales[first + k, 0] + self.scales[first + k, 1] * outputs
            total[rows] += weight * (as_votes(outputs) if hard and classify else outputs)

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        """Each result is (members, rows, units)."""
        add, units = graph.add, self.numeric.add_to_graph(graph, self.columns)
        for number, (own_weights, biases) in enumerate(layers_of(self.parameters, self.sizes)):
            if number:
                gates = add("Add", add("Mul", units, np.array(GATE_SLOPE)), np.array(0.5))
                units = add("Mul", units, add("Min", add("Max", gates, np.array(0.0)), np.array(1.0)))
            units = add("MatMul", units, graph.cast(own_weights.swapaxes(1, 2), np.float64))
            units = add("Add", units, biases[:, None].astype(np.float64))
        if self.task.has_residuals:
            outputs = add("Add", add("Mul", units, self.scales[:, 1:]), self.scales[:, :1])
        else:
            outputs = graph.votes(units, self.task.n_outputs, hard=hard)
        shares = self.shares(weights)
        return add("ReduceSum", add("Mul", outputs, shares[:, None, None]), np.array([0]), keepdims=0)

    def write(self, out: Writer) -> dict[str, Any]:
        return super().write(out) | {
            "hidden": self.sizes[1:-1].tolist(),
            "parameters": out.sink.put_array("parameters", self.parameters),
            "targets": out.floats("target_scales", self.scales),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any) -> Self:
        shared = cls.read_shared(field, count, task)
        hidden = [size.number(1, MAX_WIDTH) for size in field["hidden"].items()]
        sizes = np.array([shared[3].width, *hidden, task.n_outputs])
        parameters = field["parameters"].any_floats((count, count_parameters(sizes)), np.float32)
        field["parameters"].require(np.isfinite(parameters).all(), "holds NaN or infinity")
        return cls(*shared, sizes, parameters, field["targets"].floats((count, 2, task.n_outputs)))
