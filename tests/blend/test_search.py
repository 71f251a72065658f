"""The automatic bag finds the columns that its first bags missed, and its score stays honest."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

import bagging
from bagging._blend.search import search_columns
from bagging._blend.search.evidence import Cells, Residuals
from bagging._blend.search.proposals import Proposal
from bagging._core import Regression
from bagging._data import PreparedData


def fast(X, y, kind=bagging.AutoBaggingRegressor, n_jobs=1, **more):
    return kind(effort="fast", random_state=0, n_jobs=n_jobs).fit(X, y, **more)


def search(X, residuals, groups=None, block_length=0, weights=None):
    data = PreparedData.read(X, residuals, None, groups, task_type=Regression)
    data = PreparedData(data.X, data.target, groups=data.groups, block_length=block_length)
    weights = np.ones(len(X)) if weights is None else weights
    return search_columns(data, [], data.target.values, weights, breadth=8)


def shops(n, seed=0):
    rng = np.random.default_rng(seed)
    shop, item = rng.integers(10, size=(2, n))
    X = pd.DataFrame({"debt": 0.0, "income": np.exp(rng.normal(size=n))})
    X["debt"] = X["income"] * rng.uniform(0.9, 1.1, n)
    X["shop"] = pd.Categorical(shop)
    X["item"] = pd.Categorical(item)
    effects = np.random.default_rng(1).normal(size=(10, 10))
    return X, 3 * (X["debt"] > X["income"]).to_numpy() + effects[shop, item] + rng.normal(0, 0.5, n)


def test_the_statistic_is_that_of_all_pairs_of_units():
    rng = np.random.default_rng(0)
    units = np.sort(rng.integers(15, size=60))
    codes = rng.integers(3, size=60)
    values = rng.normal(size=60) + codes
    total = variance = 0
    for cell in range(3):
        sums = pd.Series(values[codes == cell]).groupby(units[codes == cell]).sum()
        products = np.array([a * b for a, b in itertools.combinations(sums, 2)]) / (len(sums) + 5)
        total += products.sum()
        variance += np.square(products).sum()
    assert Residuals(values[None], units).evidence(Cells(codes, 3)).strength == pytest.approx(
        total / np.sqrt(variance)
    )


@pytest.mark.parametrize("n_cells", [2, 16, 300])
@pytest.mark.parametrize("noise", ["normal", "heavy", "rare class"])
def test_small_p_values_are_rare_in_noise(n_cells, noise):
    rng = np.random.default_rng(0)
    values = {
        "normal": rng.normal(size=600),
        "heavy": rng.standard_t(2, 600),
        "rare class": 1.0 * (rng.random(600) < 0.03),
    }[noise]
    residuals = Residuals(values[None] - values.mean(), np.arange(600))
    cells = (Cells(rng.integers(n_cells, size=600), n_cells) for _ in range(2000))
    assert sum(residuals.evidence(own).p_value < 0.002 for own in cells) <= 10


def test_nothing_is_found_in_100_rows_of_100_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 100))
    X[:, ::2] = X[:, ::2].round()
    assert sum(bool(search(X, rng.normal(size=100))) for _ in range(30)) <= 1
    assert fast(X, rng.normal(size=100)).oob_score_ < 0.05


def test_rows_of_one_group_or_block_are_no_evidence():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 10)
    X = rng.normal(size=(60, 4))[groups]
    y = rng.normal(size=60)[groups] + rng.normal(0, 0.3, 600)
    assert search(X, y)
    assert not search(X, y, block_length=20)
    order = rng.permutation(600)
    assert not search(X[order], y[order], groups[order])
    model = fast(X, y, groups=groups)
    assert not model.derived_columns_
    assert model.oob_score_ < 0.1


def test_copies_are_no_evidence():
    rng = np.random.default_rng(0)
    rows = rng.integers(150, size=600)
    model = fast(rng.normal(size=(150, 5))[rows], rng.normal(size=150)[rows])
    assert not model.derived_columns_
    assert model.oob_score_ < 0.1


def test_rows_of_weight_zero_are_no_evidence():
    X, y = shops(800)
    y[:400] = np.random.default_rng(2).normal(size=400)
    assert search(X, y)
    assert not search(X, y, weights=1.0 * (np.arange(800) < 400))


def test_means_by_a_repeating_number_do_not_flatter():
    """With means of all the other folds, members recover a fold's own targets and seem 6% better."""
    gaps = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        code = rng.integers(60, size=4000)
        noise = rng.normal(size=4000)
        X = np.column_stack([code, rng.random(4000)])
        y = rng.normal(size=60)[code] + noise
        model = fast(X[:1000], y[:1000])
        assert "mean by x[0]" in model.derived_columns_
        claimed = np.mean((model.oob_prediction_ - y[:1000]) ** 2) / np.mean(noise[:1000] ** 2)
        gaps.append(np.mean((model.predict(X[1000:]) - y[1000:]) ** 2) / np.mean(noise[1000:] ** 2) - claimed)
    assert np.mean(gaps) < 0.02


