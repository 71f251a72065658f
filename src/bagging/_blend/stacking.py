"""From the bags' outputs to the blend's, and an honest estimate of how good those are."""

from dataclasses import dataclass

import numpy as np

from bagging._blend.calibration import Calibration, fit_calibrations
from bagging._blend.weighting import StackingData, Weighting
from bagging._core import Loss
from bagging._export import Graph
from bagging._util.types import Floats, Ints

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Stacker:
    loss: Loss
    weighting: Weighting
    calibration: Calibration | None  # for classes

    def apply(self, scores: list[Floats]) -> Floats:
        weighted = self.loss.inverse_link(self.weighting.apply(scores))
        return weighted if self.calibration is None else self.calibration.apply(weighted)

    def add_to_graph(self, graph: Graph, outputs: list[str]) -> str:
        if type(self.loss).link is not Loss.link:
            raise ValueError(f"Cannot export the link of the loss {self.loss.name!r} to ONNX.")
        weighted = self.weighting.add_to_graph(graph, outputs)
        if self.calibration is None:
            return weighted
        return self.calibration.add_to_graph(graph, weighted, len(self.weighting.centre))


def fit_stacker(data: StackingData, folds: Ints) -> tuple[Stacker, Floats]:
    """The stacker for new rows, and each row's outputs by one that was fitted to the other folds.

    Out-of-bag outputs are honest for each bag, but weights that were fitted to them would flatter their sum.
    With a single fold, nothing is honest, and the outputs are NaN.
    """
    loss, is_calibrated = data.task.loss, data.task.classify
    weighting, folds = Weighting.fit(data), np.unique(folds, return_inverse=True)[1]
    parts, crossed = [folds == fold for fold in range(folds.max() + 1)], np.full_like(data.truth, np.nan)
    if len(parts) == 1:
        return Stacker(loss, weighting, Calibration(0.01, 1.0, 0.0) if is_calibrated else None), crossed
    for part in parts:
        others = Weighting.fit(data.take(np.flatnonzero(~part)))
        crossed[part] = loss.inverse_link(others.apply(data.scores[:, part]))
    if not is_calibrated:
        return Stacker(loss, weighting, None), crossed
    calibration, by_fold = fit_calibrations(crossed, data.truth.argmax(axis=1), data.weights, folds)
    for part, other in zip(parts, by_fold, strict=True):
        crossed[part] = other.apply(crossed[part])
    return Stacker(loss, weighting, calibration), crossed
