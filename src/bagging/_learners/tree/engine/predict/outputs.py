"""The kernels of prediction. `trees` has the address and the length of each tree's three arrays."""

import numpy as np

from bagging._learners.tree.engine.predict.walk import (
    BLOCK,
    END,
    LEAF,
    NODES_PER_LINE,
    ROW,
    add_leaf,
    add_leaves,
    nodes_of,
    part_of,
    walk_block,
    walk_row,
)
from bagging._learners.tree.engine.simd.pointers import bare, prefetch
from bagging._util.kernel import kernel
from bagging._util.types import Array, Bools, Floats

_FEW_ROWS = 8
_FEW_COLUMNS = 64
_VALUES_PER_LINE = 8


def scratch(n_trees: int) -> Array:
    """The memory for one call of either kernel."""
    return np.empty(END + 2 * n_trees, np.int64)


@kernel
def find_leaves(nodes: Array, subsets: Array, X: Floats, rows: Array, leaves: Array, memory: Array) -> None:
    """Write the leaf of each of `rows`."""
    block = bare(memory)
    for first in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - first)
        for index in range(count):
            block[ROW + index] = rows[first + index]
        walk_block(bare(nodes), bare(subsets), np.bool_(False), bare(X), X.shape[1], block, count)
        for index in range(count):
            leaves[first + index] = block[LEAF + index]


@kernel
def add_outputs(
    trees: Array, weights: Floats, mask: Bools, X: Floats, begin: int, end: int, has_labels: bool, hard: bool,
    total: Floats, memory: Array,
) -> None:  # fmt: skip
    """For rows from `begin` to `end`, add each tree's weighted outputs to `total`; an empty mask is all."""
    n_trees, n_columns, n_outputs = len(weights), X.shape[1], total.shape[1]
    block, flat, sums, parts = bare(memory), bare(X), bare(total), bare(trees)
    how = has_labels, hard, n_outputs

    if end - begin < _FEW_ROWS and len(mask) == 0:
        for row in range(begin, end):
            walk_row(parts, n_trees, flat, row * n_columns, block)
            for tree in range(n_trees):
                leaf = nodes_of(parts, tree)[block[tree]]
                add_leaf(leaf, part_of(parts, tree, 1, total), weights[tree], how, sums, row)
        return

    plain = n_columns < 8 * n_trees  # with more columns, the look costs more than it saves
    for tree in range(n_trees):
        plain &= trees[tree, 5] == 0
    for at in range(begin * n_columns, end * n_columns if plain else 0):
        plain &= flat[at] == flat[at]

    for tree in range(n_trees):
        nodes = nodes_of(parts, tree)
        if trees[tree, 1] < 16 * (end - begin):  # most of it is needed, and reading in order is quicker
            for at in range(0, trees[tree, 1], NODES_PER_LINE):
                prefetch(nodes, at)
        row = begin
        while row < end:
            count = 0
            while count < BLOCK and row < end:
                block[ROW + count] = row
                count += len(mask) == 0 or mask[tree, row]
                row += 1
            if n_columns <= _FEW_COLUMNS and len(mask) == 0:  # the walks read most lines of these rows
                for at in range((row - count) * n_columns, row * n_columns, _VALUES_PER_LINE):
                    prefetch(flat, at)
            walk_block(nodes, part_of(parts, tree, 2, block), plain, flat, n_columns, block, count)
            add_leaves(parts, tree, weights[tree], how, sums, 0, block, LEAF, ROW, count)
