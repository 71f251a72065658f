"""A loss as the kernel sees it: on targets near 1, so that float32 serves whatever their unit."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from bagging._core import Loss, Task, losses_for
from bagging._learners.tree.engine.boost.state import ABSOLUTE, LOGISTIC, POISSON, SOFTMAX, SQUARED
from bagging._util.graph import Graph
from bagging._util.types import Floats

_CODES = {
    "squared_error": SQUARED,
    "absolute_error": ABSOLUTE,
    "squared_log_error": SQUARED,
    "poisson": POISSON,
    "log_loss": SOFTMAX,
}
_SIGNS = np.array([-1.0, 1.0])
_EXACT = 1e-100  # a loss
_PRIOR_ROWS = 0.1  # of each class, so that one that a draw lacks is unlikely but possible


def loss_names(task: Task) -> list[str]:
    """List the losses by which trees can be boosted for this task."""
    return [name for name in losses_for(task.name) if name in _CODES]


class Objective(NamedTuple):
    """A member has one score for each output, except that the first of two classes always scores 0."""

    loss: Loss
    code: int  # the kernel's
    n_scores: int

    @classmethod
    def of(cls, name: str, task: Task) -> Self:
        loss = losses_for(task.name)[name]
        if _CODES[name] == SOFTMAX and task.n_outputs == 2:
            return cls(loss, LOGISTIC, 1)
        return cls(loss, _CODES[name], task.n_outputs)

    def outputs(self, scores: Floats) -> Floats:
        """Turn (rows, scores) into (rows, outputs)."""
        if self.code == LOGISTIC:
            return expit(scores * _SIGNS)  # which is the softmax of two scores, and much quicker
        return self.loss.inverse_link(scores)

    def misfit(self, scores: Floats, truth: Floats, weights: Floats) -> float:
        """Return the rows' negative log-likelihood, up to a constant. A regression's spread is fitted."""
        total = float(np.sum(weights * self.loss.value(self.outputs(scores), truth)))
        if self.code in (LOGISTIC, SOFTMAX):
            return total
        return len(truth) / 2 * math.log(max(total, _EXACT))

    def add_to_graph(self, graph: Graph, scores: str) -> str:
        """Add the ONNX operators for `outputs`."""
        if self.code == LOGISTIC:
            scores = graph.add("Mul", scores, np.array([0.0, 1.0]))
        return self.loss.add_inverse_link(graph, scores)

    def scale(self, truth: Floats, weights: Floats) -> "Scaled":
        """Bring the (rows, outputs) truth of a draw to the kernel's scale."""
        constant = self.loss.best_constant(truth, weights / weights.sum())
        zeros = np.zeros(self.n_scores)
        if self.code in (LOGISTIC, SOFTMAX):
            logs = self.loss.link(constant + _PRIOR_ROWS / len(truth))
            first = logs[1:] - logs[0] if self.code == LOGISTIC else logs
            return Scaled(self, truth, first, first, zeros + 1)
        baseline = self.loss.link(constant)
        if self.code == POISSON:
            return Scaled(self, truth / np.exp(baseline), zeros, baseline, zeros + 1)
        halves = self.loss.link(truth) / 2 - baseline / 2  # which cannot overflow
        unit = np.ldexp(0.5, np.frexp(np.abs(halves).max(axis=0))[1])
        plain = (
            self._replace(loss=losses_for("regression")["squared_error"]) if self.code == SQUARED else self
        )
        return Scaled(plain, halves / unit * 2, zeros, baseline, unit)


class Scaled(NamedTuple):
    """A draw on the kernel's scale. A member's scores are `baseline` plus `unit` times its leaves."""

    objective: Objective  # on that scale
    truth: Floats  # (rows, outputs)
    first_scores: Floats
    baseline: Floats
    unit: Floats  # powers of two, so that leaves keep the few digits of float32, and files are small
