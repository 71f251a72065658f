"""Permutation importance for a tree, all columns in one walk.

Another value in a column changes a row's leaf only if it turns the other way at a node of the row's own path.
So each row goes down once. Where a column's permuted value first turns off, a permuted path starts, and only
those are followed. Walks move a level at a time, without branches, so that their reads overlap.
"""

from typing import NamedTuple

import numpy as np

from bagging._learners.tree.engine.layout import FLAG_BITS, goes_right
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats, Ints

_MAX_ROWS = 64  # in a block
_MAX_CELLS = 2**20


class Walks(NamedTuple):
    """The memory for a block of rows."""

    leaves: Array  # by row
    has_path: Array  # by row and column: whether its permuted path has started
    rows: Array  # by permuted path, as are the next two
    columns: Array
    ends: Array
    active: Array  # the walks that have not ended

    @classmethod
    def allocate(cls, width: int) -> "Walks":
        size = min(max(_MAX_CELLS // width, 1), _MAX_ROWS)
        return cls(np.zeros(size, np.int64), *np.zeros((5, size * width + 1), np.int64))


@kernel
def add_rises(
    nodes: Array, table: Floats, subsets: Array, own: Floats, other: Floats, truth: Floats, has_labels: bool,
    shares: Floats, buckets: Ints, sums: Floats, memory: Walks,
) -> None:  # fmt: skip
    """Add to `sums[bucket, column]` each row's share of the rise in loss when it takes `other`'s value.

    Half goes to each of the row's two `buckets`: its own and its donor's.
    """
    width, n_targets, size = own.shape[1], truth.shape[1], len(memory.leaves)
    tree, levels, walks = bare(nodes), bare(subsets), bare(memory)
    outputs, answers = bare(table.reshape(-1)), bare(truth.reshape(-1))
    for first in range(0, len(own), size):
        mine, theirs = bare(own[first:].reshape(-1)), bare(other[first:].reshape(-1))
        count = _start_permuted_paths(tree, levels, mine, theirs, width, min(size, len(own) - first), walks)
        _finish_permuted_paths(tree, levels, mine, theirs, width, count, walks)
        for path in range(count):
            place, column = walks.rows[path], walks.columns[path]
            row, walks.has_path[place * width + column] = first + place, 0
            before = _loss(tree[walks.leaves[place]], outputs, answers, row, n_targets, has_labels)
            after = _loss(tree[walks.ends[path]], outputs, answers, row, n_targets, has_labels)
            half = shares[row] * (after - before) / 2
            sums[buckets[row, 0], column] += half
            sums[buckets[row, 1], column] += half


@inline
def _start_permuted_paths(
    nodes: Array, subsets: Array, own: Floats, other: Floats, width: int, count: int, walks: Walks
) -> int:
    """Take `count` rows to their leaves, list where permuted paths start, and return their number."""
    for row in range(count):
        walks.active[row], walks.leaves[row] = row, 0
    found = 0
    while count and nodes[0].child > 0:
        kept = 0
        for turn in range(count):
            row = walks.active[turn]
            node = nodes[walks.leaves[row]]
            column = node.test >> FLAG_BITS
            cell = row * width + column
            ahead, aside = _child(node, subsets, own[cell]), _child(node, subsets, other[cell])
            is_new = (ahead != aside) & (walks.has_path[cell] == 0)
            walks.rows[found], walks.columns[found], walks.ends[found] = row, column, aside
            walks.has_path[cell] |= is_new
            found += is_new
            walks.leaves[row], walks.active[kept] = ahead, row
            kept += nodes[ahead].child > 0
        count = kept
    return found


@inline
def _finish_permuted_paths(
    nodes: Array, subsets: Array, own: Floats, other: Floats, width: int, n_paths: int, walks: Walks
) -> None:
    count = 0
    for path in range(n_paths):
        walks.active[count] = path
        count += nodes[walks.ends[path]].child > 0
    while count:
        kept = 0
        for turn in range(count):
            path = walks.active[turn]
            node = nodes[walks.ends[path]]
            column = node.test >> FLAG_BITS
            cell = walks.rows[path] * width + column
            mine, theirs = own[cell], other[cell]
            ahead = _child(node, subsets, theirs if column == walks.columns[path] else mine)
            walks.ends[path], walks.active[kept] = ahead, path
            kept += nodes[ahead].child > 0
        count = kept


@inline
def _child(node: Array, subsets: Array, x: float) -> int:
    return node["child"] + goes_right(node, subsets, x)


@inline
def _loss(leaf: Array, table: Floats, truth: Floats, row: int, n_targets: int, has_labels: bool) -> float:
    if has_labels:
        return 1.0 if leaf["value"] != truth[row] else 0.0
    if leaf["child"] == 0:
        return (leaf["value"] - truth[row]) ** 2
    total = 0.0
    for k in range(n_targets):
        total += (table[(-1 - leaf["child"]) * n_targets + k] - truth[row * n_targets + k]) ** 2
    return total / n_targets