def test_the_work_is_bounded_on_a_wide_table(monkeypatch):
    tried = []
    cells = Proposal.cells
    monkeypatch.setattr(Proposal, "cells", lambda self: tried.append(self) or cells(self))
    rng = np.random.default_rng(0)
    search(rng.integers(9, size=(60, 3000)), rng.normal(size=60))
    assert 100 < len(tried) < 250


def test_the_days_between_two_dates_are_found():
    rng = np.random.default_rng(0)
    days = rng.integers(1, 30, 600)
    ordered = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(2000, size=600), "D")
    X = pd.DataFrame({"ordered": ordered, "delivered": ordered + pd.to_timedelta(days, "D")})
    y = np.where(abs(days - 15) > 7, "odd", "usual")
    model = fast(X, y, bagging.AutoBaggingClassifier)
    assert "days from ordered to delivered" in model.derived_columns_
    assert model.oob_score_ > 0.97
    assert bagging.out_of_bag(model, X, y).importance().mean.min() > 0.1


def test_nothing_is_fitted_twice_if_nothing_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    assert "searched" not in repr(fast(X, X[:, 0] + rng.normal(size=300)).leaderboard_).lower()


def test_a_model_with_searched_columns_is_whole(tmp_path):
    X, y = shops(1200)
    model = fast(X, y)
    assert {"debt / income", "mean by shop, item"} <= set(model.derived_columns_)
    assert "debt / income" in repr(model.leaderboard_)
    new, truth = shops(1000, seed=2)
    assert model.oob_score_ - 0.02 < model.score(new, truth) > 0.85
    new.loc[:2, "income"] = [0, np.nan, -1]
    new.loc[3, "shop"] = np.nan
    predictions = model.predict(new)
    assert y.min() < predictions[:4].min() < predictions[:4].max() < y.max()
    bagging.save(model, tmp_path / "m.bag")
    for twin in bagging.load(tmp_path / "m.bag"), pickle.loads(pickle.dumps(model)), fast(X, y, n_jobs=2):
        assert np.array_equal(twin.predict(new), predictions)
    assert bagging.out_of_bag(model, X, y).importance().mean.min() > 0.5
    session = pytest.importorskip("onnxruntime").InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert np.allclose(session.run(None, {"X": new.to_numpy(float)})[0], predictions, atol=1e-4)


def test_means_of_a_logged_target_are_made_again_for_importance():
    X, y = shops(800)
    y = np.expm1(y + 6)
    model = bagging.AutoBaggingRegressor(effort="fast", loss="squared_log_error", random_state=0).fit(X, y)
    assert "mean by shop, item" in model.derived_columns_
    blend = model._fitted()
    matrix, _ = blend.learning_set(X, y)
    assert np.corrcoef(matrix[:, -2], blend.encode(X)[:, -2])[0, 1] > 0.8
    assert matrix[:, -2].max() < 12


def test_several_classes_and_targets():
    X, y = shops(1200)
    labels = np.digitize(y, np.quantile(y, [0.3, 0.6]))
    assert "debt / income" in fast(X, labels, bagging.AutoBaggingClassifier).derived_columns_
    noise = np.random.default_rng(2).normal(0, 1e6, 1200)
    assert "debt / income" in fast(X, np.column_stack([noise, y])).derived_columns_
