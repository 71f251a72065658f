import numpy as np
import pandas as pd
import pytest
from samples import rng
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, out_of_bag


@pytest.mark.parametrize("member", [TreeClassifier(min_samples_leaf=5), LogisticRegression()], ids=type)
def test_the_fall_is_that_of_predicting_again(member):
    X = pd.DataFrame(rng().normal(size=(150, 3)), columns=list("abc"))
    y = X["a"].to_numpy() + rng(1).normal(size=150) > 0.5
    model = BaggingClassifier(member, 12, oob_score=True, random_state=0).fit(X, y)
    unseen = np.array([~np.isin(np.arange(150), drawn) for drawn in model.estimators_samples_])
    rows = np.flatnonzero(unseen.any(axis=0))

    def auc(table):
        votes = (model.predict_members(table)[:, :, 1] * unseen).sum(axis=0)
        return roc_auc_score(y[rows], votes[rows] / unseen.sum(axis=0)[rows])

    shuffles, donors, falls = np.random.default_rng(0), np.arange(150), []
    for _ in range(5):
        donors[rows] = shuffles.permutation(rows)
        falls.append([auc(X) - auc(X.assign(**{name: X[name].to_numpy()[donors]})) for name in X])
    found = out_of_bag(model, X, y).importance(scoring="roc_auc")
    assert found.mean == pytest.approx(np.mean(falls, axis=0), abs=1e-3)
    assert "Fall in roc_auc" in repr(found)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_linear_effect_costs_twice_its_variance(form):
    X = rng().normal(size=(3000, 3)) * [1, 1, 0]
    y, X = X @ [2, 1, 0], form(X)
    oob = out_of_bag(BaggingRegressor(LinearRegression(), 10, random_state=0).fit(X, y), X, y)
    assert oob.importance(scoring="neg_mean_squared_error").mean == pytest.approx([8, 2, 0], rel=0.1)


@pytest.mark.parametrize("size", [1, 5], ids=["rows", "groups"])
def test_noise_stays_within_its_standard_error(size):
    ratios = []
    for seed in range(6):
        X = rng(seed).normal(size=(120, 8)).repeat(size, axis=0)
        y, groups = rng(seed + 99).normal(size=120).repeat(size), np.arange(120).repeat(size)
        model = BaggingRegressor(n_estimators=40, random_state=0).fit(X, y, groups=groups)
        found = out_of_bag(model, X, y).importance(scoring=lambda m, X, y: -np.mean((m.predict(X) - y) ** 2))
        ratios += list(found.mean / found.standard_error)
    assert abs(np.mean(ratios)) < 0.5
    assert 0.6 < np.std(ratios) < 1.5
