"""What is to be learned."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagging._core.losses import losses_for
from bagging._core.summaries import ErrorSummary
from bagging._core.task import Regression, Task
from bagging._util.types import Array, Floats, Ints


@dataclass(frozen=True, eq=False)
class Target:
    """A task, and the truth for each row."""

    task: Task
    values: Array  # (rows,) int32 positions of classes, or (rows, targets) of those or of float64

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | slice) -> "Target":
        return Target(self.task, self.values[rows])

    @classmethod
    def of_numbers(cls, values: Floats) -> Self:
        return cls(Regression(values.shape[1]), values)

    def with_loss(self, name: str) -> "Target":
        """The same target, to be learned by the loss of this name."""
        known = losses_for(self.task.name)
        if not isinstance(name, str) or name not in known:
            raise ValueError(f"loss must be {' or '.join(map(repr, known))}, not {name!r}.")
        refusal = known[name].refusal(self.as_outputs())
        if refusal:
            raise ValueError(f"The loss {name!r} cannot take y, which has {refusal}.")
        return Target(replace(self.task, loss=known[name]), self.values)

    def weighted(self, weights: Floats | None) -> "Target":
        """The same target, for a fit with these weights."""
        return self if weights is None else Target(self.task.weighted(self.values, weights), self.values)

    @property
    def n_outputs(self) -> int:
        return self.task.n_outputs

    @property
    def original(self) -> Array:
        """The labels or numbers as the user gave them."""
        return self.task.original(self.values)

    def as_outputs(self) -> Floats:
        """A new (rows, outputs) array: the targets, rows of 0 and 1, or martingale residuals."""
        return -self.errors(np.zeros((len(self), self.n_outputs)))

    def errors(self, outputs: Floats) -> Floats:
        return self.task.errors(outputs, self.values)

    def losses(self, outputs: Floats) -> Floats:
        return self.task.losses(outputs, self.values)

    def loss_values(self, outputs: Floats) -> Floats:
        """Each row's value of the loss that the task minimises."""
        return self.task.loss.value(outputs, self.task.truth(self.values))

    def summary(self, outputs: Floats, weights: Floats | None = None) -> ErrorSummary:
        """Of the rows that have weight, and whose outputs are not NaN."""
        weights = np.ones(len(self)) if weights is None else weights
        rows = np.flatnonzero(~np.isnan(outputs).any(axis=1) & (weights > 0))
        return self.task.summary(outputs[rows], self.values[rows], weights[rows])

    def constant_summary(self, weights: Floats | None) -> ErrorSummary:
        """For the figures that need no predictions: `constant_loss` and the classes' sizes."""
        return self.summary(np.broadcast_to(0.0, (len(self), self.n_outputs)), weights)
