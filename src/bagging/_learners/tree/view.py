"""A fitted tree in plain arrays. Outside the engine, nothing else knows how a node is packed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr, kl_div

from bagging._core import Classification, Task
from bagging._learners.tree.engine.layout import (
    CATEGORY,
    FLAG_BITS,
    MISSING_RIGHT,
    NODE,
    Statistics,
    Tree,
    pack_subset,
    set_leaves,
    subset_levels,
)
from bagging._learners.tree.engine.prune import sum_upward
from bagging._util.arrays import runs
from bagging._util.types import Array, Bools, Floats, Ints

LEAF, UNDEFINED = -1, -2  # as in scikit-learn: a leaf's children, and its column and threshold


class NoStatisticsError(ValueError, AttributeError):
    """Like `NotFittedError`, it makes `hasattr` answer False."""


def has_labels(task: Task) -> bool:
    """Whether a leaf names one class. With several targets of classes it holds numbers."""
    return isinstance(task, Classification)


@dataclass(frozen=True, eq=False)
class TreeView:
    """Each array has an entry for each node. The root is node 0, and children come after their parent.

    The statistics of the learning rows, from `n_node_samples` on, have scikit-learn's meanings. For a tree
    that was saved in format 1 they raise `NoStatisticsError`.
    """

    tree: Tree
    has_labels: bool  # as the function of that name says of the task

    @property
    def node_count(self) -> int:
        return len(self.tree.nodes)

    @property
    def n_leaves(self) -> int:
        return (self.node_count + 1) // 2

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

    @property
    def leaf_prediction(self) -> Floats:
        """The position of a leaf's class, or its first target."""
        return self.tree.nodes["value"]

    @cached_property
    def table_row(self) -> Ints:
        """The row of `Tree.table` with a leaf's outputs. It is negative if `leaf_prediction` says all."""
        return -1 - self.tree.nodes["child"]

    @cached_property
    def depth(self) -> Ints:
        depths, level = np.zeros(self.node_count, np.int64), np.zeros(1, np.int64)
        while len(level := level[self.is_split[level]]):
            depth = depths[level[0]] + 1
            level = np.concatenate([self.children_left[level], self.children_right[level]])
            depths[level] = depth
        return depths

    @cached_property
    def parent(self) -> Ints:
        """The root is its own."""
        parents, splits = np.zeros(self.node_count, np.int64), np.flatnonzero(self.is_split)
        parents[self.children_left[splits]] = parents[self.children_right[splits]] = splits
        return parents

    @property
    def has_statistics(self) -> bool:
        return self.tree.statistics is not None

    @cached_property
    def n_node_samples(self) -> Ints:
        """Distinct rows."""
        return self._sum_of_leaves(self._statistics.rows).astype(np.int64)

    @cached_property
    def weighted_n_node_samples(self) -> Floats:
        return self._sum_of_leaves(self._statistics.weights)

    @cached_property
    def weight_share(self) -> Floats:
        """Of the root's weight. It stays in range whatever the weights' scale."""
        weights = self._statistics.weights
        sums = self._sum_of_leaves(np.ldexp(weights, -np.frexp(weights.max())[1]))
        return sums / sums[0]

    @cached_property
    def value(self) -> Floats:
        """(nodes, outputs): what each would predict as a leaf."""
        leaves, split_values = np.flatnonzero(~self.is_split), self._statistics.split_values
        outputs, shares = self.leaf_outputs(leaves), self.weight_share[:, None]
        values = self._sum_of_leaves(shares[leaves] * outputs) / shares
        values[leaves] = outputs
        if split_values is not None:
            values[self.is_split] = split_values
        return values

    @cached_property
    def impurity(self) -> Floats:
        """By the tree's criterion, as a mean over the targets. Entropy is in bits."""
        criterion, _, _, impurity, split_values = self._statistics
        if impurity is None:
            terms = self.value * (1 - self.value) if criterion == "gini" else entr(self.value) / np.log(2)
            return np.maximum(terms.sum(axis=1), 0) / max(round(self.value[0].sum()), 1)
        if split_values is not None:
            return impurity
        # A split's is that within its leaves, and that between each node below it and its parent.
        sums = self._between_children()
        sums[~self.is_split] = self.weight_share[~self.is_split] * impurity
        return self._sum_upward(sums) / self.weight_share

    @cached_property
    def impurity_decrease(self) -> Floats:
        """What each split saves of the impurity, times its share of the weight. 0 for a leaf."""
        if self._statistics.split_values is None:
            return np.maximum(self._between_children(), 0)
        costs = self.weight_share * self.impurity
        below = np.bincount(self.parent[1:], costs[1:], self.node_count)
        return np.where(self.is_split, np.maximum(costs - below, 0), 0)

    def importances(self, n_columns: int) -> Floats:
        """Each column's share of the decrease in impurity, or zeros if there is none."""
        sums = np.bincount(self.feature[self.is_split], self.impurity_decrease[self.is_split], n_columns)
        return sums / (sums.sum() or 1.0)

    def paths(self, leaves: Ints) -> Any:
        """A sparse (leaves, nodes) matrix with a 1 for each node from the root to the leaf."""
        ends = np.cumsum(self.depth[leaves] + 1)
        indices, places, nodes = np.zeros(ends[-1], np.int64), ends - 1, leaves
        while len(nodes):
            indices[places] = nodes
            places, nodes = places[nodes > 0] - 1, self.parent[nodes[nodes > 0]]
        return sparse.csr_matrix(
            (np.ones_like(indices), indices, np.append(0, ends)), (len(ends), self.node_count)
        )

    def unpack_splits(self, splits: Ints) -> tuple[Ints, Ints, Floats]:
        """The left children, columns and cuts of these splits, as `pack_splits` takes them."""
        nodes = self.tree.nodes
        return nodes["child"][splits], nodes["test"][splits] >> FLAG_BITS, nodes["value"][splits]

    def subset(self, node: int) -> list[int]:
        """The positions of the levels that go the other way than missing values do."""
        return subset_levels(self.tree.subsets, int(self.tree.nodes["value"][node]))

    def leaf_outputs(self, leaves: Ints, *, hard: bool = False) -> Floats:
        """(leaves, outputs)."""
        values = self.leaf_prediction[leaves]
        outputs = np.zeros((len(leaves), self.tree.table.shape[1]))
        if self.has_labels:
            outputs[np.arange(len(leaves)), values.astype(np.intp)] = 1
        else:
            outputs[:, 0] = values
        if len(self.tree.table) and not (hard and self.has_labels):
            child = self.tree.nodes["child"][leaves]
            outputs[child < 0] = self.tree.table[-1 - child[child < 0]]
        return outputs

    def with_features(self, positions: Ints) -> Tree:
        """The same tree for a table in which column j stands at `positions[j]`."""
        nodes, splits = self.tree.nodes.copy(), self.is_split
        nodes["test"][splits] += (positions - np.arange(len(positions)))[self.feature[splits]] << FLAG_BITS
        return self.tree._replace(nodes=nodes)

    def with_thresholds(self, thresholds: Mapping[int, float]) -> Tree:
        nodes = self.tree.nodes.copy()
        nodes["value"][list(thresholds)] = list(thresholds.values())
        return self.tree._replace(nodes=nodes)

    def with_subsets(self, numbers: Mapping[int, Floats]) -> Tree:
        """The same tree with subsets on these categories, whose levels were split as these numbers or NaN."""
        nodes, subsets, end = self.tree.nodes.copy(), [self.tree.subsets], len(self.tree.subsets)
        for node in np.flatnonzero(np.isin(self.feature, list(numbers))):
            own, threshold = numbers[self.feature[node]], self.threshold[node]
            apart = own > threshold if self.missing_go_to_left[node] else own <= threshold
            subsets.append(pack_subset(np.flatnonzero(apart)))
            nodes["value"][node], end = end, end + len(subsets[-1])
            nodes["test"][node] |= CATEGORY
        return self.tree._replace(nodes=nodes, subsets=np.concatenate(subsets))

    def with_values(self, values: Floats) -> Tree:
        """The same tree with these (nodes, outputs) in place of its means."""
        nodes, leaves = self.tree.nodes.copy(), np.flatnonzero(~self.is_split)
        table = set_leaves(nodes, leaves, values[leaves], has_labels=self.has_labels)
        statistics = self._statistics._replace(impurity=self.impurity, split_values=values[self.is_split])
        return Tree(nodes, table, self.tree.subsets, statistics)

    def with_leaves(self, numbers: Floats, rows: Array, weights: Floats) -> Tree:
        """The same splits, with leaves of these rows and weights, whose rows all had these numbers."""
        nodes, leaves = self.tree.nodes.copy(), np.flatnonzero(~self.is_split)
        pack_leaves(nodes, leaves, numbers[leaves])
        sizes = rows[leaves].astype(np.int32), weights[leaves]
        statistics = Statistics("squared_error", *sizes, np.zeros(len(leaves)))
        return Tree(nodes, np.empty((0, 1)), self.tree.subsets, statistics)

    def subtree(self, kept: Ints, is_split: Bools, outputs: Floats) -> Tree:
        """The tree of these nodes, of which some stay splits and the others get these (leaves, outputs)."""
        nodes = self.tree.nodes[kept]
        nodes["child"][is_split] = np.searchsorted(kept, nodes["child"][is_split])
        table = set_leaves(nodes, np.flatnonzero(~is_split), outputs, has_labels=self.has_labels)
        by_subset = self.by_subset[kept] & is_split
        starts = nodes["value"][by_subset].astype(np.intp)
        lengths = 1 + self.tree.subsets[starts]
        nodes["value"][by_subset] = np.cumsum(lengths) - lengths
        subsets = self.tree.subsets[runs(starts, lengths)]
        return Tree(nodes, table, subsets, self._statistics_of(kept, is_split))

    @property
    def _statistics(self) -> Statistics:
        if self.tree.statistics is None:
            raise NoStatisticsError(
                "This tree was saved in model format 1, which kept no statistics of its nodes. It still "
                "predicts. For tree_, feature_importances_ or a plot, fit the model again."
            )
        return self.tree.statistics

    def _statistics_of(self, nodes: Ints, is_split: Bools) -> Statistics:
        """Those of a subtree, which has these nodes and splits some of them."""
        own, leaves = self._statistics, nodes[~is_split]
        rows, weights = self.n_node_samples[leaves].astype(np.int32), self.weighted_n_node_samples[leaves]
        if own.split_values is not None:
            return Statistics(own.criterion, rows, weights, self.impurity[nodes], self.value[nodes[is_split]])
        return Statistics(
            own.criterion, rows, weights, None if own.impurity is None else self.impurity[leaves]
        )

    def _between_children(self) -> Floats:
        """How far each split's children's means lie from its own, by the criterion, times their weights."""
        criterion, own, parents = self._statistics.criterion, self.value[1:], self.value[self.parent[1:]]
        with np.errstate(over="ignore"):
            terms = kl_div(own, parents) if criterion in ("entropy", "poisson") else (own - parents) ** 2
        n_targets = max(round(self.value[0].sum()), 1) if self._statistics.impurity is None else own.shape[1]
        terms = terms.sum(axis=1) / (n_targets * (np.log(2) if criterion == "entropy" else 1))
        return np.bincount(self.parent[1:], self.weight_share[1:] * terms, self.node_count).astype(np.float64)

    def _sum_of_leaves(self, by_leaf: Array) -> Floats:
        sums = np.zeros((self.node_count, *by_leaf.shape[1:]))
        sums[~self.is_split] = by_leaf
        return self._sum_upward(sums)

    def _sum_upward(self, sums: Floats) -> Floats:
        sum_upward(self.tree.nodes["child"].copy(), sums.reshape(self.node_count, -1))
        return sums


def pack_splits(
    n_nodes: int, splits: Ints, left: Ints, features: Ints, by_subset: Any, missing_right: Array, cuts: Floats
) -> Array:
    """Nodes with these splits, and leaves that are still blank. A cut is a threshold or a subset's start."""
    nodes = np.zeros(n_nodes, NODE)
    nodes["value"][splits] = cuts
    nodes["child"][splits] = left
    nodes["test"][splits] = (features << FLAG_BITS) + CATEGORY * by_subset + MISSING_RIGHT * missing_right
    return nodes


def pack_leaves(nodes: Array, leaves: Ints, predictions: Array, table_rows: Any = -1) -> None:
    """Give these leaves their `TreeView.leaf_prediction` and `TreeView.table_row`."""
    nodes["value"][leaves] = predictions
    nodes["child"][leaves] = -1 - table_rows
