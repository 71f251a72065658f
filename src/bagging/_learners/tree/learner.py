"""The trees behind the learner seam."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import clone
from sklearn.utils.class_weight import compute_class_weight

from bagging._core import Draw, Learner, Target
from bagging._data import Columns
from bagging._learners.tree.forest import Forest
from bagging._learners.tree.grower import Grower
from bagging._learners.tree.pruning import FOLDS, PruningGrower, is_pruned
from bagging._learners.tree.rules import count, read_rules, refusal
from bagging._learners.tree.sparse import SparseGrower
from bagging._util.types import Array, Floats, Table

_ROWS_PER_BATCH = 2**16
_CELLS_PER_BATCH = 2**21
_LIGHTEST = 1e-60  # relative to the heaviest row, so that products of weights stay in range


class TreeLearner(Learner):
    """Ranks the columns once, and grows a tree for each draw. A draw's counts may be any weights.

    With `like`, X is ignored: the columns and their ranks are that learner's.
    """

    def __init__(
        self, estimator: Any, X: Table, target: Target, weights: Floats | None, threads: int,
        like: "TreeLearner | None" = None,
    ) -> None:  # fmt: skip
        self.template, self.target = clone(estimator), target
        self.columns: Columns
        self.columns, self.data = (like.columns, like.data) if like else _read_columns(estimator, X)
        n_rows, n_columns = self.data.shape
        self.rules = read_rules(estimator, n_rows, n_columns)
        self.class_weight = _read_class_weight(getattr(estimator, "class_weight", None), target)
        self.batch_size = max(min(_ROWS_PER_BATCH // n_rows, _CELLS_PER_BATCH // (n_rows * n_columns)), 1)
        is_category = np.array(self.columns.kinds) == "category"
        ranks = like.grower.ranks if like and isinstance(like.grower, Grower) else None
        self.grower: Grower | SparseGrower = (
            SparseGrower(self.data, target, self.rules)
            if sparse.issparse(self.data)
            else Grower(self.data, is_category, target, self.rules, threads, ranks)
        )
        self._grow = self.grower.grow
        if is_pruned(estimator):
            chances: Any = np.ones(n_rows) if weights is None else weights
            [everyone] = self._weights([Draw(chances, None, 0)])
            pruner = PruningGrower(self.grower, estimator, self.data, target, everyone, self.batch_size)
            self._grow = pruner.grow
            self.sees_all_rows = estimator.prune == "learning_set"
            if estimator.prune == "cv":
                self.batch_size = max(self.batch_size // FOLDS, 1)

    def fit(self, draws: Sequence[Draw]) -> Forest:
        features = [draw.features for draw in draws]
        seeds = [draw.seed for draw in draws]
        pools = None if features[0] is None else np.array(features)
        trees = self._grow(self._weights(draws), pools, seeds)
        classes, n_outputs = self.target.classes, self.target.n_outputs
        return Forest(self.template, self.columns, classes, n_outputs, trees, features, seeds)

    def cancel(self) -> None:
        self.grower.cancel()

    def _weights(self, draws: Sequence[Draw]) -> Array:
        if self.class_weight is None and draws[0].counts.dtype.kind != "f":
            return np.array([draw.counts for draw in draws], np.int32)
        weights = np.array([draw.counts for draw in draws], np.float64)
        for own in weights:
            _rescale(own)
            if isinstance(self.class_weight, str):
                totals = np.bincount(self.target.values, own)[self.target.values]
                np.divide(own, totals, out=own, where=own > 0)
            elif self.class_weight is not None:
                own *= self.class_weight[self.target.values]
            if not own.any():
                raise ValueError(
                    "class_weight is zero for all the rows of a tree. Give more classes a weight."
                )
            _rescale(own)
        return weights


def _read_columns(estimator: Any, X: Table) -> tuple[Columns, Any]:
    least = count("min_category_size", estimator.min_category_size, 0)
    return Columns.learn(X, categorical=estimator.categorical_features, min_category_size=least)


def _rescale(weights: Floats) -> None:
    np.ldexp(weights, -np.frexp(weights.max())[1], out=weights)
    weights[(weights > 0) & (weights < _LIGHTEST)] = _LIGHTEST


def _read_class_weight(class_weight: Any, target: Target) -> Floats | str | None:
    """A weight for each class, or "balanced", which each draw works out for itself."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return class_weight
    if not isinstance(class_weight, dict):
        raise refusal("class_weight", class_weight, '"balanced", a dict from label to weight, or None')
    weights = compute_class_weight(class_weight, classes=target.classes, y=target.classes)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise refusal("class_weight", class_weight, "finite and not negative")
    return weights
