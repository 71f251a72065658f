"""Classification and regression: what a model's outputs mean, and how wrong they are.

Every member and every bag gives a row of *outputs*: a probability for each class, or a number for each
target. The truth is kept as *values*: the position of the row's class, or a number for each target.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from bagging._core.averages import squared
from bagging._core.losses import Loss, losses_for
from bagging._core.summaries import ClassErrors, ErrorSummary, MultiClassErrors, SquaredErrors
from bagging._util.types import Array, Floats

Choice = TypeVar("Choice")


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """Ask a task for what is needed. One that does not classify need not be a regression."""

    n_outputs: int
    loss: Loss = field(kw_only=True)  # which the model minimises; `losses` are the errors that it reports
    name: ClassVar[str]
    classify: ClassVar[bool] = False  # the outputs are probabilities of `classes`
    has_residuals: ClassVar[bool] = False  # the truth is a number for each output, so there are intervals
    error_name: ClassVar[str]  # of the mean of `losses`
    plain_error_name: ClassVar[str]  # of `plain_error`
    error_is_rate: ClassVar[bool] = False  # it lies between 0 and 1, and is shown in percent
    output_noun: ClassVar[str]  # what one output is
    outputs_are_for: ClassVar[str]  # what there is one output for, in the plural

    @classmethod
    def choose(cls, **by_name: Choice) -> Choice:
        """Pick what is given under this task's name, such as `regression=`. Any other task is refused."""
        if cls.name not in by_name:
            raise ValueError(f"This works for {' and '.join(by_name)}, and not for {cls.name}.")
        return by_name[cls.name]

    @classmethod
    def plain_error(cls, loss: float) -> float:
        """Give a mean of `losses` in the target's own unit."""
        return loss

    @property
    def classes(self) -> Array:
        raise AttributeError(f"A {self.name} has no classes.")

    @property
    def label_sets(self) -> list[Array]:
        """The labels of each target that has any."""
        return []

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

    def weighted(self, values: Array, weights: Floats) -> "Task":
        """Give the task of these learning rows, if it holds anything that depends on their weights."""
        return self

    def truth(self, values: Array) -> Floats:
        """Give the values in the form that the loss takes."""
        return -self.errors(np.zeros((len(values), self.n_outputs)), values)

    def refuse_several_labels(self, what: str) -> None:
        """Called by what has no meaning for a classification of several targets."""
        return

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
class _OfClasses(Task):
    loss: Loss = field(default=losses_for("classification")["brier"], kw_only=True)
    name = "classification"
    classify = error_is_rate = True
    error_name = "error rate"
    plain_error_name = "error"
    output_noun = "probability"
    outputs_are_for = "classes"

    @property
    def n_targets(self) -> int:
        return len(self.label_sets)


@dataclass(frozen=True, eq=False)
class Classification(_OfClasses):
    labels: Array  # sorted

    @classmethod
    def of(cls, labels: Array) -> Self:
        return cls(len(labels), labels)

    @property
    def classes(self) -> Array:
        return self.labels

    @property
    def label_sets(self) -> list[Array]:
        return [self.labels]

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


@dataclass(frozen=True, eq=False)
class MultiClassification(_OfClasses):
    """Several targets that are classes. The outputs are their probabilities side by side."""

    parts: tuple[Classification, ...]  # one for each target, and so for each column of the values

    @classmethod
    def of(cls, parts: Sequence[Classification]) -> Self:
        return cls(sum(part.n_outputs for part in parts), tuple(parts))

    @property
    def classes(self) -> Any:
        return self.label_sets

    @property
    def label_sets(self) -> list[Array]:
        return [part.labels for part in self.parts]

    def predictions(self, outputs: Floats) -> Array:
        return self.original(self.likeliest(outputs))

    def likeliest(self, outputs: Floats) -> Array:
        """The predictions in the form of values."""
        return np.stack([own.argmax(axis=-1) for own in self.squeezed(outputs)], axis=-1)

    def original(self, values: Array) -> Array:
        is_mixed = len({labels.dtype.kind for labels in self.classes}) > 1
        columns = [labels[values[..., k]] for k, labels in enumerate(self.classes)]
        return np.stack(columns, axis=-1, dtype=object if is_mixed else None)

    def squeezed(self, outputs: Array) -> Any:
        """A list, with each target's probabilities."""
        return np.split(outputs, np.cumsum([part.n_outputs for part in self.parts[:-1]]), axis=-1)

    def refuse_several_labels(self, what: str) -> None:
        raise ValueError(
            f"{what} does not take a classification of several targets, and y has {self.n_targets} columns. "
            "Fit one model for each."
        )

    def indicators(self, values: Array) -> Floats:
        """The outputs that are sure of these values."""
        return np.hstack(
            [values[:, [k]] == range(part.n_outputs) for k, part in enumerate(self.parts)], dtype=float
        )

    def errors(self, outputs: Floats, values: Array) -> Floats:
        return outputs - self.indicators(values)

    def losses(self, outputs: Floats, values: Array) -> Floats:
        return (self.likeliest(outputs) != values).mean(axis=1)

    def summary(self, outputs: Floats, values: Array, weights: Floats) -> ErrorSummary:
        parts = tuple(part.summary(own, truth, weights) for part, own, truth in self._each(outputs, values))
        return MultiClassErrors(weights.sum(), weights[self.losses(outputs, values) == 0].sum(), parts)

    def no_information_loss(self, outputs: Floats, values: Array, shares: Floats) -> float:
        each = self._each(outputs, values)
        return float(np.mean([part.no_information_loss(own, truth, shares) for part, own, truth in each]))

    def _each(self, outputs: Floats, values: Array) -> Iterator[tuple[Classification, Floats, Array]]:
        return zip(self.parts, self.squeezed(outputs), values.T, strict=True)


@dataclass(frozen=True, eq=False)
class Regression(Task):
    loss: Loss = field(default=losses_for("regression")["squared_error"], kw_only=True)
    name = "regression"
    has_residuals = True
    error_name = "mean squared error"
    plain_error_name = "RMSE"
    output_noun = "prediction"
    outputs_are_for = "targets"

    @classmethod
    def plain_error(cls, loss: float) -> float:
        return loss**0.5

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
