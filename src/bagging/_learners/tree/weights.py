"""The rows' weights in one tree: its draw, times the weights of their classes."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from bagging._core import Target
from bagging._learners.base import Draw
from bagging._util.arguments import refusal
from bagging._util.types import Array, Floats

_LIGHTEST = 1e-60  # relative to the heaviest row, so that products of weights stay in range
_FLOAT = np.finfo(np.float64)


class RowWeights:
    """Checks `class_weight`. With several targets, the weights of a row's classes are multiplied."""

    def __init__(self, class_weight: Any, target: Target) -> None:
        self.labels = target.values.reshape(len(target), -1).T
        self.is_balanced = isinstance(class_weight, str) and class_weight in (
            "balanced",
            "balanced_subsample",
        )
        self.factors = (
            None if class_weight is None or self.is_balanced else _read_factors(class_weight, target)
        )

    def of(self, draws: Sequence[Draw]) -> tuple[Array, Floats | None]:
        """(draws, rows) of counts; or of weights that are scaled to at most 1, and the factors back."""
        if self.factors is None and not self.is_balanced and draws[0].counts.dtype.kind != "f":
            return np.array([draw.counts for draw in draws], np.int32), None
        weights = np.array([draw.counts for draw in draws], np.float64)
        with np.errstate(over="ignore"):
            return weights, np.array([self._weigh(own) for own in weights])

    def _weigh(self, weights: Floats) -> float:
        """Change one draw's weights in place, and return the factor that undoes their scaling."""
        power, gain = _rescale(weights), 1.0
        if self.is_balanced:
            totals: list[Array] = [np.bincount(labels, weights) for labels in self.labels]
            gain = np.prod([own.sum() / np.count_nonzero(own) for own in totals])
            for labels, own in zip(self.labels, totals, strict=True):
                np.divide(weights, own[labels], out=weights, where=weights > 0)
        for labels, own in zip(self.labels, self.factors or (), strict=False):
            weights *= own[labels]
        if not weights.any():
            raise ValueError("class_weight is zero for all the rows of a tree. Give more classes a weight.")
        return np.ldexp(gain, power + _rescale(weights))


def restore_scale(weights: Floats, factor: float) -> None:
    """Multiply in place. The result stays positive and finite."""
    with np.errstate(over="ignore"):
        np.clip(weights * factor, _FLOAT.tiny, _FLOAT.max, out=weights)


def _rescale(weights: Floats) -> int:
    """Divide by a power of two, and return its exponent."""
    power = np.frexp(weights.max())[1]
    np.ldexp(weights, -power, out=weights)
    weights[(weights > 0) & (weights < _LIGHTEST)] = _LIGHTEST
    return power


def _read_factors(class_weight: Any, target: Target) -> list[Floats]:
    """For each target, the weight of each class."""
    n_targets = target.task.n_targets
    given = list(class_weight) if isinstance(class_weight, list | tuple) else [class_weight]
    if len(given) != n_targets or not all(isinstance(each, dict) for each in given):
        form = (
            "a dict from label to weight"
            if n_targets == 1
            else f"a list of {n_targets} dicts, one for each target"
        )
        raise refusal("class_weight", class_weight, f'"balanced", {form}, or None')
    if not all(isinstance(weight, Real) for each in given for weight in each.values()):
        raise refusal("class_weight", class_weight, "a number for each class")
    labels = [target.task.classes] if n_targets == 1 else target.task.classes
    factors = [
        compute_class_weight(own, classes=each, y=each) for own, each in zip(given, labels, strict=True)
    ]
    if not all((np.isfinite(own) & (own >= 0)).all() for own in factors):
        raise refusal("class_weight", class_weight, "finite and not negative")
    return factors
