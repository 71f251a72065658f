"""Boosted trees behind the learner seam."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._core import Task, independent_units
from bagging._data import Encoding, PreparedData, check_dense
from bagging._learners.base import Draw, Learner, features_of, read_min_category_size
from bagging._learners.boosted.estimators import BoostedTreesClassifier, BoostedTreesRegressor
from bagging._learners.boosted.members import Boosters
from bagging._learners.boosted.objective import Objective, loss_names
from bagging._learners.boosted.training import Examples, Recipe, train
from bagging._learners.tree.engine.boost.bins import MAX_BINS, bin_columns
from bagging._learners.tree.engine.boost.state import Rules
from bagging._util.arguments import check_argument, check_flag, check_whole, is_auto, is_number, is_whole
from bagging._util.types import Table

_MOST = 2**30  # of rows, rounds or depth
_MAX_LEAVES = 4096  # each has a histogram
_BINS_PER_ROOT = 1.5  # of the rows. On a small table, more bins cost most of the time and gain nothing.
_LEAST_AUTO_BINS = 63


class BoostingLearner(Learner):
    """Bins the columns once, and boosts trees on each draw."""

    members = Boosters

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        self.recipe = _read_recipe(estimator, prepared.target.task)
        truth = prepared.target.with_loss(estimator.loss).as_outputs()
        max_bins = _count_bins(estimator, len(truth))
        super().__init__(estimator, prepared, threads)
        X, is_category = check_dense(self.data), self.columns.is_category
        # X is kept with its bins, so its id stays its own.
        key = "bins", id(X), max_bins
        _, bins = prepared.shared(key, lambda: (X, bin_columns(X, is_category, max_bins, threads)))
        units = independent_units(len(truth), prepared.groups, prepared.block_length)
        self.examples = Examples(bins, truth, units)
        self._stop = np.zeros(1, np.int32)

    @classmethod
    def encoding(cls, estimator: Any) -> Encoding:
        most = estimator.max_categories
        if not is_auto(most):
            check_whole(estimator, "max_categories", 1, MAX_BINS)
            most = int(most)
        return Encoding(estimator.categorical_features, read_min_category_size(estimator), most)

    @classmethod
    def for_command(cls, name: str, X: Table, task_type: type[Task], *, min_category_size: int | str) -> Any:
        kind = task_type.choose(classification=BoostedTreesClassifier, regression=BoostedTreesRegressor)
        return kind(min_category_size=min_category_size)

    def fit(self, draws: Sequence[Draw]) -> Boosters:
        sums = []
        for draw in draws:
            columns = np.arange(self.columns.width)
            if draw.features is not None:
                columns = np.unique(self.columns.drawn(draw.features))
            sums.append(train(self.recipe, self.examples, draw.counts, columns, draw.seed, self._stop))
        seeds = [draw.seed for draw in draws]
        objective = self.recipe.objective
        return Boosters(self.template, self.columns, self.task, objective, sums, features_of(draws), seeds)

    def cancel(self) -> None:
        self._stop[0] = 1


def _read_recipe(estimator: Any, task: Task) -> Recipe:
    """Check the arguments that say how to boost."""
    names = loss_names(task)
    is_known = isinstance(estimator.loss, str) and estimator.loss in names
    check_argument(estimator, "loss", is_known, " or ".join(map(repr, names)))
    objective = Objective.of(estimator.loss, task)
    l2 = estimator.l2_regularization
    check_argument(estimator, "l2_regularization", is_number(l2) and 0 <= l2 < math.inf, "at least 0")
    check_argument(estimator, "max_features", not is_whole(estimator.max_features), "a share, such as 1.0")
    check_flag(estimator, "early_stopping")
    rules = Rules(
        loss=objective.code,
        learning_rate=_share(estimator, "learning_rate"),
        max_leaves=_limit(estimator, "max_leaf_nodes", 2, _MAX_LEAVES),
        max_depth=_limit(estimator, "max_depth", 1, _MOST),
        min_leaf=_count(estimator, "min_samples_leaf", 1, _MOST),
        l2=float(l2),
        column_share=_share(estimator, "max_features"),
    )
    return Recipe(
        objective,
        rules,
        max_rounds=_count(estimator, "max_iter", 1, 10**6),
        aside=_share(estimator, "validation_fraction") if estimator.early_stopping else 0.0,
        patience=_count(estimator, "n_iter_no_change", 1, _MOST),
    )


def _count_bins(estimator: Any, n_rows: int) -> int:
    if isinstance(estimator.max_bins, str) and estimator.max_bins == "auto":
        return min(max(int(_BINS_PER_ROOT * math.sqrt(n_rows)), _LEAST_AUTO_BINS), MAX_BINS)
    return _count(estimator, "max_bins", 2, MAX_BINS)


def _share(estimator: Any, name: str) -> float:
    value = getattr(estimator, name)
    check_argument(estimator, name, is_number(value) and 0 < value <= 1, "above 0 and at most 1")
    return float(value)


def _count(estimator: Any, name: str, least: int, most: int) -> int:
    check_whole(estimator, name, least, most)
    return int(getattr(estimator, name))


def _limit(estimator: Any, name: str, least: int, most: int) -> int:
    """Read a count for which None means `most`."""
    return most if getattr(estimator, name) is None else _count(estimator, name, least, most)
