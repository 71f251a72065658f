"""`tree_`: a fitted tree under scikit-learn's names."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bagging._core import MultiClassification, Task
from bagging._learners.tree.engine.grow.ranks import read_only
from bagging._learners.tree.view import TreeView
from bagging._util.types import Bools, Floats, Ints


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

    @classmethod
    def of(cls, view: TreeView, task: Task, n_columns: int) -> Self:
        parts = task.squeezed(view.value) if isinstance(task, MultiClassification) else [view.value]
        parts = list(view.value.T[:, :, None]) if task.has_residuals else parts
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
        return cls(*map(read_only, arrays), *sizes)  # type: ignore[call-arg, arg-type]

    def __repr__(self) -> str:
        return f"<{self.node_count} nodes: {', '.join(field.name for field in fields(self))}>"
