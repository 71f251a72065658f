"""Many rows through small trees: every split is applied to a whole block of rows, in vectors.

A value becomes its rank among all the trees' thresholds of its column. That is exact, and fits 16 bits.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import int64

from bagging._learners.tree.engine.layout import FLAG_BITS, Tree
from bagging._learners.tree.engine.predict.walk import add_leaves
from bagging._learners.tree.engine.simd.memory import loader, store
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._learners.tree.engine.simd.vectors import where
from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats

BLOCK = 128  # rows, whose nodes fill half of AVX2's registers
_FEW_NODES = 700  # in the average tree. In a larger one, most splits are far from most rows.
_LEAF, _ROW, _RANK = 0, BLOCK, 2 * BLOCK  # the parts of a block's memory. The last is [column, row].
_load_block = loader(BLOCK)


class Sweep(NamedTuple):
    """The splits of some trees, by rank."""

    thresholds: Floats  # [column, rank]: rising, and filled with infinity up to a power of two
    splits: Array  # [split]: its node, column, threshold's rank and left child, as int16
    starts: Array  # [tree]: its first split, and the end of the last

    @classmethod
    def of(cls, trees: Sequence[Tree], n_columns: int) -> Self | None:
        """None unless the trees are small, split only on numbers, and are enough to pay for the ranks."""
        sizes = np.array([len(tree.nodes) for tree in trees])
        if (
            sizes.mean() > _FEW_NODES
            or 2 * n_columns > len(trees)
            or any(len(tree.subsets) for tree in trees)
        ):
            return None
        nodes = np.concatenate([tree.nodes for tree in trees])
        numbers, is_split = np.concatenate(list(map(np.arange, sizes))), nodes["child"] > 0
        numbers, nodes = numbers[is_split], nodes[is_split]
        columns, ranks = nodes["test"] >> FLAG_BITS, np.zeros(len(nodes), np.intp)
        distinct = []
        for column in range(n_columns):
            own, ranks[columns == column] = np.unique(nodes["value"][columns == column], return_inverse=True)
            distinct.append(own)
        width = 1 << max(map(len, distinct)).bit_length()
        if max(width, sizes.max(), n_columns) > 2**15:
            return None
        thresholds = np.array(
            [np.pad(own, (0, width - len(own)), constant_values=np.inf) for own in distinct]
        )
        splits = np.column_stack([numbers, columns, ranks, nodes["child"]]).astype(np.int16)
        return cls(thresholds, splits, np.append(0, np.cumsum(sizes // 2)))

    def add(
        self, trees: Array, first: int, weights: Floats, X: Floats, labelled: bool, hard: bool, total: Floats
    ) -> None:
        """As `predict.add_outputs`, for rows without missing values and the trees from number `first` on."""
        memory = np.tile(np.arange(BLOCK, dtype=np.int16), 2 + X.shape[1])
        _sweep(
            trees,
            weights,
            self.thresholds,
            self.splits,
            self.starts[first:],
            X,
            labelled,
            hard,
            total,
            memory,
        )


@kernel
def _sweep(
    trees: Array, weights: Floats, thresholds: Floats, splits: Array, starts: Array, X: Floats,
    has_labels: bool, hard: bool, total: Floats, memory: Array,
) -> None:  # fmt: skip
    (n_columns, width), how = thresholds.shape, (has_labels, hard, total.shape[1])
    parts, block, tests, sums = bare(trees), bare(memory), bare(splits), bare(total)
    for first in range(0, len(X), BLOCK):
        count = where(first + BLOCK < len(X), BLOCK, len(X) - first)
        for column in range(n_columns):
            _rank(bare(thresholds), width, column, bare(X), first * n_columns, n_columns, count, block)
        for tree in range(len(weights)):
            at = zeros = _load_block(block, _LEAF) & 0
            for split in range(4 * starts[tree], 4 * starts[tree + 1], 4):
                is_right = _load_block(block, _RANK + int64(tests[split + 1]) * BLOCK) > tests[split + 2]
                at = where(at == tests[split], where(is_right, zeros + 1, zeros) + tests[split + 3], at)
            store(block, _LEAF, at)
            add_leaves(parts, tree, weights[tree], how, sums, first, block, _LEAF, _ROW, count)


@inline
def _rank(
    thresholds: Array, width: int, column: int, X: Array, start: int, n_columns: int, count: int, block: Array
) -> None:
    """Count the thresholds below each row's value, by binary searches that find a bit at a time."""
    ranks, step = _RANK + column * BLOCK, width >> 1
    for row in range(count):
        block[ranks + row] = 0
    while step:
        for row in range(count):
            bits = 2 * int64(block[ranks + row])
            middle = thresholds[column * width + (bits + 1) * step - 1]
            block[ranks + row] = bits + (middle < X[start + row * n_columns + column])
        step >>= 1
