"""Boosted trees against scikit-learn's, brute force and closed forms."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from samples import rng
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from bagging import BoostedTreesClassifier, BoostedTreesRegressor
from bagging._learners.tree.engine.boost.bins import bin_columns, find_thresholds
from bagging._learners.tree.engine.boost.run import Run
from bagging._learners.tree.engine.boost.state import SQUARED, Rules, make_table

PLAIN = {"max_features": 1.0, "early_stopping": False, "min_samples_leaf": 1, "random_state": 0}
STUMP = PLAIN | {"max_iter": 1, "max_leaf_nodes": 2, "learning_rate": 1.0, "l2_regularization": 0.0}


def grid(n_columns):
    X = rng().integers(0, 12, (900, n_columns)).astype(float)
    signal = np.sin(X[:, 0]) + X[:, 1] * X[:, -1] / 60
    X[rng(1).random(X.shape) < 0.1] = np.nan
    return X, signal


@pytest.mark.parametrize("n_columns", [3, 13])
@pytest.mark.parametrize("task", ["squared_error", "squared_log_error", "poisson", 2, 4])
def test_the_trees_are_scikit_learns(task, n_columns):
    X, signal = grid(n_columns)
    noisy, weights = signal + rng(2).normal(size=900), rng(3).uniform(0.5, 1.5, 900)
    weights /= weights.mean()
    rules = PLAIN | {"max_iter": 4, "max_leaf_nodes": 6, "max_depth": 3, "learning_rate": 0.3}
    if isinstance(task, int):
        y, rules["l2_regularization"] = pd.qcut(noisy, task, labels=False), 2.0
        ours = BoostedTreesClassifier(**rules).fit(X, y, weights).predict_proba(X)
        theirs = HistGradientBoostingClassifier(**rules).fit(X, y, weights).predict_proba(X)
    else:
        y = np.exp(noisy / 3)
        y /= np.average(y, weights=weights)  # the unit in which the Poisson hessians meet the penalty
        rules["l2_regularization"] = 2.0
        ours = BoostedTreesRegressor(loss=task, **rules).fit(X, y, weights).predict(X)
        if task == "squared_log_error":
            theirs = np.expm1(HistGradientBoostingRegressor(**rules).fit(X, np.log1p(y), weights).predict(X))
        else:
            theirs = HistGradientBoostingRegressor(loss=task, **rules).fit(X, y, weights).predict(X)
    assert np.allclose(ours, theirs, atol=3e-4)


@pytest.mark.parametrize("seed", range(5))
def test_leaves_of_the_absolute_error_are_weighted_medians(seed):
    side, weights = np.arange(200) % 2, rng(seed).uniform(0.1, 3, 200)
    y = 20 * side + rng(seed).standard_cauchy(200).round(seed % 3)
    model = BoostedTreesRegressor(loss="absolute_error", **STUMP).fit(side[:, None], y, weights)
    for own, found in enumerate(model.predict([[0], [1]])):
        costs = abs(y[side == own, None] - y).T @ weights[side == own]
        assert found == pytest.approx(y[costs.argmin()], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_subset_is_the_best_of_all_with_missing_as_a_level(seed):
    codes = np.arange(700) % 7
    y = rng(seed).normal(size=7)[codes] + rng(seed).normal(size=700)
    X = np.where(codes == 6, np.nan, codes)[:, None]
    found = BoostedTreesRegressor(categorical_features=[0], **STUMP).fit(X, y).predict(X)
    sides = [np.array(side)[codes] for side in product([False, True], repeat=7)][1:-1]
    least = min(y[side].var() * side.sum() + y[~side].var() * (~side).sum() for side in sides)
    assert ((found - y) ** 2).sum() == pytest.approx(least)


def test_leaves_keep_their_least_size_and_gaps_join_the_larger_side():
    X = np.arange(50.0)[:, None]
    for y, edge in (X[:, 0] < 2, 9), (X[:, 0] > 47, 41):
        model = BoostedTreesRegressor(**STUMP | {"min_samples_leaf": 9}).fit(X, y * 1.0)
        assert np.flatnonzero(np.diff(model.predict(X))).tolist() == [edge - 1]
        assert model.predict([[np.nan]]) == model.predict([[25]])


@pytest.mark.parametrize("seed", range(6))
def test_the_nodes_send_rows_where_the_bins_did(seed):
    """With samples of the columns, gaps, and 2 to 400 levels. One row walks, and many are swept."""
    levels = np.array([2, 5, 70, 400, 0, 0, 0, 0, 0, 0])
    X = rng(seed).normal(size=(1500, 10)).round(seed)
    X[:, :4] = rng(seed).integers(levels[:4], size=(1500, 4))
    X[rng(seed + 1).random(X.shape) < 0.2] = np.nan
    y = np.nansum(np.sin(3 * X), axis=1) + np.isnan(X[:, 5])
    table = make_table(
        bin_columns(X, levels > 0, 40, 1), np.arange(1500), np.arange(10), y[:, None], y * 0 + 1
    )
    run = Run(table, Rules(SQUARED, 0.5, 12, 9, 1, 0.0, 0.4), rng(), np.zeros(1, np.int32))
    [trees] = run.grow(30)
    assert {0, 1, 2, 3, 5} <= set(trees.used_columns())
    assert np.allclose(trees.predict(X), run.scores_from(0), atol=1e-4)
    assert np.array_equal(trees.predict(X)[:40], np.vstack([trees.predict(row[None]) for row in X[:40]]))
    assert trees.leaf_rows.sum() == 30 * 1500


def test_thresholds_separate_neighbours_and_do_not_waste_bins_on_a_common_value():
    values = np.array([-1.7e308, -5e-324, 0, 1, 1 + 2**-52, 1.7e308, 1.79e308])
    assert np.searchsorted(find_thresholds(values, 63), values).tolist() == list(range(7))
    values = np.append(np.zeros(9000), rng().random(1000))
    sizes = np.bincount(np.searchsorted(find_thresholds(values, 51), values))
    assert 48 <= len(sizes) <= 51
    assert sizes[1:].max() < 25
