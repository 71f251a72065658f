"""Many rows through small trees: every split is applied to a whole block of rows, in vectors.

A number becomes its rank among all the trees' thresholds of its column. That is exact, and fits 16 bits. Each
such column has two *slots* of ranks, with missing values lowest in the first and highest in the second. A
category has one slot, with a bit for each of its first levels and one for all others. A split sends a row
right if its slot, under the split's mask, exceeds the split's rank. A subset that has a later level first
writes a 0 or 1 for each row to a slot of its own.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import int64

from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT
from bagging._learners.tree.engine.predict.walk import add_leaves, part_of
from bagging._learners.tree.engine.simd.memory import load_wide, loader, store
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._learners.tree.engine.simd.vectors import WIDE, where
from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats, Ints

BLOCK = 128  # rows, whose nodes fill half of AVX2's registers
_FEW_NODES = 700  # in the average tree. In a larger one, most splits are far from most rows.
_NODES_PER_WORD = 3  # of a subset: they cost as much
_HIGHEST = 2**15 - 1
_FIRST_LEVELS = 14  # that have a bit of their own
_LEAF, _ROW, _SLOTS = 0, BLOCK, 2 * BLOCK  # the parts of a block's memory. The last is [slot, row].
_load_block = loader(BLOCK)


class Sweep(NamedTuple):
    """The splits of some trees, by rank. A column's *place* is its position in `columns`."""

    columns: Ints  # those that are split, the numbers before the categories
    thresholds: Floats  # [number's place, rank]: rising, and filled with infinity up to a power of two
    splits: Array  # [split]: its node, slot, mask, threshold's rank and left child, as int16
    subsets: Ints  # [subset with later levels]: its slot, column's place and start, and 1 if gaps go right
    starts: Ints  # [tree]: its first split and its first subset, and then the ends of the last

    @staticmethod
    def suits(trees: Array) -> bool:
        """Tell whether the trees with these addresses and lengths are small enough."""
        return bool((trees[:, 1] + _NODES_PER_WORD * trees[:, 5]).mean() <= _FEW_NODES)

    @classmethod
    def of(cls, nodes: Array, words: Ints, sizes: Ints) -> Self | None:
        """Prepare trees that follow one another, with `TreeSum`'s arrays. None if 16 bits are too few."""
        edges, word_edges = np.vstack([[0, 0], np.cumsum(sizes, axis=0)]).T
        n_splits = sizes[:, 0] // 2
        at = np.flatnonzero(nodes["child"] > 0)
        tests, values = nodes["test"][at], nodes["value"][at]
        trees = np.repeat(np.arange(len(sizes)), n_splits)
        by_subset = tests & CATEGORY > 0
        keys, places = np.unique((tests >> FLAG_BITS) + by_subset * 2**32, return_inverse=True)
        n_numbers = int(np.count_nonzero(keys < 2**32))

        slots, ranks = 2 * places + (tests & MISSING_RIGHT), np.zeros(len(at), np.intp)
        thresholds, ranks[~by_subset] = _rank_thresholds(places[~by_subset], values[~by_subset], n_numbers)
        masks = np.full(len(at), -1)
        word_starts = word_edges[trees[by_subset]] + values[by_subset].astype(np.int64)
        masks[by_subset] = _level_masks(words, word_starts, tests[by_subset] & MISSING_RIGHT)
        slots[by_subset] = n_numbers + places[by_subset]

        has_later = by_subset & (masks < 0)
        first_subsets = np.searchsorted(trees[has_later], np.arange(len(edges)))
        turns = np.arange(first_subsets[-1]) - first_subsets[trees[has_later]]
        slots[has_later] = n_numbers + len(keys) + turns
        if max(thresholds.shape[1] - 1, sizes[:, 0].max(), slots.max(initial=0)) > _HIGHEST:
            return None

        splits = np.column_stack([at - edges[trees], slots, masks, ranks, nodes["child"][at]])
        subsets = np.column_stack([slots, places - n_numbers, values, tests & MISSING_RIGHT])[has_later]
        starts = np.column_stack([np.append(0, np.cumsum(n_splits)), first_subsets])
        return cls(keys % 2**32, thresholds, splits.astype(np.int16), subsets.astype(np.int64), starts)

    def add(
        self, trees: Array, first: int, weights: Floats, X: Floats, classify: bool, hard: bool, total: Floats
    ) -> None:
        """As `outputs.add_outputs`, for all these rows and the trees from number `first` on."""
        n_slots = len(self.thresholds) + len(self.columns) + int(np.diff(self.starts[:, 1]).max())
        memory = np.tile(np.arange(BLOCK, dtype=np.int16), 2 + n_slots)
        levels = np.zeros((len(self.columns) - len(self.thresholds), BLOCK), np.int32)
        own = self._replace(starts=self.starts[first:])
        _sweep(trees, weights, *own, X, classify, hard, total, memory, levels)


