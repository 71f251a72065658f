"""One tree's nested subtrees (Breiman, Friedman, Olshen and Stone 1984, chapter 3).

At a price alpha for each leaf, the best subtree has the least cost + alpha * leaves, where the cost is a mean
over the rows. It keeps exactly the splits whose own price is above alpha.
"""

from typing import Any, Literal

import numpy as np

from bagging._core import Target
from bagging._learners.tree.engine.layout import Tree
from bagging._learners.tree.engine.prune import sum_upward, weakest_links
from bagging._learners.tree.forest import leaves_of
from bagging._learners.tree.grower import as_numbers, unit_of
from bagging._learners.tree.view import TreeView, has_labels
from bagging._util.types import Array, Floats

Cost = Literal["error", "impurity"]
"""Misclassification or squared error; or the criterion by which the tree was grown."""


class LearningSet:
    """Targets are centred and scaled, so that sums and squares keep their digits."""

    def __init__(self, data: Any, target: Target) -> None:
        self.data, self.n_outputs, self.has_labels = data, target.n_outputs, has_labels(target.task)
        self.values, self.centre, self.unit = as_numbers(target), np.zeros(1), 1.0
        if target.task.has_residuals:
            self.unit = unit_of(target.values)
            self.centre = np.median(target.values / self.unit, axis=0)
            self.values = target.values / self.unit - self.centre

    def node_sums(self, tree: Tree, children: Array, weights: Floats) -> Floats:
        """For each node: its weight, then that of each class or the weighted sum of each target."""
        rows = np.flatnonzero(weights)
        leaves, amounts = leaves_of(tree, self.data, rows), weights[rows]
        n_nodes, width = len(children), 1 + self.n_outputs
        sums = np.zeros((n_nodes, width))
        if self.has_labels:
            sums.ravel()[:] = np.bincount(leaves * width + 1 + self.values[rows], amounts, sums.size)
        else:
            for k in range(self.n_outputs):
                sums[:, 1 + k] = np.bincount(leaves, amounts * self.values[rows, k], n_nodes)
        sums[:, 0] = np.bincount(leaves, amounts, n_nodes)
        sum_upward(children, sums)
        return sums


class Subtrees:
    """The subtrees of a tree that was grown with these weights. Squared errors are in `rows.unit` squared."""

    def __init__(self, tree: Tree, rows: LearningSet, weights: Floats, cost: Cost) -> None:
        assert tree.statistics is not None
        self.tree, self.view, self.rows = tree, TreeView(tree, rows.has_labels), rows
        self.predicts_means = tree.statistics.split_values is None
        self.children = self.view.children_left
        self.splits = np.flatnonzero(self.children > 0)
        sums = rows.node_sums(tree, self.children, weights)
        self.means = sums[:, 1:] / np.maximum(sums[:, :1], 1e-300)
        if not self.predicts_means:
            self.means = self.view.value / rows.unit - rows.centre
        gains = np.zeros(len(sums))
        # These sums keep their range where a squared error in the targets' own units may not.
        if cost == "error" or (tree.statistics.criterion == "squared_error" and self.predicts_means):
            gains[self.splits] = np.maximum(self._gains(sums), 0) / sums[0, 0]
        else:
            gains = self.view.impurity_decrease / rows.unit / rows.unit
        self.prices = weakest_links(self.children, gains)

    def alphas(self) -> Floats:
        """The least price of each subtree, rising from 0 to that of the root alone."""
        prices = np.sort(self.prices)
        # Prices that differ only by rounding are one step.
        return prices[np.append(prices[1:] > prices[:-1] * (1 + 1e-9), True)]

    def losses(self, weights: Floats, alphas: Floats) -> Floats:
        """How much more cost the subtree at each price has than the whole tree, summed with these weights.

        That is the first row. The second bounds its rounding error.
        """
        gains = self._gains(self.rows.node_sums(self.tree, self.children, weights))
        steps = np.searchsorted(alphas, self.prices[self.splits])
        by_step = [
            np.bincount(steps, terms, len(alphas) + 1)[:-1] for terms in (gains, 1e-12 * np.abs(gains))
        ]
        return np.cumsum(by_step, axis=1)

    def at(self, alpha: float) -> Tree:
        """The subtree at this price, as a tree of its own without unused nodes, outputs or subsets."""
        stays = self.prices > alpha
        is_kept = np.zeros(len(stays), bool)
        is_kept[0] = is_kept[self.children[stays]] = is_kept[self.children[stays] + 1] = True
        kept = np.flatnonzero(is_kept)
        is_split = stays[kept]
        leaves = kept[~is_split]
        outputs = (self.means[leaves] + self.rows.centre) * self.rows.unit
        is_old = self.children[leaves] <= 0
        outputs[is_old] = self.view.leaf_outputs(leaves[is_old])
        outputs = outputs if self.predicts_means else self.view.value[leaves]
        return self.view.subtree(kept, is_split, outputs)

    def _gains(self, sums: Floats) -> Floats:
        """The error that each split saves on the rows that have these sums."""
        sides = self.children[self.splits] + np.arange(2)[:, None]
        if self.rows.has_labels:
            labels = 1 + self.means.argmax(axis=1)
            return (sums[sides, labels[sides]] - sums[sides, labels[self.splits]]).sum(axis=0)
        weight, own, parent = sums[sides, :1], self.means[sides], self.means[self.splits]
        shift, residual = own - parent, sums[sides, 1:] - weight * own
        return (shift * (2 * residual + weight * shift)).sum(axis=(0, 2)) / self.rows.n_outputs
