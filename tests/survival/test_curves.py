"""Curves and concordance, against the textbook's sums and closed forms."""

import numpy as np
import pytest

from bagging import SurvivalForest, SurvivalTree
from bagging._core.survival.concordance import concordance


def outcome(event, time):
    return np.rec.fromarrays([event, time])


def product_limit(event, time, weights, times):
    """Kaplan-Meier's estimate, one event time after another."""
    steps = np.unique(time[event & (weights > 0)])
    factors = np.array([1 - weights[event & (time == t)].sum() / weights[time >= t].sum() for t in steps])
    return np.array([factors[steps <= t].prod() for t in times])


def tied_rows(seed, n_rows=300):
    rng = np.random.default_rng(seed)
    return rng.random(n_rows) < 0.6, rng.integers(0, 25, n_rows) / 2, rng.integers(0, 4, n_rows) * 1.0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_a_leaf_has_the_kaplan_meier_curve_of_its_rows(seed, scale):
    event, time, weights = tied_rows(seed)
    side = np.arange(len(time)) % 2
    times = np.arange(0, 11, 0.25)
    one_forest = SurvivalForest(3, bootstrap=False)
    for model in SurvivalTree(), one_forest:
        model.fit(side[:, None], outcome(event, time), weights * scale)
        for own in 0, 1:
            expected = product_limit(event, time, weights * (side == own), times)
            np.testing.assert_allclose(model.predict_survival([[own]], times)[0], expected, atol=1e-12)


def test_a_forest_weighs_the_rows_that_share_its_leaves():
    event, time, _ = tied_rows(0)
    X = np.random.default_rng(1).random((len(time), 2))
    model = SurvivalForest(7, random_state=0).fit(X, outcome(event, time))
    counts = np.array([np.bincount(rows, minlength=len(X)) for rows in model.estimators_samples_])
    leaves = model.apply(X).T
    times = np.array([9, 0.5, 4.2])
    for row in range(5):
        near = counts * (leaves == leaves[:, [row]])
        weights = (near / near.sum(axis=1, keepdims=True)).sum(axis=0)
        found = model.predict_survival(X[[row]], times)[0]
        np.testing.assert_allclose(found, product_limit(event, time, weights, times), atol=1e-12)
    expected = product_limit(event, time, near[-1], times)
    np.testing.assert_allclose(model.estimators_[-1].predict_survival(X[[row]], times)[0], expected)


@pytest.mark.parametrize("kind", ["long tail", "one common time", "late censoring"])
def test_pooled_times_stay_close_to_kaplan_meier(kind):
    rng = np.random.default_rng(0)
    ends = rng.lognormal(0, 2 if kind == "long tail" else 1, 3000)
    if kind == "one common time":
        ends[::3] = 1
    lost = rng.exponential(0.5 if kind == "late censoring" else 20, len(ends))
    event, time = ends <= lost, np.minimum(ends, lost)
    times = np.append(np.quantile(time, np.linspace(0, 1, 200)), [0.9999, 1])
    found = SurvivalTree().fit(np.zeros((len(time), 1)), outcome(event, time)).predict_survival([[0]], times)
    assert np.abs(found[0] - product_limit(event, time, np.ones(len(time)), times)).max() < 0.015


def test_curves_hold_where_censoring_depends_on_the_inputs():
    rng = np.random.default_rng(0)
    X = rng.random((8000, 3))
    is_high, is_lost_soon = X[:, 0] > 0.5, X[:, 1] > 0.5
    ends = np.where(is_high, 1, 2) * rng.weibull(np.where(is_high, 0.8, 2))
    lost = rng.exponential(np.where(is_lost_soon, 1, 10) / np.where(is_high, 1.2, 1))
    model = SurvivalForest(30, random_state=0).fit(X, outcome(ends <= lost, np.minimum(ends, lost)))
    times = np.array([0.25, 0.5, 1, 1.5])
    fresh = rng.random((500, 3))
    fresh = fresh[np.abs(fresh[:, 0] - 0.5) > 0.05]  # any forest blurs a step
    for high, scale, shape in (True, 1, 0.8), (False, 2, 2):
        for lost_soon in True, False:
            rows = fresh[((fresh[:, 0] > 0.5) == high) & ((fresh[:, 1] > 0.5) == lost_soon)]
            found = model.predict_survival(rows, times).mean(axis=0)
            np.testing.assert_allclose(found, np.exp(-((times / scale) ** shape)), atol=0.045)


