"""The nearest neighbour is stable, so bagging changes nothing."""

from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler

from bagging import BaggingClassifier
from bagging._paper.data import Splitter, splitter
from bagging._paper.study import Study, seed_from
from bagging._paper.trees import PAIR, percent_wrong, predictions
from bagging._util.types import Array, Floats


class NearestNeighbour(ClassifierMixin, BaseEstimator):
    """1-NN without scikit-learn's checks, which would take most of the time of the 50,000 fits."""

    def fit(self, X: Floats, y: Array) -> Self:
        self.X_, self.y_, self.classes_ = X, y, np.unique(y)
        return self

    def predict(self, X: Floats) -> Array:
        closeness = X @ self.X_.T
        closeness -= (self.X_**2).sum(axis=1) / 2
        return self.y_[closeness.argmax(axis=1)]


def neighbours(folder: Path | None) -> list[Study]:
    names = ("waveform", "breast_cancer", "ionosphere", "diabetes", "glass")
    draws = {name: splitter(name, folder) for name in names}
    return [
        Study(name, PAIR, 100, None if draw is None else partial(_trial, draw))
        for name, draw in draws.items()
    ]


def _trial(draw: Splitter, rng: Generator) -> list[float]:
    split = draw(rng)
    scaler = StandardScaler().fit(split.X)  # it leaves a constant column at zero
    split = split._replace(X=scaler.transform(split.X), X_test=scaler.transform(split.X_test))
    bag = BaggingClassifier(NearestNeighbour(), 100, voting="majority", n_jobs=1, random_state=seed_from(rng))
    return [percent_wrong(predictions(model, split), split.y_test) for model in (NearestNeighbour(), bag)]
