"""Three ways from rows to leaves. None has a branch that depends on the data, so many reads overlap."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.layout import FLAG_BITS, goes_right
from bagging._learners.tree.engine.memory import load, store
from bagging._learners.tree.engine.pointers import at_address
from bagging._learners.tree.engine.vectors import LANES, splat, where
from bagging._util.kernel import inline, step
from bagging._util.types import Array

BLOCK = 25 * LANES  # rows
_LEVELS = 4  # between two looks at which walks have ended

# The parts of a block's memory. Walks that have ended leave the first three.
_AT, _START, _INDEX, LEAF, ROW, END = (part * BLOCK for part in range(6))


@inline
def part_of(trees: Array, tree: int, part: int, like: Any) -> Any:
    """One of a tree's three arrays, given the address and the length of each."""
    return at_address(trees[6 * tree + 2 * part], trees[6 * tree + 2 * part + 1], like)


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


@inline
def walk_row(trees: Array, n_trees: int, a_node: Array, X: Array, start: int, leaves: Array) -> None:
    """Take one row down all trees together."""
    for tree in range(n_trees):
        leaves[tree] = 0
    moved = True
    while moved:
        moved = False
        for tree in range(n_trees):
            nodes, subsets = part_of(trees, tree, 0, a_node), part_of(trees, tree, 2, leaves)
            at = leaves[tree]
            leaves[tree] = _down(nodes, subsets, False, X, start, at)
            moved |= leaves[tree] != at


@inline
def sweep_block(nodes: Array, n_nodes: int, columns: Array, leaves: Array) -> None:
    """For a small, plain tree: apply each split to a whole block, given as [column, row], in vectors."""
    for first in range(0, BLOCK, LANES):
        store(leaves, first, splat(0))
    for at in range(n_nodes):
        value, child, start = nodes[at].value, nodes[at].child, (nodes[at].test >> FLAG_BITS) * BLOCK
        for first in range(0, BLOCK if child > 0 else 0, LANES):
            before = load(leaves, first)
            after = where(load(columns, start + first) > value, splat(child + 1), child)
            store(leaves, first, where(before == at, after, before))


@inline
def _down(nodes: Array, subsets: Array, plain: bool, X: Array, start: int, at: int) -> int:
    """The node after `at` for the row that starts at `X[start]`. A leaf is followed by itself."""
    node = nodes[at]
    child, x = int64(node.child), X[start + (int64(np.uint32(node.test)) >> FLAG_BITS)]
    # `x > node.value`, in the form whose carry flag the processor adds to `child` in one instruction
    right = int64(not node.value >= x) if plain else goes_right(node, subsets, x)
    return where(child > 0, child + right, at)
