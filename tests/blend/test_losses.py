"""The automatic bag under each loss."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from samples import rng
from sklearn import metrics

import bagging
from bagging import AutoBaggingRegressor, TreeRegressor

MEASURES = {
    "absolute_error": metrics.mean_absolute_error,
    "squared_log_error": metrics.mean_squared_log_error,
    "poisson": metrics.mean_poisson_deviance,
}
N = 800  # learning rows


def auto(loss, candidates=None, **arguments):
    return AutoBaggingRegressor(candidates, effort="fast", random_state=0, loss=loss, **arguments)


@pytest.fixture(scope="module", params=MEASURES)
def fitted(request):
    X = rng().normal(size=(4000, 3))
    centre = np.exp(3 + X[:, 0] + 0.5 * (X[:, 1] > 0))
    y = centre * np.exp(rng(1).normal(size=4000))
    return auto(request.param, n_jobs=2).fit(X[:N], y[:N]), X, y, centre


def test_each_loss_predicts_its_own_summary_of_the_target(fitted):
    model, X, y, median = fitted
    expected = median * (np.exp(0.5) if model.loss == "poisson" else 1)
    assert np.median(model.predict(X[N:]) / expected[N:]) == pytest.approx(1, abs=0.17)
    low, high = model.predict_interval(X[N:]).T
    assert 0.86 < np.mean((low <= y[N:]) & (y[N:] <= high)) < 0.94
    assert np.mean(y[N:] < model.predict_quantiles(X[N:], 0.8)) == pytest.approx(0.8, abs=0.04)


def test_the_leaderboard_and_the_bags_are_in_the_targets_unit(fitted):
    model, X, y, _ = fitted
    losses = dict(zip(model.leaderboard_.names, model.leaderboard_.loss, strict=True))
    measure = MEASURES[model.loss]
    assert losses["blend"] == pytest.approx(measure(y[:N], model.oob_prediction_))
    for name, bag in model.bags_.items():
        assert 0.6 < np.median(bag.predict(X) / model.predict(X)) < 2
        if bag.oob_prediction_.min() > 0:
            assert losses[name] == pytest.approx(measure(y[:N], bag.oob_prediction_))


def test_files_pickles_onnx_explanations_and_threads_agree(fitted, tmp_path):
    model, X, y, _ = fitted
    new = 2 * X[N : N + 20]
    predicted = model.predict(new)
    bagging.save(model, tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag")
    for twin in loaded, pickle.loads(pickle.dumps(model)), auto(model.loss, n_jobs=1).fit(X[:N], y[:N]):
        assert (twin.predict_interval(new) == model.predict_interval(new)).all()
    assert bagging.out_of_bag(loaded, X[:N], y[:N]).score("r2") == pytest.approx(model.oob_score_, abs=0.03)
    session = onnxruntime.InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert session.run(None, {"X": new})[0] == pytest.approx(predicted, rel=1e-4)
    why = bagging.explain(model, new, X[:5])
    assert why.values.sum(axis=1) + why.base_values == pytest.approx(predicted)


def test_a_bag_that_learned_logarithms_answers_in_the_targets_unit():
    shop = np.arange(500) % 50
    X = pd.DataFrame({"a": rng().normal(size=500), "shop": [f"s{k}" for k in shop]})
    y = np.exp(5 + X["a"] + shop / 25).to_numpy()
    model = auto("squared_log_error", {"trees": TreeRegressor(max_categories=8)}).fit(X, y)
    bag = model.bags_["trees"]
    members = bag.predict_members(X)
    assert bag.predict(X) == pytest.approx(np.expm1(np.log1p(members).mean(axis=0)))
    oob = bagging.out_of_bag(bag, X, y)
    assert oob.score("r2") > 0.6
    assert oob.importance().mean.min() > 0
    assert -oob.row_values().mean() < y.var()
    why = bagging.explain(bag, X[:3], X[:5])
    assert why.values.sum(axis=1) + why.base_values == pytest.approx(bag.predict(X[:3]))
    assert "minimises the mean squared log error" in " ".join(repr(bagging.report(model, X, y)).split())


def test_poisson_rates_are_positive_and_keep_the_total():
    X = rng().normal(size=(3000, 3))
    exposure = rng(1).uniform(0.05, 1, 3000)
    claims = rng(2).poisson(0.3 * np.exp(X[:, 0]) * exposure * (X[:, 1] > -1))
    rates = auto("poisson").fit(X, claims / exposure, exposure).predict(X)
    assert rates.min() > 0
    assert rates @ exposure == pytest.approx(claims.sum(), rel=0.04)


@pytest.mark.parametrize("loss", MEASURES)
def test_no_loss_finds_anything_in_noise(loss):
    y = rng(1).poisson(3, (150, 2))
    model = auto(loss).fit(rng().normal(size=(150, 20)), y, groups=np.arange(150) // 3)
    assert -0.2 < model.oob_score_ < 0.03


@pytest.mark.parametrize("loss", MEASURES)
@pytest.mark.parametrize("y", [[3] * 40, [1] + [0] * 39, [1, 2]], ids=["constant", "one event", "two rows"])
def test_a_target_with_nothing_to_learn_gets_sane_predictions(loss, y):
    X = rng().random((len(y), 2))
    predicted = auto(loss, {"trees": TreeRegressor(), "line": bagging.LinearRegressor()}).fit(X, y).predict(X)
    assert predicted.mean() == pytest.approx(np.median(y), abs=0.5)


@pytest.mark.parametrize("loss", ["poisson", "squared_log_error"])
def test_a_negative_target_is_refused(loss):
    with pytest.raises(ValueError, match=f"'{loss}' cannot take y, which has negative values"):
        auto(loss).fit([[0], [1], [2]], [1, -1, 2])
