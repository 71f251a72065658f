"""Trees as the attributes of ONNX's `TreeEnsemble` operator.

Its leaves add to one output each. So a tree becomes several layers: layer k holds the k-th non-zero output
of each leaf, and only the splits that lead to such a leaf.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, Tree, subset_levels
from bagging._learners.tree.forest import Forest, leaf_outputs
from bagging._util.types import Array, Bools, Floats, Ints

_AT_MOST, _IS_MEMBER = 0, 6  # the operator's modes
# Before 1.24, ONNX Runtime takes a root for a leaf if its children, a leaf and a split, have one number.
_UNUSED_LEAVES = 2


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


def layers(forest: Forest, weights: Floats, places: Ints, *, hard: bool) -> Iterator[Layer]:
    """Their sum is that of the trees' weighted outputs.

    Column j of the forest is column `places[j]` of the operator's input. A category has its levels numbered
    from 1, and a copy in the next column.
    """
    for tree, weight in zip(forest.trees, weights, strict=True):
        child = tree.nodes["child"]
        splits, leaves = np.flatnonzero(child > 0), np.flatnonzero(child <= 0)
        sides, parents = _sides(tree), np.zeros(len(child), np.int64)
        parents[sides[:, splits]] = splits
        columns = places[tree.nodes["test"] >> FLAG_BITS] + _reads_copy(tree)
        outputs = weight * leaf_outputs(tree, leaves, classify=forest.classes is not None, hard=hard)
        rows, targets = np.nonzero(outputs)
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        for rank in range(ranks.max(initial=0) + 1):
            own = rows[ranks == rank], targets[ranks == rank]
            target, value = np.zeros(len(child), np.int64), np.zeros(len(child))
            target[leaves[own[0]]], value[leaves[own[0]]] = own[1], outputs[own]
            yield _layer(tree, _splits_above(leaves[own[0]], parents, sides), sides, columns, target, value)


def join(parts: Sequence[Layer]) -> dict[str, Array]:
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


def _sides(tree: Tree) -> Ints:
    """(2, nodes): the child if the test is true, which is the left one or that of the subset; and the other.

    A leaf leads to itself, so that a tree of one leaf has the split that the operator needs.
    """
    child, test = tree.nodes["child"], tree.nodes["test"]
    swap = (test & (CATEGORY | MISSING_RIGHT)) == CATEGORY
    return np.where(child > 0, [child + swap, child + ~swap], np.arange(len(child)))


def _reads_copy(tree: Tree) -> Bools:
    """Subsets at odd depths. ONNX Runtime fuses a parent's and a child's subset of one column if their leaves
    have equal weights, even when these go to different outputs."""
    child, is_odd = tree.nodes["child"], np.zeros(len(tree.nodes), bool)
    level, depth = child[:1], 1
    while len(level := level[level > 0]):
        both = np.concatenate([level, level + 1])
        is_odd[both], level, depth = depth % 2, child[both], depth + 1
    return is_odd & (tree.nodes["test"] & CATEGORY > 0)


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


def _layer(tree: Tree, splits: Ints, sides: Ints, columns: Ints, target: Ints, value: Floats) -> Layer:
    """Every child of `splits` that is not among them becomes a leaf, with its `target` and `value`."""
    nodes, numbers = tree.nodes[splits], np.zeros(len(tree.nodes), np.int64)
    numbers[splits] = np.arange(len(splits))
    ids = numbers[sides[:, splits]]
    is_leaf = ids == 0
    leaves = sides[:, splits][is_leaf]
    ids[is_leaf] = np.arange(len(leaves))
    by_subset = (nodes["test"] & CATEGORY) > 0
    subsets = (subset_levels(tree.subsets, int(start)) for start in nodes["value"][by_subset])
    return Layer(
        nodes_featureids=columns[splits],
        nodes_modes=np.where(by_subset, _IS_MEMBER, _AT_MOST).astype(np.uint8),
        nodes_splits=np.where(by_subset, 0, nodes["value"]),
        nodes_missing_value_tracks_true=(nodes["test"] & (CATEGORY | MISSING_RIGHT)) == 0,
        nodes_truenodeids=ids[0],
        nodes_trueleafs=is_leaf[0],
        nodes_falsenodeids=ids[1],
        nodes_falseleafs=is_leaf[1],
        leaf_targetids=target[leaves],
        leaf_weights=value[leaves],
        membership_values=1.0 + np.array([level for levels in subsets for level in (*levels, np.nan)]),
    )
