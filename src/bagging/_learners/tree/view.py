"""A fitted tree in plain arrays. Outside the engine, nothing else knows how a node is packed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, Tree, subset_levels
from bagging._util.types import Bools, Floats, Ints

LEAF, UNDEFINED = -1, -2  # as in scikit-learn: a leaf's children, and its column and threshold


@dataclass(frozen=True, eq=False)
class TreeView:
    """Each array has an entry for each node. The root is node 0, and children come after their parent."""

    tree: Tree
    classify: bool

    @property
    def node_count(self) -> int:
        return len(self.tree.nodes)

    @cached_property
    def is_split(self) -> Bools:
        return self.tree.nodes["child"] > 0

    @cached_property
    def children_left(self) -> Ints:
        return np.where(self.is_split, self.tree.nodes["child"], LEAF)

    @cached_property
    def children_right(self) -> Ints:
        return np.where(self.is_split, self.tree.nodes["child"] + 1, LEAF)

    @cached_property
    def feature(self) -> Ints:
        """The column that a split tests."""
        return np.where(self.is_split, self.tree.nodes["test"] >> FLAG_BITS, UNDEFINED)

    @cached_property
    def by_subset(self) -> Bools:
        """Whether a split tests a category against a subset of its levels, and not a number."""
        return self.tree.nodes["test"] & CATEGORY > 0

    @cached_property
    def threshold(self) -> Floats:
        """A number goes left if it is at most this. Infinity sets the missing values apart."""
        return np.where(self.is_split & ~self.by_subset, self.tree.nodes["value"], UNDEFINED)

    @cached_property
    def missing_go_to_left(self) -> Bools:
        return self.is_split & (self.tree.nodes["test"] & MISSING_RIGHT == 0)

    @cached_property
    def depth(self) -> Ints:
        depths, level = np.zeros(self.node_count, np.int64), np.zeros(1, np.int64)
        while len(level := level[self.is_split[level]]):
            depth = depths[level[0]] + 1
            level = np.concatenate([self.children_left[level], self.children_right[level]])
            depths[level] = depth
        return depths

    def subset(self, node: int) -> list[int]:
        """The positions of the levels that go the other way than missing values do."""
        return subset_levels(self.tree.subsets, int(self.tree.nodes["value"][node]))

    def leaf_outputs(self, leaves: Ints, *, hard: bool = False) -> Floats:
        """(leaves, outputs)."""
        values = self.tree.nodes["value"][leaves]
        outputs = np.zeros((len(leaves), self.tree.table.shape[1]))
        if self.classify:
            outputs[np.arange(len(leaves)), values.astype(np.intp)] = 1
        else:
            outputs[:, 0] = values
        if len(self.tree.table) and not (hard and self.classify):
            child = self.tree.nodes["child"][leaves]
            outputs[child < 0] = self.tree.table[-1 - child[child < 0]]
        return outputs

    def with_features(self, positions: Ints) -> Tree:
        """The same tree for a table in which column j stands at `positions[j]`."""
        nodes, splits = self.tree.nodes.copy(), self.is_split
        flags = self.by_subset[splits], ~self.missing_go_to_left[splits]
        nodes["test"][splits] = pack_tests(positions[self.feature[splits]], *flags)
        return self.tree._replace(nodes=nodes)

    def with_thresholds(self, thresholds: Mapping[int, float]) -> Tree:
        nodes = self.tree.nodes.copy()
        nodes["value"][list(thresholds)] = list(thresholds.values())
        return self.tree._replace(nodes=nodes)


def pack_tests(features: Ints, by_subset: Any, missing_right: Any) -> Ints:
    """The `test` field of these splits."""
    return (features << FLAG_BITS) + CATEGORY * by_subset + MISSING_RIGHT * missing_right
