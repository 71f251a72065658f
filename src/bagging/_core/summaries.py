"""Sums of errors over rows. Those of two sets of rows add up, so a cluster scores as one machine does."""

import math
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from operator import add
from typing import Any, Self

import numpy as np

from bagging._util.types import Array, Floats

_RARE = 0.2  # of the commonest class; below it, the overall error hides that on the rarest


class ErrorSummary(ABC):
    """Its figures are NaN if it has too few rows."""

    @abstractmethod
    def __add__(self, other: Any) -> "ErrorSummary": ...

    @abstractmethod
    def score(self) -> float:
        """Accuracy, or R² averaged over the targets."""

    @abstractmethod
    def loss(self) -> float:
        """The error rate, or the squared error averaged over the targets."""

    @abstractmethod
    def constant_loss(self) -> float:
        """The loss of always guessing the commonest class, or the mean."""

    def rare_class(self) -> int | None:
        """The position of the rarest class, if the classes are uneven."""
        return None

    def class_loss(self, position: int | None) -> float:
        """The error rate on the rows of one class."""
        return math.nan


@dataclass(frozen=True, eq=False)
class ClassErrors(ErrorSummary):
    weight: float
    right: float  # the part of it that was predicted rightly
    sizes: Array  # the weight of each class
    missed: Array  # the part of that which was predicted wrongly

    @classmethod
    def of(cls, is_wrong: Floats, values: Array, weights: Floats, n_classes: int) -> Self:
        by_class = (np.bincount(values, amounts, n_classes) for amounts in (weights, weights * is_wrong))
        return cls(weights.sum(), (weights * (1 - is_wrong)).sum(), *by_class)

    def __add__(self, other: "ClassErrors") -> "ClassErrors":
        return ClassErrors(*map(add, astuple(self), astuple(other)))

    def score(self) -> float:
        return _ratio(self.right, self.weight)

    def loss(self) -> float:
        return _ratio(self.missed.sum(), self.sizes.sum())

    def constant_loss(self) -> float:
        return _ratio(self.sizes.sum() - self.sizes.max(), self.sizes.sum())

    def rare_class(self) -> int | None:
        rarest = int(np.where(self.sizes > 0, self.sizes, np.inf).argmin())
        return rarest if self.sizes[rarest] < _RARE * self.sizes.max() else None

    def class_loss(self, position: int | None) -> float:
        return math.nan if position is None else _ratio(self.missed[position], self.sizes[position])


@dataclass(frozen=True, eq=False)
class MultiClassErrors(ErrorSummary):
    """A row scores only if all its labels are right. Losses are means over the targets."""

    weight: float
    right: float
    parts: tuple[ErrorSummary, ...]

    def __add__(self, other: "MultiClassErrors") -> "MultiClassErrors":
        parts = tuple(map(add, self.parts, other.parts))
        return MultiClassErrors(self.weight + other.weight, self.right + other.right, parts)

    def score(self) -> float:
        return _ratio(self.right, self.weight)

    def loss(self) -> float:
        return float(np.mean([part.loss() for part in self.parts]))

    def constant_loss(self) -> float:
        return float(np.mean([part.constant_loss() for part in self.parts]))


@dataclass(frozen=True, eq=False)
class SquaredErrors(ErrorSummary):
    """The sums of squares are in each target's own unit, which keeps huge and tiny targets in range."""

    n_rows: int
    weight: float
    mean: Floats  # by target, as are the others
    unit: Floats
    deviation: Floats  # of the targets from their mean
    residual: Floats  # of the targets from the predictions

    @classmethod
    def of(cls, outputs: Floats, values: Floats, weights: Floats) -> Self:
        sums = np.zeros((4, values.shape[1]))
        for k, truth in enumerate(values.T if len(values) else ()):
            span, errors = np.ptp(truth), truth - outputs[:, k]
            mean = np.average(truth, weights=weights) if span else truth[0]
            unit = span or np.abs(errors).max()
            sums[:, k] = (
                mean,
                unit,
                *((weights * (part / (unit or 1)) ** 2).sum() for part in (truth - mean, errors)),
            )
        return cls(len(values), weights.sum(), *sums)

    def __add__(self, other: "SquaredErrors") -> "SquaredErrors":
        if not (self.n_rows and other.n_rows):
            return self if self.n_rows else other
        gap, share = other.mean - self.mean, other.weight / (self.weight + other.weight)
        unit = np.max([self.unit, other.unit, np.abs(gap)], axis=0)
        ours, theirs, between = (np.array([self.unit, other.unit, gap]) / np.where(unit, unit, 1)) ** 2
        deviation = ours * self.deviation + theirs * other.deviation + between * self.weight * share
        residual = ours * self.residual + theirs * other.residual
        n_rows, weight = self.n_rows + other.n_rows, self.weight + other.weight
        return SquaredErrors(n_rows, weight, self.mean + share * gap, unit, deviation, residual)

    def score(self) -> float:
        if self.n_rows < 2:
            return math.nan
        # A constant target scores 1 if it is met but for rounding, and else 0.
        is_met = self._roots(self.residual) <= 1e-12 * np.abs(self.mean)
        ratios = np.divide(self.residual, self.deviation, out=1.0 - is_met, where=self.deviation > 0)
        return float(np.mean(1 - ratios))

    def loss(self) -> float:
        return float(np.mean(self._roots(self.residual) ** 2))

    def constant_loss(self) -> float:
        return float(np.mean(self._roots(self.deviation) ** 2))

    def _roots(self, squares: Floats) -> Floats:
        """Each target's root mean square."""
        return self.unit * np.sqrt(squares / (self.weight or math.nan))


def _ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else math.nan
