"""scikit-learn's scorers, applied to outputs that are already there."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from bagging._ensemble._bag import Bag
from bagging._target import Target
from bagging._types import Array, Floats


class _Numbers(RegressorMixin, BaseEstimator):
    """A scorer asks an estimator to predict. These two take their outputs as X."""

    def predict(self, outputs: Floats) -> Floats:
        return outputs


class _Votes(ClassifierMixin, BaseEstimator):
    classes_: Array

    def predict(self, outputs: Floats) -> Array:
        return self.classes_[outputs.argmax(axis=1)]

    def predict_proba(self, outputs: Floats) -> Floats:
        return outputs


def score_out_of_bag(bag: Bag, target: Target, scoring: Any) -> float:
    """On the rows that have weight and were out-of-bag."""
    scorer, weights = get_scorer(scoring), bag.plan.weights
    rows = np.flatnonzero((bag.out_of_bag().count > 0) & (bag.plan.row_weights() > 0))
    relay: Any = _Numbers()
    if bag.classes is not None:
        relay = _Votes()
        relay.classes_ = bag.classes
    arguments = relay, bag.squeezed(bag.oob_outputs[rows]), target.original[rows]
    if weights is None or np.ptp(weights[rows]) == 0:
        return float(scorer(*arguments))
    try:
        return float(scorer(*arguments, sample_weight=weights[rows]))
    except TypeError as error:
        error.add_note(f"The bag was fitted with sample_weight, so the scorer {scoring!r} must take it too.")
        raise
