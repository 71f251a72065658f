"""Survival trees are grown as regression trees, on martingale residuals.

A row's residual at a time is its events so far, less those that the average hazard gives. Its sum over a
node is the numerator of the log-rank test. Several times let the splits see hazards that cross.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from bagging._core import Survival, Target
from bagging._data import Encoded, Encoding, PreparedData
from bagging._learners.base import Draw, Learner
from bagging._learners.survival.members import SurvivalTrees
from bagging._learners.tree import TreeLearner, TreeRegressor, leaves_of
from bagging._util.types import Floats, Ints

_HORIZONS = np.array([1 / 3, 2 / 3, 1])  # shares of the events, by whose times the residuals are taken
_PRIOR_EVENTS = 1.0  # observed and expected in every leaf, which shrink its risk towards the average


class SurvivalLearner(Learner):
    members = SurvivalTrees
    task: Survival

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        super().__init__(estimator, prepared, threads)
        event, time = prepared.target.values.T
        self.exits = self.task.timeline.exits(event > 0, time)
        residuals = Target.of_numbers(self._residuals())
        relabelled = replace(prepared, X=Encoded(self.columns, self.data), target=residuals)
        self.regression = TreeLearner(_as_regressor(estimator), relabelled, threads)
        self.batch_size = self.regression.batch_size

    @classmethod
    def encoding(cls, estimator: Any) -> Encoding:
        return TreeLearner.encoding(_as_regressor(estimator))

    @classmethod
    def caution(cls, estimator: Any, columns: Any) -> str | None:
        return TreeLearner.caution(_as_regressor(estimator), columns)

    def fit(self, draws: Sequence[Draw]) -> SurvivalTrees:
        """The nodes of all these trees are numbered together, so that small trees share the work."""
        grown = self.regression.fit(draws)
        counts, _ = self.regression.row_weights.of(draws)
        roots = np.cumsum([0, *(len(tree.nodes) for tree in grown.trees)])
        drawn = [np.flatnonzero(own) for own in counts]
        leaves = [roots[k] + leaves_of(tree, self.data, drawn[k]) for k, tree in enumerate(grown.trees)]
        places = np.concatenate(leaves), self.exits[np.concatenate(drawn)]
        shape = roots[-1], self.task.timeline.n_exits
        exits = sparse.csr_matrix((counts[counts > 0].astype(np.float64), places), shape)
        risks = np.split(self._risks(exits, np.bincount(places[0], minlength=shape[0])), roots[1:-1])
        trees = [grown.view(k).with_numbers(own) for k, own in enumerate(risks)]
        return SurvivalTrees(
            self.template, self.columns, self.task, trees, grown.features, grown.seeds, exits
        )

    def cancel(self) -> None:
        self.regression.cancel()

    def _risks(self, exits: Any, n_rows: Ints) -> Floats:
        """Give each node the logarithm of its observed events over its expected ones."""
        codes = np.arange(exits.shape[1])
        per_exit = np.column_stack(
            [np.ones(len(codes)), codes % 2, self.task.timeline.cumulative[codes // 2]]
        )
        weight, observed, expected = (exits @ per_exit).T
        unit = np.divide(weight, n_rows, out=np.ones(len(weight)), where=n_rows > 0)  # a row's mean weight
        return np.log((observed / unit + _PRIOR_EVENTS) / (expected / unit + _PRIOR_EVENTS))

    def _residuals(self) -> Floats:
        """(rows, horizons). A horizon is the last stage that counts."""
        stages, events = np.divmod(self.exits, 2)
        weights = 1 if self.prepared.weights is None else self.prepared.weights
        so_far = np.cumsum(np.bincount(stages, events * weights))
        horizons = np.unique(np.searchsorted(so_far, _HORIZONS * so_far[-1]))
        observed = events[:, None] * (stages[:, None] <= horizons)
        return observed - self.task.timeline.cumulative[np.minimum(stages[:, None], horizons)]


def _as_regressor(estimator: Any) -> TreeRegressor:
    return TreeRegressor(**estimator.get_params(deep=False))
