"""Survival trees are grown as regression trees, on each row's events over its exposure.

A row's *exposure* is the number of events that the average hazard gives in its time, and it is also the
row's weight. A node's mean is then its observed over its expected events, however early its rows were
censored, and a split's gain is close to the log-rank statistic. Some trees look only at the early or the
late events, and so see hazards that cross.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from bagging._core import Survival, Target
from bagging._data import Encoded, Encoding, PreparedData
from bagging._learners.base import Draw, Learner
from bagging._learners.survival.members import SurvivalTrees
from bagging._learners.tree import TreeLearner, TreeRegressor, TreeView, leaves_of
from bagging._util.types import Array, Floats, Ints

_PRIOR_EVENTS = 5.0  # that a node is taken to have had at its parent's rate


class _Window(NamedTuple):
    """Grows trees on the events of some stages."""

    exposure: Floats
    learner: TreeLearner


class SurvivalLearner(Learner):
    members = SurvivalTrees
    task: Survival

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        super().__init__(estimator, prepared, threads)
        event, time = prepared.target.values.T
        self.exits = self.task.timeline.exits(event > 0, time)
        weights = 1 if prepared.weights is None else prepared.weights
        so_far = np.cumsum(np.bincount(self.exits // 2, event * weights))
        middle, last = np.searchsorted(so_far, [so_far[-1] / 2, so_far[-1]])
        stretches = [(0, last), (0, middle), (middle, last)] if middle < last else [(0, last)]
        self.windows = [self._window(*stretch, threads) for stretch in stretches]
        self.batch_size = self.windows[0].learner.batch_size

    @classmethod
    def encoding(cls, estimator: Any) -> Encoding:
        return TreeLearner.encoding(_as_regressor(estimator))

    @classmethod
    def caution(cls, estimator: Any, columns: Any) -> str | None:
        return TreeLearner.caution(_as_regressor(estimator), columns)

    def fit(self, draws: Sequence[Draw]) -> SurvivalTrees:
        """The nodes of all these trees are numbered together, so that small trees share the work."""
        counts, _ = self.windows[0].learner.row_weights.of(draws)
        seeds = [draw.seed for draw in draws]
        trees = self._grow(counts, np.array(seeds))
        roots = np.cumsum([0, *(len(tree.nodes) for tree in trees)])
        owners, rows = np.nonzero(counts)
        ends = np.searchsorted(owners, range(len(trees) + 1))
        leaves = [leaves_of(tree, self.data, rows[ends[k] : ends[k + 1]]) for k, tree in enumerate(trees)]
        nodes = np.concatenate(leaves) + roots[owners]
        shape = roots[-1], self.task.timeline.n_exits
        exits = sparse.csr_matrix((counts[owners, rows].astype(np.float64), (nodes, self.exits[rows])), shape)
        stages, events = np.divmod(np.arange(shape[1]), 2)
        by_exit = np.column_stack([np.ones(shape[1]), events, self.task.timeline.cumulative[stages]])
        sums = np.column_stack([np.bincount(nodes, minlength=shape[0]), exits @ by_exit])
        trees = _with_risks(trees, roots, sums)
        return SurvivalTrees(self.template, self.columns, self.task, trees, [None] * len(trees), seeds, exits)

    def cancel(self) -> None:
        for window in self.windows:
            window.learner.cancel()

    def _window(self, start: int, end: int, threads: int) -> _Window:
        """It holds the stages after the first `start`, up to `end`."""
        stages, events = np.divmod(self.exits, 2)
        cumulative = self.task.timeline.cumulative
        exposure = cumulative[stages.clip(start, end)] - cumulative[start]
        rates = np.divide(events * (stages <= end), exposure, out=np.zeros(len(stages)), where=exposure > 0)
        data = replace(
            self.prepared, X=Encoded(self.columns, self.data), target=Target.of_numbers(rates[:, None])
        )
        return _Window(exposure, TreeLearner(_as_regressor(self.template), data, threads))

    def _grow(self, counts: Array, seeds: Ints) -> list[Any]:
        """By their seeds, half the trees get the whole time, and a quarter each of its parts."""
        turns = seeds % 4 % len(self.windows)
        trees: dict[int, Any] = {}
        for turn in np.unique(turns):
            exposure, learner = self.windows[turn]
            own = np.flatnonzero(turns == turn)
            weights = counts[own] * exposure
            is_unexposed = ~weights.any(axis=1)
            weights[is_unexposed] = counts[own[is_unexposed]]  # all rates are 0 there, which gives one leaf
            trees.update(
                zip(own.tolist(), learner.grower.grow(weights, None, seeds[own].tolist()), strict=True)
            )
        return [trees[k] for k in range(len(seeds))]


def _with_risks(trees: list[Any], roots: Ints, sums: Floats) -> list[Any]:
    """Give the leaves their risks, and their rows' own weights in place of their exposures."""
    nodes = np.concatenate([tree.nodes for tree in trees], dtype=trees[0].nodes.dtype)
    view = TreeView(trees[0]._replace(nodes=nodes), has_labels=False)
    left = np.where(view.is_split, view.children_left + np.repeat(roots[:-1], np.diff(roots)), -1)
    whole: Any = view.with_leaves(_risks(roots[:-1], left, sums), sums[:, 0], sums[:, 1])
    _, rows, weights, impurity, _ = whole.statistics
    first_leaves = (roots + np.arange(len(roots))) // 2
    rebuilt = []
    for k, tree in enumerate(trees):
        own = slice(first_leaves[k], first_leaves[k + 1])
        statistics = whole.statistics._replace(rows=rows[own], weights=weights[own], impurity=impurity[own])
        rebuilt.append(tree._replace(nodes=whole.nodes[roots[k] : roots[k + 1]], statistics=statistics))
    return rebuilt


def _risks(roots: Ints, left: Ints, sums: Floats) -> Floats:
    """Give each node the logarithm of its observed over its expected events, shrunk towards its parent's.

    `sums` has each leaf's rows, weight, events and exposure, and gets those of the splits. A leaf whose rows
    were all censored early thus keeps the risk of its surroundings.
    """
    levels = []
    nodes = roots
    while len(nodes):
        splits = nodes[left[nodes] >= 0]
        levels.append(splits)
        nodes = np.concatenate([left[splits], left[splits] + 1])
    for splits in reversed(levels):
        sums[splits] = sums[left[splits]] + sums[left[splits] + 1]
    observed, expected = sums[:, 2:].T * (sums[:, 0] / sums[:, 1])  # in rows, whatever the weights' scale
    rates = (observed + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
    for splits in levels:
        both = np.add.outer([0, 1], left[splits])
        rates[both] = (observed[both] + _PRIOR_EVENTS) / (expected[both] + _PRIOR_EVENTS / rates[splits])
    return np.log(rates)


def _as_regressor(estimator: Any) -> TreeRegressor:
    return TreeRegressor(**estimator.get_params(deep=False))
