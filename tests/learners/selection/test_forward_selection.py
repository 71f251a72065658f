import pickle

import numpy as np
import polars as pl
import pytest
from samples import rng
from scipy import sparse
from sklearn.utils.estimator_checks import check_estimator

from bagging import BaggingRegressor, ForwardSelection
from bagging._core.resampling import assign_folds


def linear(n, columns=8, seed=0, targets=()):
    r = rng(seed)
    X = r.normal(size=(n, columns)) @ (np.eye(columns) + 0.3 * r.normal(size=(columns, columns))) + 3
    return X, X[:, :3] @ r.normal(size=(3, *targets)) + r.normal(size=(n, *targets))


def greedy(X, y, weights, size, intercept=True):
    """Every size's (coefficients, intercept), by trying each input with a fresh least-squares fit."""
    roots = np.sqrt(weights)[:, None]
    A, b = np.column_stack([np.full(len(X), intercept), X]) * roots, y.reshape(len(y), -1) * roots

    def solve(columns):
        terms = np.zeros((A.shape[1], b.shape[1]))
        terms[columns] = np.linalg.lstsq(A[:, columns], b)[0]
        return terms

    chosen, path = [0], [solve([0])]
    for _ in range(size):
        waiting = [j for j in range(A.shape[1]) if j not in chosen]
        chosen.append(min(waiting, key=lambda j: ((b - A @ solve([*chosen, j])) ** 2).sum()))
        path.append(solve(chosen))
    return np.array(path)[:, 1:].transpose(0, 2, 1).squeeze(), np.array(path)[:, 0].squeeze()


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "targets"), [(18, ()), (300, ()), (90, (3,))])
def test_every_size_matches_brute_force(n, targets, intercept):
    X, y = linear(n, seed=n, targets=targets)
    weights = rng(1).integers(0, 5, n) * 0.3
    coefs, intercepts = greedy(X, y, weights, 8, intercept)
    path = ForwardSelection(fit_intercept=intercept).path(X, y, weights)
    np.testing.assert_allclose(path[0], coefs, atol=1e-9)
    np.testing.assert_allclose(path[1], intercepts, atol=1e-9)
    for size in (0, 2, 8, 20):
        model = ForwardSelection(size, fit_intercept=intercept).fit(X, y, weights)
        np.testing.assert_allclose(model.coef_, coefs[min(size, 8)], atol=1e-9)
        np.testing.assert_allclose(model.predict(X), X @ model.coef_.T + intercepts[min(size, 8)], atol=1e-9)


@pytest.mark.parametrize(("n", "seed"), [(30, 0), (30, 1), (400, 2), (400, 3)])
def test_the_size_has_the_least_cross_validated_error(n, seed):
    X, y = linear(n, seed=seed)
    weights, errors = rng(seed).random(n), np.zeros(9)
    folds = assign_folds(rng(0), n, 10)[y.argsort().argsort()]
    for held in folds == np.arange(10)[:, None]:
        coefs, intercepts = greedy(X[~held], y[~held], weights[~held], 8)
        errors += weights[held] @ (y[held, None] - X[held] @ coefs.T - intercepts) ** 2
    expected = greedy(X, y, weights, 8)[0][errors.argmin()]
    np.testing.assert_allclose(ForwardSelection().fit(X, y, weights).coef_, expected, atol=1e-9)


@pytest.mark.parametrize("n", [15, 500])
def test_constant_and_collinear_inputs_never_enter(n):
    X, y = linear(n, columns=3)
    padded = np.column_stack([np.full(n, 0.1), X, 3 * X[:, 0], X[:, 1] - X[:, 2] + 1e6, np.zeros(n)])
    model = ForwardSelection(7).fit(padded, y)
    assert np.count_nonzero(model.coef_) == 3
    assert not model.coef_[[0, 4, 6]].any()
    np.testing.assert_allclose(model.predict(padded), ForwardSelection(3).fit(X, y).predict(X), atol=1e-7)


