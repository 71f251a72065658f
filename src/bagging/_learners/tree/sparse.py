"""Sparse matrices: scikit-learn's tree grows on them, and prediction makes a few rows dense at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bagging._core import Target
from bagging._learners.tree.engine.layout import NODE, Tree, set_leaves
from bagging._learners.tree.rules import Rules
from bagging._learners.tree.view import pack_tests
from bagging._util.types import Floats, Ints

_DENSE_CELLS = 2**21


class SparseGrower:
    """As `Grower`. The values are compared as float32."""

    def __init__(self, X: Any, target: Target, rules: Rules) -> None:
        self.X, self.target, self.rules = X.astype(np.float32).tocsc(), target, rules
        if np.isnan(self.X.data).any():
            raise ValueError("Input X contains NaN, which a sparse matrix may not. Pass a dense table.")
        if max(self.X.nnz, *X.shape) < 2**31:
            self.X.indices, self.X.indptr = self.X.indices.astype(np.int32), self.X.indptr.astype(np.int32)
        self.X.sort_indices()

    def grow(self, weights: Floats, features: Ints | None, seeds: Sequence[int]) -> list[Tree]:
        pools = [None] * len(seeds) if features is None else map(np.unique, features)
        return [self._grow(*draw) for draw in zip(weights, pools, seeds, strict=True)]

    def cancel(self) -> None:
        """scikit-learn's tree cannot be stopped."""

    def _grow(self, weights: Floats, features: Ints | None, seed: int) -> Tree:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        rules, classify = self.rules, self.target.task.classify
        X = self.X if features is None else self.X[:, features]
        model = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(
            criterion="entropy" if rules.entropy else "gini" if classify else "squared_error",
            max_depth=rules.max_depth,
            min_samples_split=rules.min_split,
            min_samples_leaf=rules.min_leaf,
            min_weight_fraction_leaf=rules.min_share,
            max_leaf_nodes=rules.max_leaves or None,
            max_features=min(rules.max_features, X.shape[1]),
            random_state=seed,
        )
        grown = model.fit(X, self.target.values, sample_weight=weights).tree_
        return _convert(grown, np.arange(X.shape[1]) if features is None else features, classify)


def _convert(grown: Any, features: Ints, classify: bool) -> Tree:
    splits, leaves = np.flatnonzero(grown.children_left > 0), np.flatnonzero(grown.children_left < 0)
    left, right = grown.children_left[splits], grown.children_right[splits]
    place = np.zeros(grown.node_count, np.intp)
    place[left] = 1 + 2 * np.arange(len(splits))
    place[right] = place[left] + 1
    nodes = np.zeros(grown.node_count, NODE)
    is_right_heavier = grown.weighted_n_node_samples[right] > grown.weighted_n_node_samples[left]
    nodes["value"][place[splits]], nodes["child"][place[splits]] = grown.threshold[splits], place[left]
    nodes["test"][place[splits]] = pack_tests(features[grown.feature[splits]], False, is_right_heavier)

    outputs = grown.value[leaves].reshape(len(leaves), -1)
    return Tree(nodes, set_leaves(nodes, place[leaves], outputs, classify=classify), np.zeros(0, np.int64))


def dense_blocks(data: Any) -> Iterator[tuple[slice, Floats]]:
    """Runs of rows as dense matrices, each valid until the next. The work grows with the non-zeros only."""
    n_rows, n_columns = data.shape
    step = min(max(_DENSE_CELLS // n_columns, 1), max(n_rows, 1))
    block = np.zeros((step, n_columns))
    for start in range(0, n_rows, step):
        edges = data.indptr[start : start + step + 1]
        cells = np.repeat(np.arange(len(edges) - 1), np.diff(edges)), data.indices[edges[0] : edges[-1]]
        block[cells] = data.data[edges[0] : edges[-1]]
        yield slice(start, start + step), block[: len(edges) - 1]
        block[cells] = 0
