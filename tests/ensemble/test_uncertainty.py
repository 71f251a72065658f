import math
import tracemalloc
import warnings

import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import bagging
from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection
from bagging.sampling import Balanced


def uneven(n, seed):
    X = rng(seed).random((n, 3))
    return X, 5 * X[:, 1] + np.where(X[:, 0] > 0.5, 2.0, 0.3) * rng(seed + 50).normal(size=n)


def covered(model, X, y, level=0.9):
    bounds = model.predict_interval(X, level)
    return (bounds[..., 0] <= y) & (y <= bounds[..., 1])


@pytest.mark.parametrize("estimator", [None, ForwardSelection(3), KNeighborsRegressor(10)])
def test_intervals_cover_both_the_quiet_and_the_noisy_rows(estimator):
    (X, y), (new, truth) = uneven(1500, 0), uneven(4000, 1)
    model = BaggingRegressor(estimator, 40, oob_score=True, random_state=0).fit(X, y)
    inside, noisy, widths = covered(model, new, truth), new[:, 0] > 0.5, np.diff(model.predict_interval(new))
    assert [inside[noisy].mean(), inside[~noisy].mean()] == pytest.approx([0.9, 0.9], abs=0.05)
    assert widths[noisy].mean() > 3 * widths[~noisy].mean()
    assert covered(model, new, truth, 0.5).mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.4])
@pytest.mark.parametrize("usual", [0, 0.1])
def test_intervals_cover_the_noisy_rows_of_a_mostly_constant_target(share, usual):
    X = rng().random((12_000, 2))
    y = np.where(X[:, 0] < share, rng(1).normal(50, 5, 12_000), usual)
    model = BaggingRegressor(n_estimators=40, random_state=0).fit(X[:2000], y[:2000])
    inside, noisy = covered(model, X[2000:], y[2000:]), y[2000:] != usual
    assert inside[noisy].mean() > 0.78
    assert inside.mean() > 0.88
    assert np.median(np.diff(model.predict_interval(X[2000:][~noisy]))) < 1e-9


@pytest.mark.parametrize("n", [400, 3000])
def test_intervals_follow_a_target_over_nine_orders_of_magnitude(n):
    X = rng().random((n + 6000, 3))
    y = 10 ** (9 * X[:, 0]) * rng(1).lognormal(0, 0.2, len(X))
    model = BaggingRegressor(n_estimators=40, random_state=0).fit(X[:n], y[:n])
    assert covered(model, X[n:], y[n:]).mean() == pytest.approx(0.9, abs=0.04)
    assert np.quantile(np.diff(model.predict_interval(X[n:]))[:, 0] / y[n:], 0.95) < 5


def test_intervals_cover_rows_of_new_groups():
    def draw(n_groups, seed):
        X, y = hills(n_groups, seed)
        groups = np.repeat(np.arange(n_groups), 5)
        return X[groups], y[groups] + 0.2 * rng(seed).normal(size=len(groups)), groups

    (X, y, groups), (new, truth, _) = draw(400, 0), draw(1000, 1)
    whole, leaky = (BaggingRegressor(random_state=0).fit(X, y, groups=given) for given in (groups, None))
    assert covered(whole, new, truth).mean() == pytest.approx(0.9, abs=0.04)
    assert covered(leaky, new, truth).mean() < 0.6


def test_each_target_has_its_own_interval():
    (X, y), (new, truth) = uneven(1000, 0), uneven(3000, 1)
    model = BaggingRegressor(random_state=0).fit(X, np.column_stack([y, 1000 * y]))
    shares = covered(model, new, np.column_stack([truth, 1000 * truth])).mean(axis=0)
    assert shares == pytest.approx([0.9, 0.9], abs=0.04)


def test_the_spread_of_texts_follows_the_prediction():
    def draw(n, seed):
        loud = rng(seed).random(n) < 0.5
        return np.where(loud, "loud", "calm").tolist(), np.where(loud, 3, 0.1) * rng(seed + 9).normal(3, 1, n)

    model = BaggingRegressor(make_pipeline(CountVectorizer(), Ridge()), 20, oob_score=True, random_state=0)
    loud, calm = np.diff(model.fit(*draw(400, 0)).predict_interval(["loud", "calm"]))[:, 0]
    assert loud > 5 * calm


