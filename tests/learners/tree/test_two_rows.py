"""The short cut for nodes of two rows gives the trees that the full search gives."""

import numpy as np
import pytest

from bagging import ExtraTreesRegressor
from bagging._learners.tree.engine.grow import two_rows


def table(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 7))
    y = np.round(X[:, 0] + rng.normal(size=300), 1)  # some neighbours agree
    if form == "whole":
        X[:, 1:] = X[:, 1:] > 1
        X[:, 0] = rng.permutation(300)
    if form == "gaps":
        X[::5, 2] = np.nan
    return X, y


@pytest.mark.parametrize("form", ["real", "whole", "gaps"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_features": 2},
        {"max_depth": 9},
        {"min_samples_split": 3},
        {"min_samples_leaf": 2},
        {"min_weight_fraction_leaf": 0.005},
        {"min_impurity_decrease": 1e-4},
        {"max_leaf_nodes": 200},
    ],
    ids=str,
)
def test_the_trees_are_those_of_the_full_search(monkeypatch, form, options):
    X, y = table(form)
    quick = ExtraTreesRegressor(3, random_state=0, **options).fit(X, y)
    monkeypatch.setattr(two_rows, "suits", lambda *_: False)
    full = ExtraTreesRegressor(3, random_state=0, **options).fit(X, y)
    for ours, theirs in zip(quick.estimators_, full.estimators_, strict=True):
        for name in ("feature", "threshold", "value", "weighted_n_node_samples", "impurity"):
            np.testing.assert_array_equal(getattr(ours.tree_, name), getattr(theirs.tree_, name))


def test_equal_rows_with_two_targets_stay_in_one_leaf():
    X = np.repeat(np.arange(50.0), 2)[:, None] / 3
    y = np.random.default_rng(0).normal(size=100)
    weights = np.tile([1, 3], 50)
    model = ExtraTreesRegressor(2, random_state=0).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(model.predict(X[::2]), (y[::2] + 3 * y[1::2]) / 4)
