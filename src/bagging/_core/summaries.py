"""Sums of errors over rows. Those of two sets of rows add up, so a cluster scores as one machine does."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._util.types import Floats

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
    sizes: Floats  # the weight of each class
    missed: Floats  # the part of it that was predicted wrongly

    def __add__(self, other: "ClassErrors") -> "ClassErrors":
        return ClassErrors(self.sizes + other.sizes, self.missed + other.missed)

    def score(self) -> float:
        return _ratio((self.sizes - self.missed).sum(), self.sizes.sum())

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
class SquaredErrors(ErrorSummary):
    """Norms, the roots of weighted sums of squares, stay in range for huge and tiny targets."""

    n_rows: int
    weight: float
    mean: Floats  # by target
    deviation: Floats  # the norm of the targets less their mean
    residual: Floats  # the norm of the targets less the predictions

    @classmethod
    def of(cls, outputs: Floats, values: Floats, weights: Floats) -> Self:
        mean = np.zeros(values.shape[1])
        if len(values):  # measured from one of the values, a constant target has a deviation of exactly 0
            mean = values[0] + np.average(values - values[0], axis=0, weights=weights)
        roots = np.sqrt(weights)[:, None]
        norms = (np.hypot.reduce(roots * (values - guess), axis=0, initial=0.0) for guess in (mean, outputs))
        return cls(len(values), float(weights.sum()), mean, *norms)

    def __add__(self, other: "SquaredErrors") -> "SquaredErrors":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        share = other.weight / (weight or 1)
        deviation = np.hypot(np.hypot(self.deviation, other.deviation), gap * math.sqrt(self.weight * share))
        residual = np.hypot(self.residual, other.residual)
        return SquaredErrors(self.n_rows + other.n_rows, weight, self.mean + share * gap, deviation, residual)

    def score(self) -> float:
        if self.n_rows < 2:
            return math.nan
        # A constant target scores 1 if it is met but for rounding, and else 0.
        is_met = self.residual <= 1e-12 * np.abs(self.mean) * math.sqrt(self.weight)
        ratios = np.divide(self.residual, self.deviation, out=1.0 - is_met, where=self.deviation > 0)
        return float(np.mean(1 - ratios**2))

    def loss(self) -> float:
        return self._mean_square(self.residual)

    def constant_loss(self) -> float:
        return self._mean_square(self.deviation)

    def _mean_square(self, norms: Floats) -> float:
        return float(np.mean((norms / math.sqrt(self.weight or math.nan)) ** 2))


def _ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else math.nan
