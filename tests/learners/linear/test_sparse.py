"""Linear models on sparse matrices."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

import bagging
from bagging import AutoBaggingClassifier, BaggingRegressor, LinearClassifier, LinearRegressor


def table(n_rows=600, n_columns=800):
    rng = np.random.default_rng(0)
    X = sparse.random(n_rows, n_columns, 0.03, "csr", random_state=0)
    return X, X @ rng.normal(size=n_columns), rng.uniform(0.5, 2, n_rows)


def test_ridge_is_that_of_scikit_learn():
    X, y, weights = table()
    ours = LinearRegressor(0.5).fit(X, y, weights)
    theirs = Ridge(0.5).fit(X.toarray(), y, weights)
    assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-3)
    assert ours.predict(X) == pytest.approx(theirs.predict(X), abs=1e-3)
    assert ours.predict(X.toarray()) == pytest.approx(ours.predict(X))


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_logistic_regression_is_that_of_scikit_learn(edges):
    X, y, weights = table()
    ours = LinearClassifier(0.5).fit(X, np.digitize(y, edges), weights)
    theirs = LogisticRegression(C=2, tol=1e-8, max_iter=1000).fit(X, np.digitize(y, edges), weights)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=5e-3)


def test_a_bag_is_honest_and_whole(tmp_path):
    X, y, _ = table()
    model = BaggingRegressor(LinearRegressor(), 16, max_features=0.5, random_state=0)
    assert model.fit(X, np.random.default_rng(1).normal(size=600)).oob_score_ < 0.02
    bagging.save(model.fit(X, y), tmp_path / "m.bag")
    assert (bagging.load(tmp_path / "m.bag").predict(X) == model.predict(X)).all()
    assert np.isfinite(model.estimators_[0].predict(X[:, model.estimators_features_[0]])).all()


def test_the_automatic_bag_is_as_good_as_logistic_regression():
    X, y, _ = table(2000, 400)
    ours = AutoBaggingClassifier(effort="fast", random_state=0).fit(X[:1200], y[:1200] > 0)
    theirs = LogisticRegression().fit(X[:1200], y[:1200] > 0)
    assert ours.score(X[1200:], y[1200:] > 0) > theirs.score(X[1200:], y[1200:] > 0) - 0.03


def test_knots_are_refused():
    X, y, _ = table()
    with pytest.raises(ValueError, match="knots"):
        LinearRegressor(knots=3).fit(X, y)
