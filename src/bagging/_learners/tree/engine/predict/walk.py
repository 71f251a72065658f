"""Two ways from rows to leaves. None has a branch that depends on the data, so many reads overlap."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.layout import FLAG_BITS, NODE, goes_right
from bagging._learners.tree.engine.simd.pointers import at_address, prefetch
from bagging._learners.tree.engine.simd.vectors import where
from bagging._util.kernel import inline, step
from bagging._util.types import Array

BLOCK = 200  # rows
_LEVELS = 4  # between two looks at which walks have ended
NODES_PER_LINE = 64 // NODE.itemsize
_A_NODE = np.zeros(1, NODE)

# The parts of a block's memory. Walks that have ended leave the first three.
_AT, _START, _INDEX, LEAF, ROW, END = (part * BLOCK for part in range(6))


@inline
def part_of(trees: Array, tree: int, part: int, like: Any) -> Any:
    """One of a tree's three arrays, given the address and the length of each."""
    return at_address(trees[6 * tree + 2 * part], trees[6 * tree + 2 * part + 1], like)


@inline
def nodes_of(trees: Array, tree: int) -> Any:
    return part_of(trees, tree, 0, _A_NODE)


@step
def walk_block(
    nodes: Array, subsets: Array, plain: bool, X: Array, n_columns: int, block: Array, count: int
) -> None:
    """Take the block's rows down one tree together, a level at a time.

    `plain` promises that there are neither categories nor missing values.
    """
    for index in range(count):
        block[_AT + index], block[_INDEX + index] = 0, index
        block[_START + index] = block[ROW + index] * n_columns
    levels = 2 * _LEVELS  # few walks end near the root
    while count:
        for _ in range(levels):
            for walk in range(count if plain else 0):
                block[_AT + walk] = _down(nodes, subsets, True, X, block[_START + walk], block[_AT + walk])
            for walk in range(0 if plain else count):
                block[_AT + walk] = _down(nodes, subsets, False, X, block[_START + walk], block[_AT + walk])
        kept = 0
        for walk in range(count):
            at, start, index = block[_AT + walk], block[_START + walk], block[_INDEX + walk]
            block[LEAF + index] = at
            block[_AT + kept], block[_START + kept], block[_INDEX + kept] = at, start, index
            kept += nodes[at].child > 0
        count, levels = kept, _LEVELS


@step
def walk_row(trees: Array, n_trees: int, X: Array, start: int, leaves: Array) -> None:
    """Take one row down all trees together. After the trees' leaves comes a list of those still walked."""
    for tree in range(n_trees):
        leaves[tree], leaves[n_trees + tree] = 0, tree
    count = n_trees
    while count:
        kept = 0
        for walk in range(count):
            tree = leaves[n_trees + walk]
            nodes, subsets, at = nodes_of(trees, tree), part_of(trees, tree, 2, leaves), leaves[tree]
            leaves[tree], leaves[n_trees + kept] = _down(nodes, subsets, False, X, start, at), tree
            kept += nodes[at].child > 0
        count = kept


@inline
def _down(nodes: Array, subsets: Array, plain: bool, X: Array, start: int, at: int) -> int:
    """The node after `at` for the row that starts at `X[start]`. A leaf is followed by itself."""
    node = nodes[at]
    child, x = int64(node.child), X[start + (int64(np.uint32(node.test)) >> FLAG_BITS)]
    # `x > node.value`, in the form whose carry flag the processor adds to `child` in one instruction
    right = int64(not node.value >= x) if plain else goes_right(node, subsets, x)
    below = where(child > 0, child + right, at)
    prefetch(nodes, below)  # it arrives from memory while the other walks take a step
    return below


@inline
def add_leaf(
    leaf: Any, table: Array, weight: float, how: tuple[bool, bool, int], sums: Array, row: int
) -> None:
    """Add a leaf's weighted outputs to a row's. `how` is `has_labels`, `hard` and the number of outputs."""
    has_labels, hard, n_outputs = how
    if leaf.child < 0 and not hard:
        for k in range(n_outputs):
            sums[row * n_outputs + k] += weight * table[(-1 - leaf.child) * n_outputs + k]
    elif has_labels:
        sums[row * n_outputs + int(leaf.value)] += weight
    else:
        sums[row * n_outputs] += weight * leaf.value


@inline
def add_leaves(
    trees: Array, tree: int, weight: float, how: tuple[bool, bool, int], sums: Array, first: int,
    block: Array, leaves: int, rows: int, count: int,
) -> None:  # fmt: skip
    """`add_leaf` for the leaves and rows that start at these places in `block`. Rows count from `first`.

    A loop for each kind of leaf is three times as fast as one that asks at every row.
    """
    (has_labels, hard, n_outputs), nodes, table = how, nodes_of(trees, tree), part_of(trees, tree, 1, sums)
    if trees[6 * tree + 3] and not hard:
        for k in range(count):
            add_leaf(nodes[int64(block[leaves + k])], table, weight, how, sums, first + block[rows + k])
    elif has_labels:
        for k in range(count):
            sums[(first + block[rows + k]) * n_outputs + int64(nodes[int64(block[leaves + k])].value)] += (
                weight
            )
    else:
        for k in range(count):
            sums[first + block[rows + k]] += weight * nodes[int64(block[leaves + k])].value
