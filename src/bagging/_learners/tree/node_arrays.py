"""`tree_`: a fitted tree under scikit-learn's names."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from bagging._core import MultiClassification, Task
from bagging._learners.tree.view import TreeView
from bagging._util.arrays import read_only
from bagging._util.types import Bools, Floats, Ints, Table


@dataclass(frozen=True, eq=False, repr=False)
class NodeArrays:
    """Read-only arrays with an entry for each node. The root is node 0, and `apply` gives these numbers."""

    children_left: Ints  # -1 for a leaf
    children_right: Ints
    feature: Ints  # -2 for a leaf
    threshold: Floats  # a value up to it goes left; -2 for a leaf, and NaN for a subset of levels
    missing_go_to_left: Bools
    value: Floats  # (nodes, targets, classes) of shares, or (nodes, targets, 1)
    impurity: Floats
    n_node_samples: Ints
    weighted_n_node_samples: Floats
    n_classes: Ints  # of each target; 1 in a regression
    node_count: int
    n_leaves: int
    max_depth: int
    n_features: int
    n_outputs: int  # targets
    _view: TreeView
    _find_leaves: Callable[[Table], Ints]

    @classmethod
    def of(cls, view: TreeView, task: Task, n_columns: int, find_leaves: Callable[[Table], Ints]) -> Self:
        parts = task.squeezed(view.value) if isinstance(task, MultiClassification) else [view.value]
        parts = parts if task.classify else list(view.value.T[:, :, None])
        n_classes = np.array([part.shape[1] for part in parts])
        value = np.zeros((view.node_count, len(parts), n_classes.max()))
        for k, part in enumerate(parts):
            value[:, k, : n_classes[k]] = part
        threshold = np.where(view.by_subset, np.nan, view.threshold)
        arrays = (
            view.children_left.astype(np.int64), view.children_right.astype(np.int64),
            view.feature.astype(np.int64), threshold, view.missing_go_to_left, value, view.impurity,
            view.n_node_samples, view.weighted_n_node_samples, n_classes,
        )  # fmt: skip
        sizes = view.node_count, view.n_leaves, int(view.depth.max()), n_columns, task.n_targets
        return cls(*map(read_only, arrays), *sizes, view, find_leaves)  # type: ignore[call-arg, arg-type]

    @property
    def capacity(self) -> int:
        """The length of the arrays."""
        return self.node_count

    @property
    def max_n_classes(self) -> int:
        """The length of the last axis of `value`."""
        return int(self.n_classes.max())

    def apply(self, X: Table) -> Ints:
        """Find each row's leaf. X is a table as the tree's `predict` takes it."""
        return self._find_leaves(X)

    def decision_path(self, X: Table) -> Any:
        """Make a sparse (rows, nodes) matrix, with a 1 for each node that the row passes."""
        return self._view.paths(self.apply(X))

    def predict(self, X: Table) -> Floats:
        """Give the `value` of each row's leaf, without the axis of targets if there is only one."""
        values = self.value[self.apply(X)]
        return values[:, 0] if self.n_outputs == 1 else values

    def compute_node_depths(self) -> Ints:
        """Give each node's depth. The root has 1."""
        return self._view.depth + 1

    def compute_feature_importances(self, normalize: bool = True) -> Floats:
        """Give each column's fall in impurity, or with `normalize` its share of the whole fall."""
        shares = self._view.importances(self.n_features)
        return shares if normalize else shares * self._view.impurity_decrease.sum()

    def __repr__(self) -> str:
        names = [field.name for field in fields(self) if not field.name.startswith("_")]
        return f"<{self.node_count} nodes: {', '.join(names)}>"
