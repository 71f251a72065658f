"""Monotone constraints: the argument `monotonic_cst`, and the limits that it sets on a grown tree."""

from typing import Any

import numpy as np

from bagging._core import Task
from bagging._data import Columns, LevelOrder
from bagging._learners.tree.engine.grow.criteria.monotone import clip_means
from bagging._learners.tree.engine.layout import Tree
from bagging._learners.tree.view import TreeView
from bagging._util.arguments import refusal
from bagging._util.types import Ints
from bagging._util.words import column_label


def constrained_columns(constraints: Any) -> tuple[int, ...]:
    """List the columns that have a direction. `read_directions` checks the argument."""
    return () if constraints is None else tuple(np.flatnonzero(np.asarray(constraints, object) != 0).tolist())


def read_directions(constraints: Any, columns: Columns, task: Task) -> Ints | None:
    """1, -1 or 0 for each column of the matrix, or None if no column is constrained."""
    if constraints is None:
        return None
    directions, n_columns = np.asarray(constraints, object), len(columns.kinds)
    if directions.shape != (n_columns,) or not all(each in (-1, 0, 1) for each in directions):
        raise refusal(
            "monotonic_cst", constraints, f"a list of 1, -1 or 0 for each of X's {n_columns} columns"
        )
    if task.n_targets > 1 or task.n_outputs > 2:
        what = f"{task.n_targets} targets" if task.n_targets > 1 else f"{task.n_outputs} classes"
        raise ValueError(f"monotonic_cst needs one target or two classes, and y has {what}.")
    for column in np.flatnonzero(directions).tolist():
        name = column_label(columns.names, column)
        if isinstance(columns.layout.replacing.get(column), LevelOrder):
            continue
        if any(isinstance(level, str) for level in columns.levels[column]):
            raise ValueError(
                f"monotonic_cst constrains column {name}, whose levels are texts and have no order. "
                "Give it 0, or make it an ordered category."
            )
        if any(column in kind.sources for kind in columns.derived):
            raise ValueError(
                f"monotonic_cst constrains column {name}, which has more levels than max_categories and so "
                "loses their order. Pass it as a number."
            )
    return np.pad(directions.astype(np.int64), (0, columns.width - n_columns)) if directions.any() else None


def clip_to_limits(view: TreeView, directions: Ints) -> Tree:
    """The tree whose nodes predict their means only as far as the constraints allow."""
    means = view.value[:, -1].copy()
    clip_means(view.children_left, directions[np.maximum(view.feature, 0)], means)
    values = np.column_stack([1 - means, means]) if view.value.shape[1] == 2 else means[:, None]
    return view.with_values(values)
