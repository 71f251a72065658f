"""Neighbours behind the learner seam. To fit a member is to note its draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._core import Task
from bagging._data import PreparedData, Scaling
from bagging._learners.base import Draw, features_of
from bagging._learners.neighbors.estimators import NeighborsClassifier, NeighborsRegressor
from bagging._learners.neighbors.members import Neighborhoods, check_arguments
from bagging._learners.numeric import NumericLearner, as_copies
from bagging._util.types import Array, Ints, Table

_COUNTS_PER_BATCH = 2**18
_ROWS_PER_NEIGHBOR = 4  # at least, in the command


class NeighborsLearner(NumericLearner):
    members = Neighborhoods
    gains_from_cluster = False

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        check_arguments(estimator)
        super().__init__(estimator, prepared, threads, Scaling(bool(estimator.scale)))
        self.batch_size = max(_COUNTS_PER_BATCH // len(self.inputs), 1)
        weights = prepared.weights
        self.kept: Ints | slice = slice(None) if weights is None or weights.all() else np.flatnonzero(weights)
        self.rows, self.truth = self.inputs[self.kept], prepared.target.values[self.kept].copy()

    @classmethod
    def for_command(cls, name: str, X: Table, task_type: type[Task], *, min_category_size: int | str) -> Any:
        k = min(max(len(X) // _ROWS_PER_NEIGHBOR, 1), NeighborsRegressor().n_neighbors)
        kind = task_type.choose(classification=NeighborsClassifier, regression=NeighborsRegressor)
        return kind(k, min_category_size=min_category_size)

    def fit(self, draws: Sequence[Draw]) -> Neighborhoods:
        shared = self.template, self.columns, self.task, self.numeric, features_of(draws)
        counts = np.array([self._capped(draw.counts[self.kept]) for draw in draws])
        return Neighborhoods(*shared, self.rows, self.truth, counts)

    def _capped(self, counts: Array) -> Array:
        """No row is more than all of the neighbours, so a count mostly fits a byte."""
        k = int(self.template.n_neighbors)
        if counts.dtype.kind == "f":  # the weights of a model outside a bag
            return np.minimum(as_copies(counts), k)
        return np.minimum(counts, k).astype(np.min_scalar_type(k))
