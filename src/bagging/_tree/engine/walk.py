"""Prediction: a block of rows goes down a tree one level at a time, without branches, so their reads overlap."""

import numpy as np

from bagging._kernel import inline, kernel
from bagging._tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, NODE, holds
from bagging._tree.engine.pointers import at_address, bare
from bagging._types import Array, Bools, Floats

_BLOCK = 512


@kernel
def find_leaves(nodes: Array, subsets: Array, X: Floats, rows: Array, leaves: Array) -> None:
    """Write the leaf of each of `rows`."""
    starts, found = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    active = np.empty(_BLOCK, np.int64)
    for first in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - first)
        for index in range(count):
            starts[index] = rows[first + index] * X.shape[1]
        _descend(
            bare(nodes), bare(subsets), bare(X.reshape(-1)), bare(starts), count, bare(active), bare(found)
        )
        for index in range(count):
            leaves[first + index] = found[index]


@kernel
def add_outputs(
    addresses: Array, weights: Floats, mask: Bools, X: Floats, begin: int, end: int, classify: bool, hard: bool,
    total: Floats,
) -> None:  # fmt: skip
    """For rows from `begin` to `end`, add each tree's weighted outputs to `total`, where an empty mask is all.

    `addresses` has the address and the length of each tree's three arrays.
    """
    starts, found = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    active, rows = np.empty(_BLOCK, np.int64), np.empty(_BLOCK + 1, np.int64)
    a_node, n_outputs = np.empty(0, NODE), total.shape[1]
    flat, sums = bare(X.reshape(-1)), bare(total.reshape(-1))
    for tree in range(len(weights)):
        nodes = at_address(addresses[tree, 0], addresses[tree, 1], a_node)
        table = at_address(addresses[tree, 2], addresses[tree, 3], total)
        subsets = at_address(addresses[tree, 4], addresses[tree, 5], rows)
        weight = weights[tree]
        for first in range(begin, end, _BLOCK):
            count = 0
            for row in range(first, min(first + _BLOCK, end)):
                rows[count], starts[count] = row, row * X.shape[1]
                count += len(mask) == 0 or mask[tree, row]
            _descend(nodes, subsets, flat, bare(starts), count, bare(active), bare(found))
            for index in range(count):
                leaf, at = nodes[found[index]], rows[index] * n_outputs
                if leaf.child < 0 and not hard:
                    for k in range(n_outputs):
                        sums[at + k] += weight * table[(-1 - leaf.child) * n_outputs + k]
                elif classify:
                    sums[at + int(leaf.value)] += weight
                else:
                    sums[at] += weight * leaf.value


@inline
def _descend(
    nodes: Array, subsets: Array, X: Array, starts: Array, count: int, active: Array, found: Array
) -> None:
    """Write to `found` the leaf of each row, given where in X it starts."""
    for index in range(count):
        active[index] = index
    while count:
        kept = 0
        for turn in range(count):
            index, at = active[turn] & 0xFFFFFFFF, active[turn] >> 32
            node = nodes[at]
            child, test, x = np.int64(node.child), node.test, X[starts[index] + (node.test >> FLAG_BITS)]
            if test & CATEGORY:
                right = holds(subsets, int(node.value), int(x) if x >= 0 else -1) ^ (test & MISSING_RIGHT)
            else:
                right = (x > node.value) | ((x != x) & test)
            found[index] = at
            active[kept] = ((child + right) << 32) + index
            kept += child > 0
        count = kept
