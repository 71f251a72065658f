"""Permutation importance for a tree, all columns in one walk.

Another value in a column changes a row's leaf only if it turns the other way at a node of the row's own path.
So each row goes down once, and only those turns are followed.
"""

import numpy as np

from bagging._kernel import inline, kernel
from bagging._tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, holds
from bagging._types import Array, Floats, Ints


@kernel
def add_rises(
    nodes: Array, table: Floats, subsets: Array, own: Floats, other: Floats, truth: Floats, classify: bool,
    shares: Floats, buckets: Ints, sums: Floats,
) -> None:  # fmt: skip
    """Add to `sums[bucket, column]` each row's share of the rise in loss when it takes `other`'s value."""
    turned_by = np.full(own.shape[1], -1)  # the last row that left its path at this column
    columns, starts = np.empty(own.shape[1] + 1, np.int64), np.empty(own.shape[1] + 1, np.int64)
    for row in range(len(own)):
        at = n_turns = 0
        while nodes[at].child > 0:
            node = nodes[at]
            column = node.test >> FLAG_BITS
            at = _child(node, subsets, own[row, column])
            columns[n_turns], starts[n_turns] = column, _child(node, subsets, other[row, column])
            is_new = (starts[n_turns] != at) & (turned_by[column] != row)
            turned_by[column] = row if is_new else turned_by[column]
            n_turns += is_new
        before = _loss(nodes[at], table, truth, row, classify)
        for turn in range(n_turns):
            at = starts[turn]
            while nodes[at].child > 0:
                column = nodes[at].test >> FLAG_BITS
                mine, theirs = own[row, column], other[row, column]
                at = _child(nodes[at], subsets, theirs if column == columns[turn] else mine)
            after = _loss(nodes[at], table, truth, row, classify)
            sums[buckets[row], columns[turn]] += shares[row] * (after - before)


@inline
def _child(node: Array, subsets: Array, x: float) -> int:
    value, test = node["value"], node["test"]
    if test & CATEGORY:
        right = holds(subsets, int(value), int(x) if x >= 0 else -1) ^ (test & MISSING_RIGHT)
    else:
        right = (x > value) | ((x != x) & test)
    return node["child"] + right


@inline
def _loss(leaf: Array, table: Floats, truth: Floats, row: int, classify: bool) -> float:
    if classify:
        return 1.0 if leaf["value"] != truth[row, 0] else 0.0
    if leaf["child"] == 0:
        return (leaf["value"] - truth[row, 0]) ** 2
    total = 0.0
    for k in range(truth.shape[1]):
        total += (table[-1 - leaf["child"], k] - truth[row, k]) ** 2
    return total / truth.shape[1]
