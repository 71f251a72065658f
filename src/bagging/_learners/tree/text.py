"""A tree as indented text."""

from collections.abc import Iterator

import numpy as np

from bagging._core import MultiClassification, Task
from bagging._data import Columns, Input
from bagging._learners.tree.view import TreeView
from bagging._util.types import Floats


def export_text(lines: Iterator[tuple[int, str, str]]) -> str:
    return "".join(
        f"{'|   ' * depth}{condition}{answer and ': '}{answer}\n" for depth, condition, answer in lines
    )


def outline(tree: TreeView, columns: Columns, task: Task, share: str = "") -> Iterator[tuple[int, str, str]]:
    """Each branch's depth and condition, and what it predicts if it ends in a leaf.

    `share` says what the share beside a class is, if it is no probability.
    """
    stack = [(0, -1, "")]
    while stack:
        node, depth, condition = stack.pop()
        if not tree.is_split[node]:
            yield (
                max(depth, 0),
                condition or "always",
                prediction(tree.leaf_outputs(np.array([node]))[0], task, share),
            )
            continue
        if condition:
            yield depth, condition, ""
        left, right = conditions(tree, columns, node)
        stack += [(tree.children_right[node], depth + 1, right), (tree.children_left[node], depth + 1, left)]


def prediction(outputs: Floats, task: Task, share: str = "") -> str:
    if isinstance(task, MultiClassification):
        return ", ".join(map(prediction, task.squeezed(outputs), task.parts))
    if task.classify:
        return f"{task.classes[outputs.argmax()]} ({share}{outputs.max():.0%})"
    return ", ".join(f"{value:.6g}" for value in outputs)


def conditions(tree: TreeView, columns: Columns, node: int, digits: int = 12) -> tuple[str, str]:
    """Those of a split's left and right child."""
    column, value, missing_right = tree.feature[node], tree.threshold[node], not tree.missing_go_to_left[node]
    name, kind = _described(columns, column)
    if kind == "category" and not np.isinf(value):
        levels = ", ".join(str(columns.levels[column][k]) for k in _subset(tree, columns, node))
        other, missing = f"{name} in {{{levels}}}", f"{name} not in {{{levels}}}"
    elif np.isinf(value):
        other, missing = f"{name} is not missing", f"{name} is missing"
    else:
        shown = _date(value) if kind == "date" else f"{value:.{digits}g}"
        other, missing = f"{name} > {shown}", f"{name} <= {shown}"
        if missing_right:
            other, missing = missing, other
        missing += " or missing"
    return (other, missing) if missing_right else (missing, other)


def _described(columns: Columns, column: int) -> tuple[str, str]:
    """Give the name and the kind of a column of the matrix. One that stands for levels is shown as those."""
    kind = columns.kinds[column] if column < len(columns.kinds) else "number"
    for derived, places in columns.layout.places.items():
        if column in places and (kind != "category" or derived.reads_text):
            return columns.names_of(derived)[places.index(column)], "date" if kind == "date" else "number"
    return columns.names[column] if columns.names else f"x[{column}]", kind


def _subset(tree: TreeView, columns: Columns, node: int) -> list[int]:
    """The levels that go the other way than missing values, be the split on a subset or on their numbers."""
    if tree.by_subset[node]:
        return tree.subset(node)
    column = int(tree.feature[node])
    levels = columns.levels[column]
    numbers = np.arange(float(len(levels)))
    if derived := columns.layout.replacing.get(column):
        numbers = derived.transform(Input(column, "category", levels, numbers))[:, 0]
    go_left = numbers <= tree.threshold[node]
    return np.flatnonzero(go_left != tree.missing_go_to_left[node]).tolist()


def _date(seconds: float) -> str:
    return str(np.datetime_as_string(np.datetime64(round(seconds * 1e6), "us"), unit="auto")).replace(
        "T", " "
    )
