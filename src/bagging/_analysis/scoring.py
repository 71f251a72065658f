"""scikit-learn's scorers, applied to outputs that are already there."""

import math
import re
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, roc_auc_score

from bagging._core import Survival, Target, class_position
from bagging._util.types import Array, Floats, Ints


class _Numbers(RegressorMixin, BaseEstimator):
    """A scorer asks an estimator to predict. These two take their outputs as X."""

    def predict(self, outputs: Floats) -> Floats:
        return outputs


class _Votes(ClassifierMixin, BaseEstimator):
    """With the position of a `positive` class, the labels are 1 for it and 0 for all others."""

    def __init__(self, classes: Array, positive: int | None, chosen: Ints | None) -> None:
        self.classes, self.positive = classes, positive
        self.chosen = chosen
        self.classes_ = classes if positive is None else np.arange(2)

    def labels(self, positions: Ints) -> Array:
        return self.classes[positions] if self.positive is None else (positions == self.positive).astype(int)

    def predict(self, outputs: Floats) -> Array:
        return self.labels(outputs.argmax(axis=1) if self.chosen is None else self.chosen)

    def predict_proba(self, outputs: Floats) -> Floats:
        if self.positive is None:
            return outputs
        return np.column_stack([1 - outputs[:, self.positive], outputs[:, self.positive]])


def score_outputs(
    outputs: Floats,
    target: Target,
    weights: Floats,
    scoring: Any,
    pos_label: Any = None,
    chosen: Ints | None = None,
) -> float:
    """`chosen` has the position of each row's predicted class, which by default is the likeliest."""
    task = target.task
    task.refuse_several_labels("A scorer")
    positive = None if pos_label is None else class_position(pos_label, task)
    if isinstance(task, Survival) and isinstance(scoring, str):
        if scoring != "concordance":
            raise ValueError(f"{scoring!r} takes no censored times. Pass scoring='concordance'.")
        return target.summary(outputs, weights).score()
    scorer = get_scorer(scoring)
    if task.classify:
        relay = _Votes(task.classes, positive, chosen)
        truth = relay.labels(target.values)
    else:
        relay, truth = _Numbers(), target.original
    weighted = {"sample_weight": weights} if np.ptp(weights) else {}
    try:
        return float(scorer(relay, task.squeezed(outputs), truth, **weighted))
    except (TypeError, ValueError) as error:
        if weighted and isinstance(error, TypeError):
            error.add_note(
                f"The bag was fitted with sample_weight, so the scorer {scoring!r} must take it too."
            )
        elif task.classify and positive is None and re.search("pos_label|multi.?class", str(error)):
            error.add_note(f"To score one class, name it, as in pos_label={task.classes.tolist()[-1]!r}.")
        raise


def roc_auc(outputs: Floats, target: Target, weights: Floats, position: int) -> float:
    """For one class against the others. It is NaN if the rows have only one of the two."""
    is_positive = target.values == position
    if len(np.unique(is_positive[weights > 0])) < 2:
        return math.nan
    return float(roc_auc_score(is_positive, outputs[:, position], sample_weight=weights))
