"""Trees as the attributes of ONNX's `TreeEnsemble` operator.

Its leaves add to one output each. So a tree becomes several layers: layer k holds the k-th non-zero output
of each leaf, and only the splits that lead to such a leaf.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bagging._data import Columns, add_matrix
from bagging._learners.tree.view import TreeView
from bagging._util.graph import ML_DOMAIN, Graph
from bagging._util.types import Array, Bools, Floats, Ints

_AT_MOST, _IS_MEMBER = 0, 6  # the operator's modes
# Before 1.24, ONNX Runtime takes a root for a leaf if its children, a leaf and a split, have one number.
_UNUSED_LEAVES = 2
_BYTES_PER_SPLIT = 44  # at most, with its leaf


class Layer(NamedTuple):
    """One tree of the operator. The names are those of its attributes, and the numbers start at 0."""

    nodes_featureids: Ints
    nodes_modes: Array
    nodes_splits: Floats
    nodes_missing_value_tracks_true: Bools
    nodes_truenodeids: Ints
    nodes_trueleafs: Bools
    nodes_falsenodeids: Ints
    nodes_falseleafs: Bools
    leaf_targetids: Ints
    leaf_weights: Floats
    membership_values: Floats


def add_trees(
    graph: Graph, trees: Iterable[TreeView], columns: Columns, n_outputs: int, weights: Floats, *, hard: bool
) -> str:
    """The trees' weighted mean."""
    table, places = _number_levels(graph, columns)
    parts, size = [], 0
    for layer in _layers(trees, weights, places, hard=hard):
        parts.append(layer)
        size += _BYTES_PER_SPLIT * len(layer.nodes_modes) + layer.membership_values.nbytes
        graph.check_room(size)
    attributes = {name: graph.attribute(array) for name, array in _join(parts).items()}
    total = graph.add("TreeEnsemble", table, domain=ML_DOMAIN, n_targets=n_outputs, **attributes)
    return graph.add("Div", total, np.cumsum(weights)[-1:])


def _number_levels(graph: Graph, columns: Columns) -> tuple[str, Ints]:
    """The matrix, then each category twice, with levels from 1 and 0 for missing. Also each column's place.

    Runtimes test only small whole numbers for membership, and some mistake 0 for the end of a subset.
    """
    matrix = add_matrix(graph, columns)
    places = np.arange(columns.width)
    categories = np.flatnonzero(columns.is_category)
    if not len(categories):
        return matrix, places
    places[categories] = columns.width + 2 * np.arange(len(categories))
    positions = graph.add("Gather", matrix, categories.repeat(2), axis=1)
    from_one = graph.add("Add", positions, np.array(1.0))
    numbers = graph.add("Where", graph.add("IsNaN", positions), np.array(0.0), from_one)
    return graph.add("Concat", matrix, numbers, axis=1), places


def _layers(trees: Iterable[TreeView], weights: Floats, places: Ints, *, hard: bool) -> Iterator[Layer]:
    """Their sum is that of the trees' weighted outputs.

    Column j of the table is column `places[j]` of the operator's input. A category has its levels numbered
    from 1, and a copy in the next column.
    """
    for tree, weight in zip(trees, weights, strict=True):
        leaves, sides, parents = np.flatnonzero(~tree.is_split), _sides(tree), tree.parent
        # Subsets at odd depths read the copy. ONNX Runtime fuses a parent's and a child's subset of one
        # column if their leaves have equal weights, even when these go to different outputs.
        columns = places[np.maximum(tree.feature, 0)] + (tree.by_subset & (tree.depth % 2 == 1))
        outputs = weight * tree.leaf_outputs(leaves, hard=hard)
        rows, targets = np.nonzero(outputs)
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        for rank in range(ranks.max(initial=0) + 1):
            own = rows[ranks == rank], targets[ranks == rank]
            target, value = np.zeros(tree.node_count, np.int64), np.zeros(tree.node_count)
            target[leaves[own[0]]], value[leaves[own[0]]] = own[1], outputs[own]
            yield _layer(tree, _splits_above(leaves[own[0]], parents, sides), sides, columns, target, value)


def _join(parts: Sequence[Layer]) -> dict[str, Array]:
    """The operator's attributes, with the nodes and the leaves numbered through."""
    arrays = dict(zip(Layer._fields, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    sizes = np.array([[len(part.nodes_modes), len(part.leaf_weights)] for part in parts])
    starts = np.cumsum(sizes, axis=0) - sizes
    first_node, first_leaf = np.repeat(starts, sizes[:, 0], axis=0).T
    first_leaf += _UNUSED_LEAVES
    for name in ("leaf_targetids", "leaf_weights"):
        arrays[name] = np.pad(arrays[name], (_UNUSED_LEAVES, 0))
    for side in ("true", "false"):
        arrays[f"nodes_{side}nodeids"] += np.where(arrays[f"nodes_{side}leafs"], first_leaf, first_node)
    return {name: array for name, array in arrays.items() if len(array)} | {"tree_roots": starts[:, 0]}


def _sides(tree: TreeView) -> Ints:
    """(2, nodes): the child if the test is true, which is the left one or that of the subset; and the other.

    A leaf leads to itself, so that a tree of one leaf has the split that the operator needs.
    """
    left, right, swap = tree.children_left, tree.children_right, tree.by_subset & tree.missing_go_to_left
    return np.where(tree.is_split, np.where(swap, [right, left], [left, right]), np.arange(tree.node_count))


def _splits_above(nodes: Ints, parents: Ints, sides: Ints) -> Ints:
    """The root and the other ancestors of these nodes, depth first, as some runtimes read subsets."""
    is_above = np.zeros(len(parents), bool)
    while len(nodes := parents[nodes][~is_above[parents[nodes]]]):
        is_above[nodes] = True
    trues, falses = (sides * is_above[sides]).tolist()  # 0 where the walk ends
    order, waiting = [0], [falses[0], trues[0]]
    while waiting:
        if node := waiting.pop():
            order.append(node)
            waiting += falses[node], trues[node]
    return np.array(order)


def _layer(tree: TreeView, splits: Ints, sides: Ints, columns: Ints, target: Ints, value: Floats) -> Layer:
    """Every child of `splits` that is not among them becomes a leaf, with its `target` and `value`."""
    numbers = np.zeros(tree.node_count, np.int64)
    numbers[splits] = np.arange(len(splits))
    ids = numbers[sides[:, splits]]
    is_leaf = ids == 0
    leaves = sides[:, splits][is_leaf]
    ids[is_leaf] = np.arange(len(leaves))
    by_subset = tree.by_subset[splits]
    subsets = map(tree.subset, splits[by_subset])
    return Layer(
        nodes_featureids=columns[splits],
        nodes_modes=np.where(by_subset, _IS_MEMBER, _AT_MOST).astype(np.uint8),
        nodes_splits=np.where(by_subset, 0, tree.threshold[splits]),
        nodes_missing_value_tracks_true=tree.missing_go_to_left[splits] & ~by_subset,
        nodes_truenodeids=ids[0],
        nodes_trueleafs=is_leaf[0],
        nodes_falsenodeids=ids[1],
        nodes_falseleafs=is_leaf[1],
        leaf_targetids=target[leaves],
        leaf_weights=value[leaves],
        membership_values=1.0 + np.array([level for levels in subsets for level in (*levels, np.nan)]),
    )
