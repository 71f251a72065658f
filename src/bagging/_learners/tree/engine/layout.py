"""The arrays of a grown tree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bagging._util.kernel import inline
from bagging._util.types import Array, Floats

NODE = np.dtype([("value", "<f8"), ("child", "<i4"), ("test", "<i4")], align=True)
"""One node. The root is node 0, and children come after their parent.

A split has `child > 0`: its left child, with the right one next to it. `test` is its column, shifted left by
`FLAG_BITS`, plus the flags below. A number goes right if it exceeds `value`. For a category, `value` is where
the node's subset starts in `Tree.subsets`.

A leaf has `test == 0`. `value` is its prediction: the position of its class, or its first target. If that is
not all it predicts, `child` is negative and its outputs are row `-1 - child` of `Tree.table`.
"""

FLAG_BITS = 2
MISSING_RIGHT = 1
CATEGORY = 2


class Statistics(NamedTuple):
    """What a tree's leaves held of its learning rows, in the order of the nodes.

    A split's statistics follow from those of its leaves, unless the nodes predict something other than their
    means: medians, or means that a monotone constraint has clipped. Only then are there `split_values`, and
    `impurity` has an entry for every node.
    """

    criterion: str  # as in `Rules`
    rows: Array  # distinct ones
    weights: Floats
    impurity: Floats | None  # None for classes, whose shares give it
    split_values: Floats | None = None  # (splits, outputs)


class Tree(NamedTuple):
    """A grown tree.

    A subset holds the levels that go the other way than missing values do. It is a count followed by that
    many rising words. A word covers 32 levels: `level // 32` is its high half, and bit `level % 32` marks a
    level.
    """

    nodes: Array  # of NODE
    table: Floats  # (mixed leaves, outputs)
    subsets: Array  # int64
    statistics: Statistics | None = None  # None if it was saved in format 1

    @property
    def arrays(self) -> tuple[Array, Floats, Array]:
        """All that prediction reads."""
        return self[:3]


@inline
def holds(subsets: Array, start: int, level: int) -> int:
    """1 if the subset at `start` holds the level, and else 0."""
    at, left = start + 1, subsets[start]
    while left > 1:
        half = left >> 1
        at += half * (subsets[at + half] >> 32 <= level >> 5)
        left -= half
    word = subsets[at]
    return (word >> 32 == level >> 5) & (word >> (level & 31))


@inline
def goes_right(node: Any, subsets: Array, x: float) -> int:
    """1 if a split sends the value right, and else 0."""
    if node.test & CATEGORY:
        return holds(subsets, int(node.value), int(x) if x >= 0 else -1) ^ (node.test & MISSING_RIGHT)
    return (x > node.value) | ((x != x) & node.test)


def set_leaves(nodes: Array, leaves: Array, outputs: Floats, *, has_labels: bool) -> Floats:
    """Make these nodes leaves with these (leaves, outputs), and return the table that they refer to."""
    is_mixed = (outputs > 0).sum(axis=1) > 1 if has_labels else np.full(len(leaves), outputs.shape[1] > 1)
    nodes["value"][leaves] = outputs.argmax(axis=1) if has_labels else outputs[:, 0]
    nodes["child"][leaves], nodes["test"][leaves] = -np.cumsum(is_mixed) * is_mixed, 0
    return outputs[is_mixed]


def pack_subset(levels: Array) -> Array:
    """The subset of these distinct levels."""
    places, word_of = np.unique(levels >> 5, return_inverse=True)
    bits = np.bincount(word_of, 1 << (levels & 31)).astype(np.int64)
    return np.append(len(places), places << 32 | bits)


def subset_levels(subsets: Array, start: int) -> list[int]:
    """The levels of the subset at `start`."""
    words = subsets[start + 1 : start + 1 + subsets[start]].tolist()
    return [(word >> 32) * 32 + bit for word in words for bit in range(32) if word >> bit & 1]


def join_nodes(parts: Sequence[Array]) -> Array:
    """Copy arrays of nodes into one, as bytes, since NumPy would copy each field by itself."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(NODE)
