"""The two cases that scikit-learn's tree grows for us: sparse matrices, and the absolute error."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from bagging._core import MultiClassification, Target, Task
from bagging._data import Encoded
from bagging._learners.tree.engine.layout import Statistics, Tree, set_leaves
from bagging._learners.tree.narrowing import Narrowed
from bagging._learners.tree.rules import Rules
from bagging._learners.tree.view import TreeView, has_labels, pack_splits
from bagging._util.types import Floats, Ints


class SklearnGrower:
    """As `Grower`."""

    def __init__(self, encoded: Encoded, target: Target, rules: Rules, directions: Ints | None) -> None:
        self.columns = encoded.columns
        self.narrowed = Narrowed(encoded.matrix)
        self.X = self.narrowed.table
        self.target, self.rules, self.directions = target, rules, directions
        if sparse.issparse(self.X):
            if np.isnan(self.X.data).any():
                raise ValueError("Input X contains NaN, which a sparse matrix may not. Pass a dense table.")
            if max(self.X.nnz, *self.X.shape) < 2**31:
                self.X.indices, self.X.indptr = (
                    self.X.indices.astype(np.int32),
                    self.X.indptr.astype(np.int32),
                )
            self.X.sort_indices()

    def grow(self, weights: Floats, features: Ints | None, seeds: Sequence[int]) -> list[Tree]:
        pools = [None] * len(seeds) if features is None else map(np.unique, features)
        return [self._grow(*draw) for draw in zip(weights, pools, seeds, strict=True)]

    def cancel(self) -> None:
        """scikit-learn's tree cannot be stopped."""

    def _grow(self, weights: Floats, features: Ints | None, seed: int) -> Tree:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        rules, task, (X, numbers) = self.rules, self.target.task, self._levels_as_numbers(weights)
        X, pool = (X, np.arange(X.shape[1])) if features is None else (X[:, features], features)
        model = task.choose(classification=DecisionTreeClassifier, regression=DecisionTreeRegressor)(
            criterion=rules.criterion,
            splitter=rules.splitter,
            max_depth=rules.max_depth,
            min_samples_split=rules.min_split,
            min_samples_leaf=rules.min_leaf,
            min_weight_fraction_leaf=rules.min_share,
            min_impurity_decrease=rules.min_decrease,
            max_leaf_nodes=rules.max_leaves or None,
            max_features=min(rules.max_features, X.shape[1]),
            monotonic_cst=None if self.directions is None else self.directions[pool],
            random_state=seed,
        )
        tree = _convert(model.fit(X, self.target.values, sample_weight=weights), pool, task, X, self.narrowed)
        return TreeView(tree, has_labels(task)).with_subsets(numbers) if numbers else tree

    def _levels_as_numbers(self, weights: Floats) -> tuple[Any, dict[int, Floats]]:
        """The table with each level as the rank of its mean first target in the draw, and those ranks.

        A level that was not drawn counts as missing. Those of a constrained column keep their order.
        """
        X, numbers = self.X.copy() if self.columns.is_category.any() else self.X, {}
        for column in np.flatnonzero(self.columns.is_category).tolist():
            rows, n_levels = np.flatnonzero(~np.isnan(X[:, column])), len(self.columns.levels[column])
            levels, order = X[rows, column].astype(np.intp), np.arange(n_levels)
            sizes = np.bincount(levels, weights[rows], n_levels)
            if self.directions is None or not self.directions[column]:
                sums = np.bincount(levels, weights[rows] * self.target.values[rows, 0], n_levels)
                order = np.argsort(sums / np.where(sizes > 0, sizes, 1), stable=True)
            X[rows, column] = order.argsort()[levels]
            numbers[column] = np.where(sizes > 0, order.argsort(), np.nan)
        return X, numbers


def _convert(model: Any, features: Ints, task: Task, X: Any, narrowed: Narrowed) -> Tree:
    """scikit-learn's nodes in our order, in which a split's children are neighbours."""
    grown = model.tree_
    parents = np.flatnonzero(grown.children_left > 0)
    children = np.column_stack([grown.children_left[parents], grown.children_right[parents]])
    order = np.append(0, children)  # of scikit-learn's nodes
    splits, is_split = order.argsort()[parents], grown.children_left[order] > 0
    weights = grown.weighted_n_node_samples
    missing_right = weights[children[:, 1]] > weights[children[:, 0]]
    if not sparse.issparse(X):
        has_missing = np.isnan(X).any(axis=0)[grown.feature[parents]]
        missing_right = np.where(has_missing, grown.missing_go_to_left[parents] == 0, missing_right)
    left = 1 + 2 * np.arange(len(parents))
    columns = features[grown.feature[parents]]
    thresholds = narrowed.widened(columns, grown.threshold[parents])
    nodes = pack_splits(len(order), splits, left, columns, False, missing_right, thresholds)

    values, leaves, impurity = _values(model, task)[order], order[~is_split], np.maximum(grown.impurity, 0)
    table = set_leaves(nodes, np.flatnonzero(~is_split), values[~is_split], has_labels=has_labels(task))
    rows = grown.n_node_samples[leaves].astype(np.int32)
    own_impurity = impurity[leaves] if task.has_residuals else None
    statistics = Statistics(model.criterion, rows, weights[leaves], own_impurity)
    if model.criterion == "absolute_error" or model.monotonic_cst is not None:
        statistics = statistics._replace(impurity=impurity[order], split_values=values[is_split])
    return Tree(nodes, table, np.zeros(0, np.int64), statistics)


def _values(model: Any, task: Task) -> Floats:
    """(nodes, outputs). scikit-learn knows only the classes that y holds."""
    value = model.tree_.value
    if task.has_residuals:
        return value[:, :, 0]
    outputs = np.zeros((len(value), task.n_outputs))
    is_multi = isinstance(task, MultiClassification)
    parts = (
        zip(task.squeezed(outputs), model.classes_, strict=True) if is_multi else [(outputs, model.classes_)]
    )
    for k, (own, classes) in enumerate(parts):
        own[:, classes] = value[:, k, : len(classes)]
    return outputs
