import numpy as np
import pytest
from samples import hills, rng
from sklearn.linear_model import Ridge

import bagging
from bagging import BaggingRegressor, ForwardSelection

LEVELS = np.array([0.005, 0.05, 0.25, 0.5, 0.9, 0.995])


def skewed(n, seed):
    """X, y and the true quantiles."""
    X = rng(seed).random((n, 3))
    shift, size = 3 * X[:, :1], 0.2 + 2 * X[:, 1:2]
    return X, (shift + size * rng(seed + 9).exponential(size=(n, 1)))[:, 0], shift - size * np.log1p(-LEVELS)


def pinball(y, quantiles):
    errors = y[:, None] - quantiles
    return np.mean(errors * (LEVELS - (errors < 0)))


@pytest.mark.parametrize("estimator", [None, ForwardSelection(3), Ridge()])
def test_quantiles_follow_a_skewed_target(estimator):
    (X, y, _), (new, truth, ideal) = skewed(5000, 0), skewed(8000, 1)
    model = BaggingRegressor(estimator, 40, oob_score=True, random_state=0).fit(X, y)
    found = model.predict_quantiles(new, LEVELS)
    errors = np.sqrt(LEVELS * (1 - LEVELS) * (1 / 4096 + 1 / 8000))
    assert (np.abs((truth[:, None] <= found).mean(axis=0) - LEVELS) < 4 * errors).all()
    assert pinball(truth, found) < 1.12 * pinball(truth, ideal)


def test_a_blend_has_quantiles():
    (X, y, _), (new, truth, _) = skewed(1000, 0), skewed(3000, 1)
    model = bagging.AutoBaggingRegressor(
        {"a": ForwardSelection(3), "b": bagging.TreeRegressor()}, random_state=0
    )
    found = model.fit(X, y).predict_quantiles(new, LEVELS)
    assert (truth[:, None] <= found).mean(axis=0) == pytest.approx(LEVELS, abs=0.05)


def test_the_median_of_a_mostly_zero_target_is_zero_and_no_quantile_is_negative():
    X = rng().random((1500, 2))
    y = (rng(1).random(1500) < 0.3 * X[:, 0]) * rng(2).lognormal(size=1500)
    found = (
        BaggingRegressor(random_state=0)
        .fit(X, y)
        .predict_quantiles(rng(3).random((500, 2)), [0.01, 0.5, 0.99])
    )
    assert found.min() == 0
    assert np.mean(found[:, 1] == 0) > 0.85
    assert np.median(found[:, 2]) > 1


def test_a_quantile_ignores_the_other_rows_and_levels_and_never_crosses(tmp_path):
    X, y, _ = skewed(1200, 0)
    model, levels = (
        BaggingRegressor(n_estimators=20, random_state=0).fit(X, y),
        np.linspace(0.001, 0.999, 300),
    )
    found = model.predict_quantiles(X[:200], levels)
    assert (np.diff(found) >= 0).all()
    bagging.save(model, tmp_path / "model.bag")
    loaded = bagging.load(tmp_path / "model.bag")
    assert np.array_equal(loaded.predict_quantiles(X[7:8], levels[[200, 0]]), found[7:8, [200, 0]])
    assert np.array_equal(loaded.predict_quantiles(X[:200], levels[5]), found[:, 5])


def test_each_target_has_its_own_quantiles_in_any_unit():
    X, y, _ = skewed(600, 0)
    found = BaggingRegressor(random_state=0).fit(X, np.c_[y, -1e100 * y]).predict_quantiles(X, [0.2, 0.8])
    assert found.shape == (600, 2, 2)
    assert np.median(found[:, 1, ::-1] / found[:, 0]) == pytest.approx(-1e100, rel=0.02)


@pytest.mark.parametrize("n", [3000, 6000])
def test_weights_and_merged_bags_keep_the_calibration(n):
    X, counted = rng().random((n, 1)), np.arange(n) % 2 == 0
    y, weights = rng(1).normal(np.where(counted, 0, 10)), np.where(counted, 1, 1e-3)
    model = bagging.merge(
        [BaggingRegressor(n_estimators=25, random_state=seed).fit(X, y, weights) for seed in (0, 1)]
    )
    found = model.predict_quantiles(rng(2).random((5000, 1)), [0.1, 0.9])
    assert (rng(3).normal(size=(5000, 1)) <= found).mean(axis=0) == pytest.approx([0.1, 0.9], abs=0.03)


def test_quantiles_of_new_groups():
    def draw(n_groups, seed):
        (X, y), groups = hills(n_groups, seed), np.repeat(np.arange(n_groups), 5)
        return X[groups], y[groups], groups

    (X, y, groups), (new, truth, _) = draw(500, 0), draw(1500, 1)
    found = BaggingRegressor(random_state=0).fit(X, y, groups=groups).predict_quantiles(new, [0.1, 0.9])
    assert (truth[:, None] <= found).mean(axis=0) == pytest.approx([0.1, 0.9], abs=0.05)


def test_what_cannot_be_given_is_said():
    X, y = hills(30)
    model = BaggingRegressor(random_state=0).fit(X, y)
    for levels in ([10, 90], [], [0.5, np.nan], "0.5", [[0.5]], 0, True):
        with pytest.raises(ValueError, match="quantiles must be shares"):
            model.predict_quantiles(X, levels)
    with pytest.warns(UserWarning, match="at least 99 rows") as said:
        model.predict_quantiles(X, [0.01, 0.5])
    assert said[0].filename == __file__
    with pytest.raises(ValueError, match="oob_score=True"):
        BaggingRegressor(Ridge(), 3).fit(X, y).predict_quantiles(X)
    with pytest.raises(ValueError, match="more rows"):
        model.fit(X[:1], y[:1]).predict_quantiles(X)
    assert model.fit(X, 0 * y + 0.1).predict_quantiles(X) == pytest.approx(0.1)
