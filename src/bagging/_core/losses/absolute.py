"""The absolute error, whose best prediction is the median."""

import numpy as np

from bagging._core.losses.base import Loss
from bagging._util.types import Floats

_KINK = 0.1  # times the median error: the width within which the loss is treated as a parabola


class AbsoluteError(Loss):
    title = "mean absolute error"

    def value(self, outputs: Floats, truth: Floats) -> Floats:
        return np.abs(outputs - truth).sum(axis=1)

    def gradient(self, scores: Floats, truth: Floats) -> Floats:
        return np.sign(scores - truth) / 2

    def hessian(self, scores: Floats, truth: Floats) -> Floats:
        """That of the parabola that touches the loss here, as in iteratively reweighted least squares."""
        errors = np.abs(scores - truth)
        wrong = errors[errors > 0]
        typical = np.median(wrong) if len(wrong) else 1.0
        return 0.5 / np.maximum(errors, _KINK * typical)

    def best_constant(self, truth: Floats, shares: Floats) -> Floats:
        """The weighted median."""
        order = np.argsort(truth, axis=0, kind="stable")
        middle = (np.cumsum(shares[order], axis=0) >= 0.5).argmax(axis=0)
        targets = np.arange(truth.shape[1])
        return truth[order[middle, targets], targets]
