"""Pruning, as a step after growing: which rows grow the tree, and which choose its subtree."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bagging._core import Target, assign_folds
from bagging._learners.tree.engine.layout import Tree
from bagging._learners.tree.rules import amount
from bagging._learners.tree.subtrees import LearningSet, Subtrees
from bagging._util.arguments import refusal
from bagging._util.types import Floats, Ints

FOLDS = 10
_METHODS = ("cv", "holdout", "learning_set")


def is_pruned(tree: Any) -> bool:
    """Whether a tree's arguments, which are checked here, ask for any pruning."""
    alpha = amount("ccp_alpha", tree.ccp_alpha)
    if tree.prune is not None and not (isinstance(tree.prune, str) and tree.prune in _METHODS):
        raise refusal("prune", tree.prune, f"None or one of {_METHODS}")
    return bool(alpha) or tree.prune is not None


class PruningGrower:
    """Grows trees with `grower`, and prunes them. `ccp_alpha` is applied first, and then `prune`.

    `learning_set` weights the rows for the method of that name. `batch_size` trees are grown at a time.
    """

    def __init__(
        self, grower: Any, estimator: Any, data: Any, target: Target, learning_set: Floats, batch_size: int
    ) -> None:
        self.grower, self.learning_set, self.batch_size = grower, learning_set, batch_size
        self.method, self.ccp_alpha = estimator.prune, float(estimator.ccp_alpha)
        self.rows = LearningSet(data, target)

    def grow(self, weights: Floats, features: Ints | None, seeds: Sequence[int]) -> list[Tree]:
        """As `Grower.grow`."""
        tests = np.broadcast_to(self.learning_set, weights.shape)
        if self.method == "holdout":
            tests = weights * [_folds(own, seed) == 0 for own, seed in zip(weights, seeds, strict=True)]
            weights = weights - tests
        trees = self._grow(weights, features, seeds)
        for k, tree in enumerate(trees):
            if self.method is None or len(tree.nodes) == 1:
                continue
            subtrees = Subtrees(tree, self.rows, weights[k], "error")
            alphas = subtrees.alphas()
            if self.method == "cv":
                pool = None if features is None else features[k]
                losses = sum(self._fold_losses(weights[k], pool, seeds[k], alphas), np.zeros((2, 1)))
            else:
                losses = subtrees.losses(tests[k], alphas)
            loss, rounding = losses
            trees[k] = subtrees.at(alphas[loss - rounding <= loss.min()][-1])  # ties go to the smaller
        return trees

    def _grow(self, weights: Floats, features: Ints | None, seeds: Sequence[int]) -> list[Tree]:
        trees = self.grower.grow(weights, features, seeds)
        if not self.ccp_alpha:
            return trees
        alpha = self.ccp_alpha / self.rows.unit / self.rows.unit
        return [
            Subtrees(tree, self.rows, own, "impurity").at(alpha)
            for tree, own in zip(trees, weights, strict=True)
        ]

    def _fold_losses(self, weights: Floats, pool: Ints | None, seed: int, alphas: Floats) -> Iterator[Floats]:
        """Each fold's losses, at the geometric mean of the prices over which each subtree is the best."""
        middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
        folds = _folds(weights, seed)
        numbers = np.arange(folds.max() + 1)
        for start in range(0, len(numbers), self.batch_size):
            tests = weights * (folds == numbers[start : start + self.batch_size, None])
            pools = None if pool is None else np.tile(pool, (len(tests), 1))
            for tree, test in zip(
                self._grow(weights - tests, pools, [seed] * len(tests)), tests, strict=True
            ):
                yield Subtrees(tree, self.rows, weights - test, "error").losses(test, middles)


def _folds(weights: Floats, seed: int) -> Ints:
    """Each row's fold, or -1 if it has no weight or is the only row. A row's copies are its weight."""
    rows, folds = np.flatnonzero(weights), np.full(len(weights), -1)
    if len(rows) > 1:
        folds[rows] = assign_folds(np.random.default_rng(seed), len(rows), FOLDS)
    return folds