def _rank_thresholds(places: Ints, values: Floats, n_numbers: int) -> tuple[Floats, Ints]:
    """Return `Sweep.thresholds` for splits on these columns at these values, and each split's rank."""
    distinct, numbers = np.unique(values, return_inverse=True)
    keys, owners = np.unique(places * len(distinct) + numbers, return_inverse=True)
    columns, numbers = np.divmod(keys, max(len(distinct), 1))
    ranks = np.arange(len(keys)) - np.searchsorted(columns, columns)
    thresholds = np.full((n_numbers, 1 << int(ranks.max(initial=0) + 1).bit_length()), np.inf)
    thresholds[columns, ranks] = distinct[numbers]
    return thresholds, ranks[owners]


def _level_masks(words: Ints, starts: Ints, missing_right: Ints) -> Ints:
    """Give the bits that each subset sends right, or -1 if it has a later level."""
    first_words = words[starts + 1]
    is_early = (words[starts] == 1) & (first_words >> _FIRST_LEVELS == 0)
    return np.where(is_early, first_words ^ missing_right * _HIGHEST, -1)


@kernel
def _sweep(
    trees: Array, weights: Floats, columns: Ints, thresholds: Floats, splits: Array, subsets: Ints,
    starts: Ints, X: Floats, classify: bool, hard: bool, total: Floats, memory: Array, levels: Array,
) -> None:  # fmt: skip
    n_numbers, width = thresholds.shape
    n_columns, how = X.shape[1], (classify, hard, total.shape[1])
    parts, block, tests, sums = bare(trees), bare(memory), bare(splits), bare(total)
    for first in range(0, len(X), BLOCK):
        count = where(first + BLOCK < len(X), BLOCK, len(X) - first)
        for place in range(len(columns)):
            start = first * n_columns + columns[place]
            if place < n_numbers:
                _rank(bare(thresholds), width, place, bare(X), start, n_columns, count, block)
            for row in range(count if place >= n_numbers else 0):
                value = bare(X)[start + row * n_columns]
                level = levels[place - n_numbers, row] = int64(where(value >= 0, value, -1.0))
                bit = where((level >= 0) & (level < _FIRST_LEVELS), level, _FIRST_LEVELS)
                block[_SLOTS + (n_numbers + place) * BLOCK + row] = 1 << bit
        for tree in range(len(weights)):
            for subset in range(4 * starts[tree, 1], 4 * starts[tree + 1, 1], 4):
                _apply_subset(bare(subsets), subset, part_of(parts, tree, 2, starts), bare(levels), block)
            at = zeros = _load_block(block, _LEAF) & 0
            for split in range(5 * starts[tree, 0], 5 * starts[tree + 1, 0], 5):
                slot = _load_block(block, _SLOTS + int64(tests[split + 1]) * BLOCK)
                is_right = slot & tests[split + 2] > tests[split + 3]
                at = where(at == tests[split], where(is_right, zeros + 1, zeros) + tests[split + 4], at)
            store(block, _LEAF, at)
            add_leaves(parts, tree, weights[tree], how, sums, first, block, _LEAF, _ROW, count)


@inline
def _rank(
    thresholds: Array, width: int, place: int, X: Array, start: int, n_columns: int, count: int, block: Array
) -> None:
    """Count the thresholds below each row's value, by binary searches that find a bit at a time."""
    ranks, step = _SLOTS + 2 * place * BLOCK, width >> 1
    for row in range(count):
        block[ranks + row] = 0
    while step:
        for row in range(count):
            bits = 2 * int64(block[ranks + row])
            middle = thresholds[place * width + (bits + 1) * step - 1]
            block[ranks + row] = bits + (middle < X[start + row * n_columns])
        step >>= 1
    for row in range(count):
        value = X[start + row * n_columns]
        block[ranks + BLOCK + row] = where(value == value, block[ranks + row], _HIGHEST)


@inline
def _apply_subset(subsets: Array, subset: int, words: Array, levels: Array, block: Array) -> None:
    """Write 1 to the split's slot for each row that it sends right."""
    slot, place, start = subsets[subset], subsets[subset + 1], subsets[subset + 2]
    for row in range(0, BLOCK, WIDE):
        own = load_wide(levels, place * BLOCK + row)
        zeros = own & 0
        found = zeros
        for word in range(start + 1, start + 1 + words[start]):
            found = where(own >> 5 == words[word] >> 32, zeros + words[word], found)
        store(block, _SLOTS + slot * BLOCK + row, (found >> (own & 31)) & 1 ^ subsets[subset + 3])
