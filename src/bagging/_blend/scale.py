"""The scale on which bags are added up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagging._blend.candidates import Candidate
from bagging._core import Loss, Task, losses_for
from bagging._ensemble import limits_of
from bagging._export import Graph
from bagging._util.types import Bools, Floats

_TWO_CLASSES = np.array([-1.0, 1.0])
_COARSE_FLOOR = 0.01  # of a probability that a few dozen trees or neighbours vote on
_SMOOTH_FLOOR = 1e-4
_COUNT_FLOOR = 0.01  # of the mean, or of the least count above 0 if that is less


@dataclass(frozen=True, eq=False)
class ScoreScale:
    """A bag's score is `loss.link(clip(outputs, *limits) + floor)`. A correction predicts scores itself.

    Of two classes, a correction learns only the residuals of the second. The first's are their opposite.
    """

    loss: Loss  # by which the bags are weighted
    is_correction: Bools  # (bags,): it predicts another bag's residuals, as in older saved models
    floors: Floats  # (bags, outputs), which keep a logarithm from trusting an output of 0
    limits: Floats | None = None  # (2, outputs): the target's range

    def take(self, bags: Bools) -> Self:
        return replace(self, is_correction=self.is_correction[bags], floors=self.floors[bags])

    def scores(self, outputs: Iterable[Floats]) -> list[Floats]:
        """Turn each bag's outputs into scores."""
        scores = []
        for own, corrects, floor in zip(outputs, self.is_correction, self.floors, strict=True):
            wide = own if own.shape[1] == len(floor) else own * _TWO_CLASSES
            scores.append(wide if corrects else self.loss.link(self._clip(wide) + floor))
        return scores

    def outputs(self, scores: Floats) -> Floats:
        return self._clip(self.loss.inverse_link(scores))

    def stacked(self, outputs: Sequence[Floats]) -> tuple[Floats, Bools]:
        """Give out-of-bag scores as (bags, rows, outputs), and the rows that some bag of the target judged.

        A sampler's draws may never leave a row out. That bag is then taken to agree with the others.
        """
        stack = np.array(self.scores(outputs))
        is_direct = ~self.is_correction
        is_known = ~np.isnan(stack[:, :, :1])
        n_known = is_known[is_direct].sum(axis=0)
        if not is_known.all():
            np.nan_to_num(stack, copy=False)
            stand_in = stack[is_direct].sum(axis=0) / np.maximum(n_known, 1)
            np.copyto(stack, stand_in, where=~is_known & is_direct[:, None, None])
        return stack, n_known[:, 0] > 0

    def add_scores(self, graph: Graph, outputs: list[str], widths: list[int]) -> list[str]:
        """Add `scores` as ONNX operators. `widths` are the bags' numbers of outputs."""
        scores = []
        for own, width, corrects, floor in zip(outputs, widths, self.is_correction, self.floors, strict=True):
            if not corrects:
                scores.append(self.loss.add_link(graph, graph.add("Add", self._add_clip(graph, own), floor)))
            else:
                scores.append(own if width == len(floor) else graph.add("Mul", own, _TWO_CLASSES))
        return scores

    def add_outputs(self, graph: Graph, scores: str) -> str:
        return self._add_clip(graph, self.loss.add_inverse_link(graph, scores))

    def _clip(self, outputs: Floats) -> Floats:
        return outputs if self.limits is None else outputs.clip(*self.limits)

    def _add_clip(self, graph: Graph, outputs: str) -> str:
        if self.limits is None:
            return outputs
        return graph.add("Min", graph.add("Max", outputs, self.limits[0]), self.limits[1])


def score_scale(candidates: Sequence[Candidate], task: Task, truth: Floats) -> ScoreScale:
    """Choose the scale for these candidates' bags. `truth` is that of the rows that have weight."""
    is_correction = np.zeros(len(candidates), bool)
    ones = np.ones((len(candidates), task.n_outputs))
    if task.classify:
        floors = np.array([[_SMOOTH_FLOOR if own.is_smooth else _COARSE_FLOOR] for own in candidates])
        return ScoreScale(losses_for(task.name)["log_loss"], is_correction, floors * ones)
    floor = np.zeros(task.n_outputs)
    if task.loss.name == "poisson":
        least = truth.min(axis=0, where=truth > 0, initial=np.inf)
        floor = _COUNT_FLOOR * np.minimum(least, truth.mean(axis=0))
    return ScoreScale(task.loss, is_correction, floor * ones, limits_of(truth))
