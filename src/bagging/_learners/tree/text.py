"""A tree as indented text."""

from collections.abc import Iterator

import numpy as np

from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, subset_levels
from bagging._learners.tree.forest import Forest, leaf_outputs


def export_text(forest: Forest) -> str:
    """The forest's first tree."""
    return "".join(
        f"{'|   ' * depth}{condition}{answer and ': '}{answer}\n"
        for depth, condition, answer in outline(forest)
    )


def outline(forest: Forest) -> Iterator[tuple[int, str, str]]:
    """Each branch's depth and condition, and what it predicts if it ends in a leaf."""
    children = forest.trees[0].nodes["child"].tolist()
    stack = [(0, -1, "")]
    while stack:
        node, depth, condition = stack.pop()
        if children[node] <= 0:
            yield max(depth, 0), condition or "always", _prediction(forest, node)
            continue
        if condition:
            yield depth, condition, ""
        left, right = _conditions(forest, node)
        stack += [(children[node] + 1, depth + 1, right), (children[node], depth + 1, left)]


def _prediction(forest: Forest, node: int) -> str:
    outputs = leaf_outputs(forest.trees[0], np.array([node]), classify=forest.classes is not None)[0]
    if forest.classes is None:
        return ", ".join(f"{value:.6g}" for value in outputs)
    return f"{forest.classes[outputs.argmax()]} ({outputs.max():.0%})"


def _conditions(forest: Forest, node: int) -> tuple[str, str]:
    tree, columns = forest.trees[0], forest.columns
    value, _, test = tree.nodes[node].item()
    column = test >> FLAG_BITS
    name = columns.names[column] if columns.names else f"x[{column}]"
    if test & CATEGORY:
        levels = ", ".join(str(columns.levels[column][k]) for k in subset_levels(tree.subsets, int(value)))
        other, missing = f"{name} in {{{levels}}}", f"{name} not in {{{levels}}}"
    elif np.isinf(value):
        other, missing = f"{name} is not missing", f"{name} is missing"
    else:
        shown = _date(value) if columns.kinds[column] == "date" else f"{value:.12g}"
        other, missing = f"{name} > {shown}", f"{name} <= {shown}"
        if test & MISSING_RIGHT:
            other, missing = missing, other
        missing += " or missing"
    return (other, missing) if test & MISSING_RIGHT else (missing, other)


def _date(seconds: float) -> str:
    return str(np.datetime_as_string(np.datetime64(round(seconds * 1e6), "us"), unit="auto")).replace(
        "T", " "
    )
