"""Errors that add up over partitions."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging._core import Target
from bagging._util.types import Floats, Ints


class Errors(ABC):
    """Of predictions for some rows. The figures are NaN if there are too few."""

    @staticmethod
    def of(outputs: Floats, target: Target) -> "Errors":
        """Rows whose outputs are NaN are left out."""
        is_scored = ~np.isnan(outputs[:, 0])
        outputs, truth = outputs[is_scored], target.values[is_scored]
        if target.classes is not None:
            wrong = truth[outputs.argmax(axis=1) != truth]
            return Mistakes(*(np.bincount(labels, minlength=target.n_outputs) for labels in (truth, wrong)))
        mean = truth[0] + (truth - truth[0]).mean(axis=0) if len(truth) else np.zeros(target.n_outputs)
        return Residuals(len(truth), mean, _length(truth - mean), _length(truth - outputs))

    @abstractmethod
    def __add__(self, other: Any) -> "Errors": ...

    @abstractmethod
    def score(self) -> float:
        """Accuracy, or R² averaged over the targets."""

    @abstractmethod
    def error(self) -> float:
        """The error rate, or the RMSE of the first target."""

    @abstractmethod
    def constant_error(self) -> float:
        """The same for the best constant guess."""


@dataclass(frozen=True, eq=False)
class Mistakes(Errors):
    rows: Ints  # by class
    wrong: Ints

    def __add__(self, other: "Mistakes") -> "Mistakes":
        return Mistakes(self.rows + other.rows, self.wrong + other.wrong)

    def score(self) -> float:
        return self._share((self.rows - self.wrong).sum())

    def error(self) -> float:
        return self._share(self.wrong.sum())

    def constant_error(self) -> float:
        return self._share(self.rows.sum() - self.rows.max())

    def _share(self, n_rows: Any) -> float:
        return float(n_rows / self.rows.sum()) if self.rows.any() else math.nan


@dataclass(frozen=True, eq=False)
class Residuals(Errors):
    """Lengths are roots of sums of squares, which stay in range for huge and tiny targets."""

    n_rows: int
    mean: Floats  # by target
    deviation: Floats  # the length of the targets less their mean
    residual: Floats  # the length of the targets less the predictions

    def __add__(self, other: "Residuals") -> "Residuals":
        n_rows, gap = self.n_rows + other.n_rows, other.mean - self.mean
        share = other.n_rows / max(n_rows, 1)
        deviation = np.hypot(np.hypot(self.deviation, other.deviation), gap * math.sqrt(self.n_rows * share))
        return Residuals(n_rows, self.mean + share * gap, deviation, np.hypot(self.residual, other.residual))

    def score(self) -> float:
        if self.n_rows < 2:
            return math.nan
        is_exact = self.residual <= 1e-12 * np.abs(self.mean) * math.sqrt(
            self.n_rows
        )  # for a constant target
        ratios = np.divide(self.residual, self.deviation, out=1.0 - is_exact, where=self.deviation > 0)
        return float(np.mean(1 - ratios**2))

    def error(self) -> float:
        return float(self.residual[0]) / math.sqrt(self.n_rows or math.nan)

    def constant_error(self) -> float:
        return float(self.deviation[0]) / math.sqrt(self.n_rows or math.nan)


def _length(values: Floats) -> Floats:
    return np.hypot.reduce(values, axis=0, initial=0.0)