def test_the_risk_is_a_log_hazard_ratio():
    rng = np.random.default_rng(0)
    side = np.arange(20_000) % 2
    ends = rng.exponential(np.where(side, 1, 3))
    tree = SurvivalTree().fit(side[:, None], outcome(ends < 0.3, ends.clip(max=0.3)))
    rates = np.bincount(side, ends < 0.3) / np.bincount(side, ends.clip(max=0.3))
    assert np.diff(tree.predict([[0], [1]])) == pytest.approx(np.diff(np.log(rates)), abs=0.02)


def test_curves_never_rise_and_end_with_the_data():
    rng = np.random.default_rng(0)
    X, time = rng.random((500, 2)), rng.exponential(size=500)
    model = SurvivalForest(10, random_state=0).fit(X, outcome(rng.random(500) < 0.7, time))
    curves = model.predict_survival(X, np.append(0, np.sort(np.append(time, time * 0.999))))
    assert (curves[:, 0] == 1).all()
    assert (np.diff(curves) <= 0).all()
    assert curves.min() >= 0
    with pytest.warns(UserWarning, match="observed for longer"):
        assert np.isnan(model.predict_survival(X, time.max() * 1.01)).all()


@pytest.mark.parametrize("seed", range(6))
def test_concordance_counts_every_pair(seed):
    event, time, weights = tied_rows(seed)
    risk = np.random.default_rng(seed).integers(0, 10**seed, len(time)) * 1.0
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    pairs = (event * weights)[:, None] * weights * outlasts
    expected = (pairs * (1 + np.sign(risk[:, None] - risk)) / 2).sum() / pairs.sum()
    assert concordance(risk, event, time, weights) == pytest.approx(expected)


def test_concordance_needs_a_comparable_pair():
    assert np.isnan(concordance(np.arange(2.0), np.array([False, True]), np.arange(2.0), np.ones(2)))


def test_rows_that_joined_lately_get_whole_curves():
    """The first column is how long a row could be watched, and says nothing of its hazard."""
    times = np.array([0.5, 1, 2, 3])
    found = []
    for rng in map(np.random.default_rng, range(6)):  # few such rows have events, so one fit is noisy
        X = rng.random((6000, 2))
        ends = rng.exponential(np.where(X[:, 1] > 0.5, 1, 4))
        y = outcome(ends <= 4 * X[:, 0], np.minimum(ends, 4 * X[:, 0]))
        recent = rng.uniform([0, 0.55], [0.1, 1], (100, 2))
        found.append(SurvivalForest(20, random_state=0).fit(X, y).predict_survival(recent, times))
    np.testing.assert_allclose(np.mean(found, axis=(0, 1)), np.exp(-times), atol=0.08)


def test_hazards_that_cross_are_told_apart():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 4))
    ends = rng.weibull(np.where(X[:, 0] > 0.5, 3, 0.7))
    model = SurvivalForest(30, random_state=0).fit(X, outcome(ends < 2, ends.clip(max=2)))
    times = np.array([0.4, 1.5])
    found = model.predict_survival(rng.uniform([0.55, 0, 0, 0], 1, (200, 4)), times).mean(axis=0)
    np.testing.assert_allclose(found, np.exp(-(times**3)), atol=0.05)


@pytest.mark.parametrize("time", [[1, 1, 1, 1], [0, 0, 0, 5], [1, 2, 3, 4]])
@pytest.mark.parametrize("event", [[True] * 4, [False, False, False, True]])
def test_a_tiny_table_gives_chances(event, time):
    X = np.arange(4.0)[:, None]
    model = SurvivalForest(20, min_samples_leaf=1, random_state=0).fit(X, outcome(event, time))
    curves = model.predict_survival(X, [0, 1])
    assert np.isfinite(model.predict(X)).all()
    assert ((curves >= 0) & (curves <= 1)).all()
