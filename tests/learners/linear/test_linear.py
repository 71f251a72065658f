import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bagging import BaggingClassifier, BaggingRegressor, LinearClassifier, LinearRegressor

pytestmark = pytest.mark.filterwarnings("error")


def draws(bag):
    return zip(bag.estimators_samples_, bag.estimators_features_, strict=True)


@pytest.mark.parametrize("columns", [{}, {"max_features": 4}, {"bootstrap_features": True}], ids=str)
@pytest.mark.parametrize(("n_rows", "n_columns"), [(200, 6), (20, 50)])
def test_ridge_members_are_scikit_learns(columns, n_rows, n_columns):
    X, y = hills(n_rows, columns=n_columns)
    X, y = 100 + 5 * X, np.c_[y, X[:, 3]]
    bag = BaggingRegressor(LinearRegressor(3.0, scale=False), 4, random_state=0, **columns).fit(X, y)
    expected = [Ridge(3.0).fit(X[rows][:, own], y[rows]).predict(X[:, own]) for rows, own in draws(bag)]
    np.testing.assert_allclose(bag.predict_members(X), expected, atol=1e-7)
    np.testing.assert_allclose(bag.predict(X), np.mean(expected, axis=0), atol=1e-7)
    np.testing.assert_allclose(X @ bag.coef_.T + bag.intercept_, bag.predict(X), atol=1e-7)


@pytest.mark.parametrize("columns", [{}, {"bootstrap_features": True}], ids=str)
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_classes"), [(100, 6, 2), (900, 6, 2), (900, 8, 4), (60, 200, 3)]
)
def test_logistic_members_are_scikit_learns(columns, n_rows, n_columns, n_classes):
    X, y = blobs(n_rows, classes=n_classes, columns=n_columns)
    bag = BaggingClassifier(LinearClassifier(4.0, scale=False), 3, random_state=0, **columns).fit(X, y)
    peer = LogisticRegression(C=0.25, tol=1e-10, max_iter=5000)
    expected = [peer.fit(X[rows][:, own], y[rows]).predict_proba(X[:, own]) for rows, own in draws(bag)]
    np.testing.assert_allclose(bag.predict_members(X), expected, atol=4e-3)


def test_scaled_columns_and_weights():
    (X, y), weights = hills(150), rng().random(150) * 3
    X = X * 10.0 ** np.arange(6)
    scaled = StandardScaler().fit(X, sample_weight=weights).transform(X)
    expected = Ridge(20).fit(scaled, y, weights).predict(scaled)
    np.testing.assert_allclose(LinearRegressor(20).fit(X, y, weights).predict(X), expected, atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_classifiers_coefficients(n_classes):
    X, y = blobs(200, classes=n_classes)
    model = LinearClassifier(1.0, scale=False).fit(X, y)
    peer = LogisticRegression(tol=1e-10, max_iter=5000).fit(X, y)
    np.testing.assert_allclose(model.coef_, peer.coef_, atol=1e-4, strict=True)
    np.testing.assert_allclose(model.intercept_, peer.intercept_, atol=1e-4, strict=True)


def test_no_penalty_with_collinear_and_constant_columns():
    X, y = hills(80)
    X = np.c_[X, 2 * X[:, 0], np.full(80, 0.1)]
    expected = LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(LinearRegressor(0).fit(X, y).predict(X), expected, atol=1e-7)


@pytest.mark.parametrize("alpha", [0, "auto"])
def test_separated_classes_and_one_that_draws_lack(alpha):
    X = np.r_[np.linspace(0, 1, 40), np.linspace(2, 3, 40), 9][:, None]
    y = np.repeat([0, 1, 2], [40, 40, 1])
    bag = BaggingClassifier(LinearClassifier(alpha), 12, random_state=0).fit(X, y)
    assert (bag.predict(X[:80]) == y[:80]).all()
    lacks = np.array([80 not in rows for rows in bag.estimators_samples_])
    assert lacks.any()
    assert not bag.predict_members(X)[lacks, :, 2].any()


def test_knots_give_an_additive_model_that_is_flat_outside():
    X = rng().uniform(-2, 2, (1500, 2))
    y = np.sin(2 * X[:, 0]) + X[:, 1] ** 2
    model = LinearRegressor(knots=12).fit(X, y)
    assert model.score(X, y) > 0.995
    corners = model.predict([[-1, -1], [1, 0.5], [-1, 0.5], [1, -1]])
    assert corners @ [1, 1, -1, -1] == pytest.approx(0, abs=1e-9)
    assert model.predict([[0, 1e9]]) == pytest.approx(4, abs=0.2)
    assert LinearClassifier(knots=8).fit(X, y > 1).score(X, y > 1) > 0.96
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("signal", [0, 0.3, 3])
def test_auto_is_nearly_as_good_as_the_best_penalty(signal):
    X, slopes = rng().normal(size=(3150, 60)), signal * rng(1).normal(size=60) / 8
    y = X @ slopes + rng(2).normal(size=3150)

    def losses(regressor, classifier):
        errors = regressor.fit(X[:150], y[:150]).predict(X[150:]) - y[150:]
        chances = classifier.fit(X[:150], y[:150] > 0).predict_proba(X[150:])[:, 1]
        return np.mean(errors**2), np.mean((chances - (y[150:] > 0)) ** 2)

    peers = [
        losses(make_pipeline(StandardScaler(), Ridge(alpha)), LogisticRegression(C=1 / alpha))
        for alpha in 4.0 ** np.arange(-1, 8)
    ]
    assert (losses(LinearRegressor(), LinearClassifier()) < 1.08 * np.min(peers, axis=0)).all()


@pytest.mark.parametrize(
    "wrong", [{"alpha": -1}, {"alpha": "best"}, {"alpha": np.nan}, {"knots": 1.5}, {"scale": "no"}], ids=str
)
def test_wrong_arguments_are_named(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} must be"):
        BaggingRegressor(LinearRegressor(**wrong)).fit(*hills(30))
