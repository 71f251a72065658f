"""scikit-learn's scorers, applied to outputs that are already there."""

import re
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from bagging._core import Target, Task
from bagging._ensemble import Bag
from bagging._util.types import Array, Floats, Ints
from bagging._util.words import listing, quoted


class _Numbers(RegressorMixin, BaseEstimator):
    """A scorer asks an estimator to predict. These two take their outputs as X."""

    def predict(self, outputs: Floats) -> Floats:
        return outputs


class _Votes(ClassifierMixin, BaseEstimator):
    """With the position of a `positive` class, the labels are 1 for it and 0 for all others."""

    def __init__(self, classes: Array, positive: int | None) -> None:
        self.classes, self.positive = classes, positive
        self.classes_ = classes if positive is None else np.arange(2)

    def labels(self, positions: Ints) -> Array:
        return self.classes[positions] if self.positive is None else (positions == self.positive).astype(int)

    def predict(self, outputs: Floats) -> Array:
        return self.labels(outputs.argmax(axis=1))

    def predict_proba(self, outputs: Floats) -> Floats:
        if self.positive is None:
            return outputs
        return np.column_stack([1 - outputs[:, self.positive], outputs[:, self.positive]])


def score_out_of_bag(bag: Bag, target: Target, scoring: Any, pos_label: Any = None) -> float:
    """On the rows that have weight and were out-of-bag."""
    scorer, weights = get_scorer(scoring), bag.plan.row_weights()
    rows = np.flatnonzero((bag.out_of_bag().count > 0) & (weights > 0))
    positive = None if pos_label is None else class_position(pos_label, bag.task)
    if not bag.task.classify:
        relay, truth = _Numbers(), target.original[rows]
    else:
        relay = _Votes(bag.task.classes, positive)
        truth = relay.labels(target.values[rows])
    weighted = {"sample_weight": weights[rows]} if np.ptp(weights[rows]) else {}
    try:
        return float(scorer(relay, bag.task.squeezed(bag.oob_outputs[rows]), truth, **weighted))
    except (TypeError, ValueError) as error:
        if weighted and isinstance(error, TypeError):
            error.add_note(
                f"The bag was fitted with sample_weight, so the scorer {scoring!r} must take it too."
            )
        elif bag.task.classify and positive is None and re.search("pos_label|multi.?class", str(error)):
            last = bag.task.classes.tolist()[-1]
            error.add_note(f"To score one class, name it: score({scoring!r}, pos_label={last!r}).")
        raise


def class_position(label: Any, task: Task) -> int:
    if not task.classify:
        raise ValueError("pos_label names a class, and this bag is a regression.")
    if label not in (labels := task.classes.tolist()):
        raise ValueError(f"pos_label is {quoted(label)}, which is not among the classes {listing(labels)}.")
    return labels.index(label)
