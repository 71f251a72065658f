"""The squared error of log(1 + y), which counts errors about as percentages."""

import numpy as np

from bagging._core.averages import squared
from bagging._core.losses.base import MAX_LOG
from bagging._core.losses.squared import SquaredError
from bagging._util.graph import Graph
from bagging._util.types import Floats


class SquaredLogError(SquaredError):
    title = "mean squared log error"

    def value(self, outputs: Floats, truth: Floats) -> Floats:
        return squared(self.link(outputs) - self.link(truth))

    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        return scores - self.link(truth)

    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        return self.inverse_link(shares @ self.link(truth))

    def link(self, outputs: Floats) -> Floats:
        return np.log1p(np.maximum(outputs, 0))

    def inverse_link(self, scores: Floats) -> Floats:
        """No target is negative, so no prediction is."""
        return np.expm1(np.clip(scores, 0, MAX_LOG))

    def add_link(self, graph: Graph, outputs: str) -> str:
        return graph.add("Log", graph.add("Add", outputs, np.array(1.0)))

    def add_inverse_link(self, graph: Graph, scores: str) -> str:
        return graph.add("Sub", graph.add("Exp", graph.add("Max", scores, np.array(0.0))), np.array(1.0))

    def refusal(self, truth: Floats) -> str | None:
        return "negative values" if (truth < 0).any() else None
