"""`score` for classifiers. scikit-learn's refuses several targets of more than two classes."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import unique_labels

from bagging._util.types import Table


class AccuracyMixin(ClassifierMixin):
    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. With several targets, a row counts as right only if all of them are."""
        predicted = self.predict(X)
        if predicted.ndim == 1 or sparse.issparse(y):
            return accuracy_score(y, predicted, sample_weight=sample_weight)
        truth = np.asarray(y)
        if truth.shape != predicted.shape:
            n_rows, n_targets = predicted.shape
            raise ValueError(f"y has shape {truth.shape}, but needs {n_rows} rows of {n_targets} targets.")
        for own, other in zip(truth.T, predicted.T, strict=True):
            unique_labels(own.tolist(), other.tolist())  # refuses text against numbers, and gaps
        return float(np.average((truth == predicted).all(axis=1), weights=sample_weight))
