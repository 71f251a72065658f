"""The log loss of class probabilities. Its scores are their logarithms, up to a constant for each row."""

import numpy as np

from bagging._core.losses.base import Loss
from bagging._util.arrays import softmax
from bagging._util.graph import Graph
from bagging._util.types import Floats

_LEAST_PROBABILITY = 1e-15


class LogLoss(Loss):
    title = "log loss"
    task_name = "classification"

    def value(self, outputs: Floats, truth: Floats) -> Floats:
        return 0 - np.einsum("ij,ij->i", truth, self.link(outputs))

    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        return (self.inverse_link(scores) - truth) / 2

    def hessian(self, scores: Floats, truth: Floats) -> Floats:
        probabilities = self.inverse_link(scores)
        return np.maximum(probabilities * (1 - probabilities), _LEAST_PROBABILITY) / 2

    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        return shares @ truth

    def link(self, outputs: Floats) -> Floats:
        return np.log(np.maximum(outputs, _LEAST_PROBABILITY))

    def inverse_link(self, scores: Floats) -> Floats:
        return softmax(scores)

    def add_link(self, graph: Graph, outputs: str) -> str:
        return graph.add("Log", outputs)

    def add_inverse_link(self, graph: Graph, scores: str) -> str:
        return graph.add("Softmax", scores, axis=-1)
