"""The squared error, which for probabilities is the Brier score."""

import numpy as np

from bagging._core.averages import squared
from bagging._core.losses.base import Loss
from bagging._util.types import Floats


class SquaredError(Loss):
    title = "mean squared error"
    is_quadratic = True

    def value(self, outputs: Floats, truth: Floats) -> Floats:
        return squared(outputs - truth)

    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        return scores - truth

    def hessian(self, scores: Floats, truth: Floats) -> Floats:
        return np.ones_like(truth)

    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        return shares @ truth


class Brier(SquaredError):
    title = "Brier score"
    task_name = "classification"
