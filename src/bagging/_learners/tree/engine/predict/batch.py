"""Many rows through trees that split only on numbers. Each tree is first copied into pairs."""

import numpy as np
from numba import int64, uint64

from bagging._learners.tree.engine.predict.pairs import GROUP, key_of, number_of, walk_group, write_pair
from bagging._learners.tree.engine.predict.walk import NODES_PER_LINE, add_leaf, nodes_of, part_of
from bagging._learners.tree.engine.simd.pointers import at_address, bare, prefetch
from bagging._learners.tree.engine.simd.vectors import where
from bagging._util.kernel import kernel, step
from bagging._util.types import Array, Floats

_NODES_PER_ROW, _COLUMNS_PER_TREE = 16, 8  # with more, the copies cost more than they save
_FEW_KEYS = 128 * GROUP  # in a group, whose walks then read most of them
_ROWS_PER_NODE = 4  # which makes copying a tree a small part of its turn
_KEYS_IN_CACHE, _FEW_ROWS = 2**18, 512


def batch_rows(trees: Array, n_rows: int, n_columns: int) -> int:
    """How many of a thread's rows to give `add_batch` at once. 0 if these trees are for `add_outputs`."""
    n_nodes = int(trees[:, 1].sum()) // len(trees)
    if trees[:, 5].any() or n_nodes > _NODES_PER_ROW * n_rows or n_columns > _COLUMNS_PER_TREE * len(trees):
        return 0
    wanted = max(min(_ROWS_PER_NODE * n_nodes, _KEYS_IN_CACHE // n_columns), n_nodes // 2, _FEW_ROWS)
    return -(-n_rows // max(n_rows // wanted, 1))


def add_batch(trees: Array, weights: Floats, X: Floats, has_labels: bool, hard: bool, total: Floats) -> None:
    """As `predict.add_outputs`, for all these rows."""
    n_copies = 2 if np.isnan(X.max()) else 1
    keys = np.empty((-(-len(X) // GROUP), 1 + n_copies * X.shape[1], GROUP), np.uint64)
    pairs, leaves = np.empty(2 * trees[:, 1].max() + 2), np.empty(GROUP, np.int64)
    _add_batch(trees, weights, X, has_labels, hard, total, keys, pairs.view(np.uint64), pairs, leaves)


@kernel
def _add_batch(
    trees: Array, weights: Floats, X: Floats, has_labels: bool, hard: bool, total: Floats, keys: Array,
    pairs: Array, values: Floats, leaves: Array,
) -> None:  # fmt: skip
    """`keys` is [group, column, row]. `values` is the memory of `pairs`."""
    n_rows, n_columns, n_outputs, width = len(X), X.shape[1], total.shape[1], keys.shape[1] * GROUP
    n_groups, second = (n_rows + GROUP - 1) // GROUP, keys.shape[1] - 1 - n_columns
    parts, sums, places, how = bare(trees), bare(total), bare(leaves), (has_labels, hard, n_outputs)
    _write_keys(bare(X), n_rows, n_columns, second, bare(keys))
    for tree in range(len(weights)):
        nodes, table, weight = nodes_of(parts, tree), part_of(parts, tree, 1, total), weights[tree]
        write_pair(nodes, 0, 0, second, bare(pairs))
        for right in range(2, parts[6 * tree + 1], 2):
            write_pair(nodes, right - 1, right, second, bare(pairs))
        after, is_mixed = tree + (tree + 1 < len(weights)), parts[6 * tree + 3] > 0 and not hard
        upcoming, share = nodes_of(parts, after), parts[6 * after + 1] // n_groups
        for group in range(n_groups):
            for at in range(group * share, (group + 1) * share, NODES_PER_LINE):
                prefetch(upcoming, at)
            first, is_last = group * GROUP, group + 1 == n_groups
            for at in range(0, 0 if is_last or width > _FEW_KEYS else width, GROUP):
                prefetch(bare(keys), (group + 1) * width + at)
            own = at_address(int64(keys.ctypes.data) + 8 * group * width, width, keys)
            walk_group(bare(pairs), own, places)
            for row in range(first, where(is_last, n_rows, first + GROUP)):
                if is_mixed:
                    add_leaf(nodes[number_of(places[row - first])], table, weight, how, sums, row)
                elif has_labels:
                    sums[row * n_outputs + int64(bare(values)[places[row - first]])] += weight
                else:
                    sums[row] += weight * bare(values)[places[row - first]]


@step
def _write_keys(X: Array, n_rows: int, n_columns: int, second: int, keys: Array) -> None:
    """A missing value is the lowest key. It is the highest in each column's copy, `second` columns on."""
    for row in range((n_rows + GROUP - 1) & -GROUP):
        start = where(row < n_rows, row, 0) * n_columns
        at = (row & -GROUP) * (1 + n_columns + second) + (row & GROUP - 1)
        keys[at] = 0
        for column in range(n_columns):
            keys[at + (1 + column) * GROUP] = key_of(X[start + column])
        for column in range(second):
            value, place = X[start + column], at + (1 + column) * GROUP
            keys[place + second * GROUP] = where(value == value, keys[place], uint64(-1))
            keys[place] = where(value == value, keys[place], uint64(0))
