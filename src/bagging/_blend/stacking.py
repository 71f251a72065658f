"""From the bags' outputs to the blend's, and an honest estimate of how good those are."""

from dataclasses import dataclass, replace

import numpy as np

from bagging._blend.calibration import Calibration, fit_calibrations
from bagging._blend.scale import ScoreScale
from bagging._blend.weighting import StackingData, Weighting
from bagging._ensemble import limits_of
from bagging._export import Graph
from bagging._util.blas import map_with_blas
from bagging._util.types import Bools, Floats, Ints

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Stacker:
    scale: ScoreScale
    weighting: Weighting
    calibration: Calibration | None  # for classes

    def apply(self, scores: list[Floats]) -> Floats:
        weighted = self.scale.outputs(self.weighting.apply(scores))
        return weighted if self.calibration is None else self.calibration.apply(weighted)

    def without_dropped(self) -> "Stacker":
        """Leave out the bags of weight 0."""
        is_kept = self.weighting.weights > 0
        weighting = replace(self.weighting, weights=self.weighting.weights[is_kept])
        return Stacker(self.scale.take(is_kept), weighting, self.calibration)

    def add_to_graph(self, graph: Graph, scores: list[str]) -> str:
        weighted = self.scale.add_outputs(graph, self.weighting.add_to_graph(graph, scores))
        if self.calibration is None:
            return weighted
        return self.calibration.add_to_graph(graph, weighted, len(self.weighting.centre))


def fit_stacker(data: StackingData, folds: Ints, threads: int = 1) -> tuple[Stacker, Floats]:
    """Fit the stacker for new rows, and give each row's outputs by one that was fitted to the other folds.

    Out-of-bag outputs are honest for each bag, but weights that were fitted to them would flatter their sum.
    With a single fold, nothing is honest, and the outputs are NaN.
    """
    scale = data.scale
    is_calibrated = scale.loss.task_name == "classification"
    weighting = Weighting.fit(data)
    folds = np.unique(folds, return_inverse=True)[1]
    parts = [folds == fold for fold in range(folds.max() + 1)]
    crossed = np.full_like(data.truth, np.nan)
    if len(parts) == 1:
        return Stacker(scale, weighting, Calibration(0.01, 1.0, 0.0) if is_calibrated else None), crossed

    def cross(part: Bools) -> None:
        others = data.take(np.flatnonzero(~part))
        own = scale if scale.limits is None else replace(scale, limits=limits_of(others.truth))
        # Log loss is strictly convex, so its fit forgets the start, which has seen this fold.
        start = weighting if is_calibrated else None
        crossed[part] = own.outputs(Weighting.fit(others, start).apply(data.scores[:, part]))

    map_with_blas(cross, parts, threads)
    if not is_calibrated:
        return Stacker(scale, weighting, None), crossed
    calibration, by_fold = fit_calibrations(crossed, data.truth.argmax(axis=1), data.weights, folds, threads)
    for part, other in zip(parts, by_fold, strict=True):
        crossed[part] = other.apply(crossed[part])
    return Stacker(scale, weighting, calibration), crossed