@pytest.mark.parametrize("level", [0.5, 0.9, 0.97])
def test_sets_are_the_conformal_ones(level):
    (X, y), (new, truth) = blobs(500), blobs(3000, 1)
    model = BaggingClassifier(bagging.TreeClassifier(min_samples_leaf=8), 50, random_state=0).fit(X, y)
    scores = np.sort(1 - model.oob_decision_function_[np.arange(500), y])
    sets = model.predict_set(new, level)
    assert np.array_equal(sets, 1 - model.predict_proba(new) <= scores[math.ceil(level * 501) - 1] + 1e-12)
    assert sets[np.arange(3000), truth].mean() == pytest.approx(level, abs=0.05)


def test_sets_by_class_are_each_class_own_conformal_ones():
    X = rng().normal(size=(12_000, 2))
    y = (X[:, 0] + rng(1).normal(size=12_000) > 2).astype(int)
    model = BaggingClassifier(bagging.TreeClassifier(min_samples_leaf=20), 40, random_state=0)
    model, new, truth = model.fit(X[:3000], y[:3000]), X[3000:], y[3000:]
    sets = model.predict_set(new, by_class=True)
    for k in (0, 1):
        scores = np.sort(1 - model.oob_decision_function_[y[:3000] == k, k])
        bound = scores[math.ceil(0.9 * (len(scores) + 1)) - 1]
        assert np.array_equal(sets[:, k], 1 - model.predict_proba(new)[:, k] <= bound + 1e-12)
        assert sets[truth == k, k].mean() == pytest.approx(0.9, abs=0.05)
    assert model.predict_set(new)[truth == 1, 1].mean() < 0.5


def test_a_class_with_too_few_rows_is_in_every_set():
    X, y = blobs(200)
    y[:4] = 3
    with pytest.warns(UserWarning, match="Every set holds the class 3.* at least 9 of its rows"):
        sets = BaggingClassifier(random_state=0).fit(X, y).predict_set(X, by_class=True)
    assert sets.all(axis=0).tolist() == [False, False, False, True]


def test_weights_say_which_rows_are_to_be_covered():
    X, noisy = rng().random((2000, 1)), np.arange(2000) % 2 == 1
    y = np.where(noisy, 10, 1) * rng(1).normal(size=2000)
    model = BaggingRegressor(ForwardSelection(0), 60, random_state=0).fit(X, y, np.where(noisy, 0, 1))
    assert np.median(np.diff(model.predict_interval(X))) == pytest.approx(2 * 1.645, rel=0.15)


def test_results_survive_a_file_and_ignore_the_batch(tmp_path):
    X, y = hills(300)
    model = BaggingRegressor(n_estimators=30, random_state=0).fit(X, y)
    bagging.save(model, tmp_path / "model.bag")
    loaded = bagging.load(tmp_path / "model.bag")
    assert np.array_equal(loaded.predict_interval(X[7:8]), model.predict_interval(X)[7:8])
    with warnings.catch_warnings(action="ignore"):
        assert loaded.predict_std(X[7:8]) == pytest.approx(model.predict_std(X)[7:8])


@pytest.mark.filterwarnings("ignore:With 30 members")
@pytest.mark.parametrize("method", ["predict_interval", "predict_std"])
def test_memory_is_not_learning_rows_times_new_rows(method):
    X, y = hills(6000)
    predict = getattr(BaggingRegressor(n_estimators=30, random_state=0).fit(X, y), method)
    predict(X[:1])
    tracemalloc.start()
    predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 2  # bytes


def test_what_a_fit_cannot_support_says_what_to_change():
    X, y = hills(60)
    with pytest.raises(ValueError, match="oob_score=True"):
        BaggingRegressor(Ridge(), 3).fit(X, y).predict_interval(X)
    model = BaggingRegressor(random_state=0).fit(X[:8], y[:8])
    with pytest.raises(ValueError, match=r"at least 9 rows.*at most 0\.88"):
        model.predict_interval(X)
    with pytest.raises(ValueError, match=r"such as 0\.9, not 90"):
        model.predict_interval(X, 90)
    with pytest.raises(ValueError, match="9 groups"):
        model.fit(X, y, groups=np.arange(60) % 4).predict_interval(X)
    with pytest.warns(UserWarning, match="Raise n_estimators"):
        model.set_params(n_estimators=6).fit(X, y).predict_interval(X)
    with pytest.raises(ValueError, match="class True"), warnings.catch_warnings(action="ignore"):
        BaggingClassifier(sampler=Balanced(), bootstrap=False).fit(X, np.arange(60) < 9).predict_set(X)
