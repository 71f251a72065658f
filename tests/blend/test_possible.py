"""No ensemble gives a result that its target cannot have."""

import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from samples import rng

import bagging
from bagging import AutoBaggingRegressor, BaggingRegressor, LinearRegressor, RandomForestRegressor
from bagging._blend.wild import find_wild


def auto(candidates=None, effort="fast"):
    return AutoBaggingRegressor(candidates, effort=effort, random_state=0)


def counts(n_rows):
    X = rng().normal(size=(n_rows, 3))
    return X, rng(1).poisson(np.exp(X[:, 0])) * (X[:, 1] > -0.5)


def test_every_prediction_is_within_the_range_of_its_target():
    X = rng().normal(size=(300, 2))
    y = np.column_stack([np.maximum(X[:, 0], 0), 100 - 5 * X[:, 1]])
    model = auto({"line": LinearRegressor()}).fit(X, y)
    new = 5 * X[:40]
    predicted = model.predict(new)
    for found in predicted, model.oob_prediction_:
        assert ((y.min(axis=0) <= found) & (found <= y.max(axis=0))).all()
    assert predicted[:, 1].max() == pytest.approx(y[:, 1].max(), rel=0.01)
    session = onnxruntime.InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert session.run(None, {"X": new})[0] == pytest.approx(predicted)
    why = bagging.explain(model, new, X[:10])
    assert why.values.sum(axis=1) + why.base_values == pytest.approx(predicted)
    assert (pickle.loads(pickle.dumps(model)).predict(new) == predicted).all()


def test_a_row_of_weight_zero_does_not_widen_the_range():
    X = rng().normal(size=(100, 1))
    y = np.r_[-50, X[1:, 0] + 10]
    model = auto({"line": LinearRegressor()}).fit(X, y, np.arange(100) > 0)
    assert model.predict([[-40.0]])[0] >= y[1:].min()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "model",
    [
        auto(),
        RandomForestRegressor(40, random_state=0),
        BaggingRegressor(LinearRegressor(), 30, random_state=0),
    ],
    ids=["auto", "forest", "linear"],
)
def test_intervals_and_quantiles_keep_the_targets_sign_and_their_coverage(model, sign):
    X, y = counts(2400)
    y = sign * (y + rng(2).exponential(0.1, len(y)))  # no value piles up
    model = pickle.loads(pickle.dumps(model.fit(X[:800], y[:800])))
    low, high = model.predict_interval(X[800:]).T
    assert (sign * np.array([low, high])).min() >= 0
    assert (sign * model.predict_quantiles(3 * X, [0.002, 0.5, 0.998])).min() >= 0
    assert 0.87 < np.mean((low <= y[800:]) & (y[800:] <= high)) < 0.96


def test_intervals_stop_at_the_ends_of_a_scale():
    X = rng().normal(size=(600, 2))
    stars = (3 + 2 * X[:, 0] + rng(1).normal(size=600)).round().clip(1, 5)
    ends = RandomForestRegressor(40, random_state=0).fit(X, stars).predict_interval(X)
    assert (ends.min(), ends.max()) == (1, 5)


def test_a_sentinel_counts_as_the_end_of_its_column_in_a_wide_table():
    X = rng().normal(size=(200, 510))
    model = auto().fit(X, X[:, :3].sum(axis=1))
    rows = np.tile(X[0], (3, 1))
    rows[:, 0] = X[:, 0].min(), -999, -1e9
    assert np.ptp(model.bags_["additive model"].predict(rows)) < 1e-9
    assert np.ptp(model.predict(rows[1:])) < 1e-9  # a searched sum stops at an end of its own


@pytest.mark.parametrize("wild", [[99999], [-9999], [99999, 99999, -9999]])
def test_wild_targets_are_named_and_do_not_flatten_the_model(wild):
    X = pd.DataFrame(rng().normal(size=(1200, 2))).assign(shop=[f"s{k % 50}" for k in range(1200)])
    X.columns = ["a", "b", "shop"]
    clean = 100 + 20 * X["a"].to_numpy() + np.arange(1200) % 50 + rng(1).normal(0, 5, 1200)
    y = clean[:700].copy()
    y[7 : 7 + len(wild)] = wild
    with pytest.warns(UserWarning, match=f"{wild[0]} in row 7"):
        model = pickle.loads(pickle.dumps(auto().fit(X[:700], y)))
    assert model.score(X[700:], clean[700:]) > 0.88
    assert np.ptp(model.predict_interval(X[700:]), axis=1).mean() < 35
    assert model.oob_score_ < 0.1  # which is of the rows as they were given
    assert bagging.out_of_bag(model, X[:700], y).score("r2") == pytest.approx(model.oob_score_)


def test_large_targets_that_the_inputs_foretell_are_learned():
    X = rng().normal(size=(800, 2))
    X[:, 1] = np.arange(800) < 7
    y = X[:, 0] + 1000 * X[:, 1]
    assert auto().fit(X, y).predict(X[:1])[0] > 800


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.lognormal(0, 1.5, 1000),
        lambda rng: rng.standard_t(3, 1000),
        lambda rng: rng.exponential(size=1000) * (rng.random(1000) < 0.03),
        lambda rng: 1.0 * (rng.random(1000) < 0.003),
    ],
    ids=["lognormal", "t", "mostly zero", "rare event"],
)
def test_a_heavy_tail_is_seldom_taken_for_wild(draw):
    found = [find_wild(draw(rng(seed))[:, None], np.ones(1000), np.zeros_like).any() for seed in range(100)]
    assert sum(found) <= 2