def test_more_inputs_than_rows():
    X = rng().normal(size=(30, 400))
    y = 5 * X[:, 7] + 0.1 * rng(1).normal(size=30)
    full = ForwardSelection(400).fit(X, y)
    assert np.count_nonzero(full.coef_) <= 29
    np.testing.assert_allclose(full.predict(X), y, atol=1e-9)
    assert ForwardSelection().fit(X, y).coef_[7] == pytest.approx(5, abs=0.1)


def test_nothing_enters_once_the_fit_is_exact():
    X, _ = linear(50)
    assert list(np.flatnonzero(ForwardSelection(5).fit(X, 2 * X[:, 4] + 1).coef_)) == [4]
    assert not ForwardSelection(5).fit(X, np.full(50, 0.1)).coef_.any()
    assert ForwardSelection().fit(X[:1], [3.0]).predict(X[:2]) == pytest.approx(3)


def test_badly_conditioned_inputs_keep_their_digits():
    X = np.linspace(1, 2, 200)[:, None] ** np.arange(1, 7)
    y = X.sum(axis=1) + 1e-3 * rng().normal(size=200)
    expected = np.linalg.lstsq(np.column_stack([np.ones(200), X]), y)[0][1:]
    np.testing.assert_allclose(ForwardSelection(6).fit(X, y).coef_, expected, rtol=1e-6)


def test_scale_offset_and_row_order_change_nothing():
    X, y = linear(80)
    scales, order = 10.0 ** np.array([-170, 0, 170, 3, -3, 0, 0, 0]), rng().permutation(80)
    moved = ForwardSelection().fit((X[order] + 1e6) * scales, y[order] * 1e100)
    np.testing.assert_allclose(moved.coef_ * scales / 1e100, ForwardSelection().fit(X, y).coef_, rtol=1e-6)


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize("columns", [{}, {"max_features": 6, "bootstrap_features": True}])
def test_a_member_is_the_estimator_on_its_draw(size, columns):
    X, y = linear(60)
    bag = BaggingRegressor(ForwardSelection(size), 6, random_state=0, **columns).fit(X, y)
    said = bag.predict_members(X)
    for b, (rows, features) in enumerate(zip(bag.estimators_samples_, bag.estimators_features_, strict=True)):
        alone = ForwardSelection(size).fit(X[rows][:, features], y[rows])
        np.testing.assert_allclose(bag[b].coef_, alone.coef_, atol=1e-9)
        np.testing.assert_allclose(said[b], bag[b].predict(X[:, features]), atol=1e-9)
    np.testing.assert_allclose(bag.predict(X), said.mean(axis=0))
    np.testing.assert_allclose(bag.predict(X), X @ bag.coef_ + bag.intercept_)


def test_a_bag_has_the_same_bits_however_it_is_fitted_or_asked():
    X, y = linear(3000, targets=(2,))
    one, two = (BaggingRegressor(ForwardSelection(3), 20, n_jobs=n, random_state=0).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.oob_prediction_, two.oob_prediction_, equal_nan=True)
    assert np.array_equal(one.predict(X)[5:6], pickle.loads(pickle.dumps(two)).predict(X[5:6]))
    assert one.selection_frequency_.sum(axis=1) == pytest.approx(3)


def test_bad_input_is_refused_by_name():
    frame = pl.DataFrame({"a": [1.0, 2, 4], "b": [1.0, None, 0], "c": ["x", "y", "x"]})
    with pytest.raises(ValueError, match="NaN in column 'b', row 1"):
        ForwardSelection().fit(frame.drop("c"), [1, 2, 3])
    with pytest.raises(ValueError, match="'c'"):
        ForwardSelection().fit(frame.drop("b"), [1, 2, 3])
    with pytest.raises(TypeError, match="sparse"):
        ForwardSelection().fit(sparse.eye(3).tocsr(), [1, 2, 3])
    with pytest.raises(ValueError, match="n_features"):
        ForwardSelection(0.5).fit(np.eye(3), [1, 2, 3])


@pytest.mark.parametrize("size", [None, 2])
def test_scikit_learn_checks(size):
    results = check_estimator(ForwardSelection(size), on_skip=None, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
