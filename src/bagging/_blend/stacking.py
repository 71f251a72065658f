"""From the bags' outputs to the blend's, and an honest estimate of how good those are."""

from dataclasses import dataclass

import numpy as np

from bagging._blend.calibration import Calibration, fit_calibrations
from bagging._blend.weighting import Evidence, Weighting
from bagging._export import Graph
from bagging._util.types import Floats, Ints

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Stacker:
    weighting: Weighting
    calibration: Calibration | None  # for classes

    def apply(self, outputs: list[Floats]) -> Floats:
        weighted = self.weighting.apply(outputs)
        return weighted if self.calibration is None else self.calibration.apply(weighted)

    def add_to_graph(self, graph: Graph, outputs: list[str]) -> str:
        weighted = self.weighting.add_to_graph(graph, outputs)
        if self.calibration is None:
            return weighted
        return self.calibration.add_to_graph(graph, weighted, len(self.weighting.centre))


def fit_stacker(evidence: Evidence, folds: Ints) -> tuple[Stacker, Floats]:
    """The stacker for new rows, and each row's outputs by one that was fitted to the other folds.

    Out-of-bag outputs are honest for each bag, but weights that were fitted to them would flatter their sum.
    With a single fold, nothing is honest, and the outputs are NaN.
    """
    weighting, folds = Weighting.fit(evidence), np.unique(folds, return_inverse=True)[1]
    parts, crossed = [folds == fold for fold in range(folds.max() + 1)], np.full_like(evidence.truth, np.nan)
    if len(parts) == 1:
        return Stacker(weighting, Calibration(0.01, 1.0, 0.0) if evidence.classify else None), crossed
    for part in parts:
        crossed[part] = Weighting.fit(evidence.take(np.flatnonzero(~part))).apply(evidence.outputs[:, part])
    if not evidence.classify:
        return Stacker(weighting, None), crossed
    calibration, others = fit_calibrations(crossed, evidence.truth.argmax(axis=1), evidence.weights, folds)
    for part, other in zip(parts, others, strict=True):
        crossed[part] = other.apply(crossed[part])
    return Stacker(weighting, calibration), crossed
