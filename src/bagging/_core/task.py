"""Classification and regression: what a model's outputs mean, and how wrong they are.

Every member and every bag gives a row of *outputs*: a probability for each class, or a number for each
target. The truth is kept as *values*: the position of the row's class, or a number for each target.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from bagging._core.losses import squared
from bagging._core.summaries import ClassErrors, ErrorSummary, SquaredErrors
from bagging._util.types import Array, Floats


@dataclass(frozen=True, eq=False)
class Task(ABC):
    n_outputs: int
    name: ClassVar[str]
    classify: ClassVar[bool]

    @property
    def classes(self) -> Array:
        raise AttributeError("A regression has no classes.")

    @property
    @abstractmethod
    def n_targets(self) -> int: ...

    @abstractmethod
    def predictions(self, outputs: Floats) -> Array:
        """Labels or numbers, as `predict` gives them."""

    @abstractmethod
    def original(self, values: Array) -> Array:
        """The truth in the form of `predictions`."""

    def squeezed(self, outputs: Array) -> Array:
        """Outputs in the shape that users get: a single target has no axis of its own."""
        return outputs

    @abstractmethod
    def errors(self, outputs: Floats, values: Array) -> Floats:
        """Outputs less the truth, which for a class is a row of 0 and 1."""

    @abstractmethod
    def losses(self, outputs: Floats, values: Array) -> Floats:
        """Each row's share of the error rate, or its squared error averaged over the targets."""

    @abstractmethod
    def summary(self, outputs: Floats, values: Array, weights: Floats) -> ErrorSummary:
        """Sums over these rows, from which the score and the mean loss follow."""

    @abstractmethod
    def no_information_loss(self, outputs: Floats, values: Array, shares: Floats) -> float:
        """The mean loss over all pairs of one row's hard prediction and another row's truth."""


@dataclass(frozen=True, eq=False)
class Classification(Task):
    labels: Array  # sorted
    name, classify = "classification", True

    @classmethod
    def of(cls, labels: Array) -> Self:
        return cls(len(labels), labels)

    @property
    def classes(self) -> Array:
        return self.labels

    @property
    def n_targets(self) -> int:
        return 1

    def predictions(self, outputs: Floats) -> Array:
        return self.labels[outputs.argmax(axis=1)]

    def original(self, values: Array) -> Array:
        return self.labels[values]

    def errors(self, outputs: Floats, values: Array) -> Floats:
        errors = outputs.copy()
        errors[np.arange(len(values)), values] -= 1
        return errors

    def losses(self, outputs: Floats, values: Array) -> Floats:
        return (outputs.argmax(axis=1) != values).astype(np.float64)

    def summary(self, outputs: Floats, values: Array, weights: Floats) -> ErrorSummary:
        return ClassErrors.of(self.losses(outputs, values), values, weights, self.n_outputs)

    def no_information_loss(self, outputs: Floats, values: Array, shares: Floats) -> float:
        return float(1 - shares @ outputs @ np.bincount(values, shares))


class Regression(Task):
    name, classify = "regression", False

    @property
    def n_targets(self) -> int:
        return self.n_outputs

    def predictions(self, outputs: Floats) -> Array:
        return self.squeezed(outputs)

    def original(self, values: Array) -> Array:
        return self.squeezed(values)

    def squeezed(self, outputs: Array) -> Array:
        return outputs[..., 0] if self.n_outputs == 1 else outputs

    def errors(self, outputs: Floats, values: Array) -> Floats:
        return outputs - values

    def losses(self, outputs: Floats, values: Array) -> Floats:
        return squared(outputs - values) / self.n_outputs

    def summary(self, outputs: Floats, values: Array, weights: Floats) -> ErrorSummary:
        return SquaredErrors.of(outputs, values, weights)

    def no_information_loss(self, outputs: Floats, values: Array, shares: Floats) -> float:
        centre = shares @ outputs
        return float(np.mean(shares @ (outputs - centre) ** 2 + shares @ (values - centre) ** 2))
