"""The Poisson deviance, for counts, rates and costs. Its predictions are means, and always positive."""

import numpy as np
from scipy.special import kl_div

from bagging._core.losses.base import MAX_LOG, Loss
from bagging._util.graph import Graph
from bagging._util.types import Floats

_LEAST_MEAN = 1e-12  # that stands for a prediction of 0 or less


class Poisson(Loss):
    title = "mean Poisson deviance"

    def value(self, outputs: Floats, truth: Floats) -> Floats:
        return 2 * kl_div(truth, np.where(outputs <= 0, _LEAST_MEAN, outputs)).sum(axis=1)

    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        return self.inverse_link(scores) - truth

    def hessian(self, scores: Floats, truth: Floats) -> Floats:
        return self.inverse_link(scores)

    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        return shares @ truth

    def link(self, outputs: Floats) -> Floats:
        return np.log(np.where(outputs <= 0, _LEAST_MEAN, outputs))

    def inverse_link(self, scores: Floats) -> Floats:
        return np.exp(np.clip(scores, -MAX_LOG, MAX_LOG))

    def add_link(self, graph: Graph, outputs: str) -> str:
        return graph.add("Log", outputs)

    def add_inverse_link(self, graph: Graph, scores: str) -> str:
        return graph.add("Exp", scores)

    def refusal(self, truth: Floats) -> str | None:
        if (truth < 0).any():
            return "negative values"
        return None if truth.any(axis=0).all() else "no value above 0"
