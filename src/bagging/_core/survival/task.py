"""Survival as a task. The one output is a *risk*: the logarithm of a row's hazard over the average one.

The values are (rows, 2): 1 for an event or 0 for censoring, and the time of that.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bagging._core.losses import Loss, losses_for
from bagging._core.summaries import ErrorSummary
from bagging._core.survival.concordance import concordance
from bagging._core.survival.timeline import Timeline
from bagging._core.task import Task
from bagging._util.types import Array, Floats


@dataclass(frozen=True, eq=False)
class Survival(Task):
    timeline: Timeline
    loss: Loss = field(default=losses_for("survival")["deviance"], kw_only=True)
    name = "survival"
    error_name = plain_error_name = "deviance"
    output_noun = "risk"
    outputs_are_for = "risks"

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Self:
        event, time = values[weights > 0].T
        if not event.any():
            raise ValueError(
                "y has no event" + " in a row that has weight" * bool(values[:, 0].any()) + ": every time "
                "is censored, so there is nothing to learn or to score. The flag must be true for an event."
            )
        return cls(1, Timeline.of(event > 0, time, weights[weights > 0] / weights.max()))

    def weighted(self, values: Array, weights: Floats) -> Self:
        return replace(self, timeline=self.of(values, weights).timeline)

    @property
    def n_targets(self) -> int:
        return 1

    def predictions(self, outputs: Floats) -> Array:
        return self.squeezed(outputs)

    def original(self, values: Array) -> Array:
        return np.asarray(
            np.rec.fromarrays([values[:, 0] > 0, values[:, 1]], dtype=[("event", "?"), ("time", "f8")])
        )

    def squeezed(self, outputs: Array) -> Array:
        return outputs[..., 0]

    def truth(self, values: Array) -> Floats:
        """(rows, 2): each row's events, and those that the average hazard gives in its time."""
        event, time = values.T
        stages = self.timeline.exits(event > 0, time) // 2
        return np.column_stack([event, self.timeline.cumulative[stages]])

    def errors(self, outputs: Floats, values: Array) -> Floats:
        """The events that this risk expects, less those observed: minus the martingale residual."""
        return self.loss.gradient(outputs, self.truth(values))

    def losses(self, outputs: Floats, values: Array) -> Floats:
        return self.loss.value(outputs, self.truth(values))

    def summary(self, outputs: Floats, values: Array, weights: Floats) -> ErrorSummary:
        return Rankings(self, outputs, values, weights)

    def no_information_loss(self, outputs: Floats, values: Array, shares: Floats) -> float:
        raise ValueError("The .632+ estimate is for classification and regression, and not for survival.")


@dataclass(frozen=True, eq=False)
class Rankings(ErrorSummary):
    """It keeps its rows, since concordance is no sum over them."""

    task: Survival
    outputs: Floats
    values: Floats
    weights: Floats

    def __add__(self, other: "Rankings") -> "Rankings":
        names = "outputs", "values", "weights"
        return Rankings(self.task, *(np.concatenate([vars(self)[name], vars(other)[name]]) for name in names))

    def score(self) -> float:
        event, time = self.values.T
        return concordance(self.outputs[:, 0], event > 0, time, self.weights)

    def loss(self) -> float:
        return self._mean_loss(self.outputs)

    def constant_loss(self) -> float:
        return self._mean_loss(np.zeros_like(self.outputs))

    def _mean_loss(self, outputs: Floats) -> float:
        losses = self.task.losses(outputs, self.values)
        return float(np.average(losses, weights=self.weights)) if len(losses) else math.nan
