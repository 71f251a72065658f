"""The top of a tree as a Matplotlib picture."""

import textwrap
from typing import Any

import numpy as np

from bagging._core import Task
from bagging._data import Columns
from bagging._learners.tree.text import conditions, prediction
from bagging._learners.tree.view import TreeView
from bagging._util.words import counted

_INCHES = 1.45, 1.15  # for each box, across and down
_MAX_WIDTH = 60  # inches
_POINTS = 8.5
_CHARACTERS, _LINES = 20, 3


def plot_tree(tree: TreeView, columns: Columns, task: Task, ax: Any, max_depth: int) -> Any:
    """Each box has a node's test, its prediction and its rows. Rows that pass the test go left."""
    from matplotlib import pyplot

    across, colours = _places(tree, max_depth), _colours(tree)
    width, height = max(across.values()) + 1, min(max_depth, tree.depth.max()) + 1
    if ax is None:
        size = np.clip(width * _INCHES[0], 3, _MAX_WIDTH), min(height * _INCHES[1], _MAX_WIDTH)
        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    ax.set_axis_off()
    room = ax.get_position().size * ax.figure.bbox.size / ax.figure.dpi / (width, height) / _INCHES
    style = {
        "ha": "center",
        "va": "center",
        "fontsize": _POINTS * min(1, room.min() / 0.77),
        "parse_math": False,
    }
    for node, x in across.items():
        y, n_rows = tree.depth[node], tree.n_node_samples[node]
        lines = [*_wrap(prediction(tree.value[node], task)), counted(n_rows, "row")]
        if tree.is_split[node] and y < max_depth:
            lines = [*_wrap(conditions(tree, columns, node, digits=6)[0]), *lines]
            for child, answer in ((tree.children_left[node], "yes"), (tree.children_right[node], "no")):
                ax.plot([x, across[child]], [y, y + 1], color="0.6", linewidth=1)
                if node == 0:
                    ax.text((x + across[child]) / 2, 0.5, answer, backgroundcolor="white", **style)
        elif tree.is_split[node]:
            lines.append("(splits further)")
        box = {"boxstyle": "round,pad=0.4", "facecolor": colours[node], "edgecolor": "0.5"}
        ax.text(x, y, "\n".join(lines), bbox=box, **style)
    return ax


def _places(tree: TreeView, max_depth: int) -> dict[int, float]:
    """The shown nodes' places from left to right. The lowest are 1 apart, and a parent is midway."""
    places: dict[int, float] = {}
    splits, stack = [], [0]
    while stack:
        if tree.is_split[node := stack.pop()] and tree.depth[node] < max_depth:
            splits.append(node)
            stack += [tree.children_right[node], tree.children_left[node]]
        else:
            places[node] = len(places)
    for node in reversed(splits):
        places[node] = (places[tree.children_left[node]] + places[tree.children_right[node]]) / 2
    return places


def _colours(tree: TreeView) -> Any:
    """A hue for each class, stronger the surer a node is; or one hue, stronger the more it predicts."""
    from matplotlib import colormaps

    hues, values = np.array([colormaps["tab10"](k)[:3] for k in range(10)]), tree.value
    if tree.has_labels:
        hue, strength = hues[values.argmax(axis=1) % len(hues)], values.max(axis=1) ** 2
    else:
        hue, strength = hues[0], (values[:, 0] - values[:, 0].min()) / (np.ptp(values[:, 0]) or 1)
    return 1 - (1 - hue) * 0.55 * np.clip(strength, 0, 1)[:, None]


def _wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _CHARACTERS, max_lines=_LINES, placeholder=" ...")
