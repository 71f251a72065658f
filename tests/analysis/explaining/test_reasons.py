"""Reasons without a background, and the main ones of each row."""

import numpy as np
import pandas as pd
import pytest
from coalitions import adds_up
from sklearn.linear_model import Ridge

import bagging


@pytest.fixture(scope="module")
def job():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"pay": rng.uniform(10_000, 20_000, 600).round(2), "age": rng.integers(20, 60, 600)})
    X["offer"] = np.where(np.arange(600) % 10, "no", "yes")
    X["day"] = pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(rng.integers(0, 700, 600), "D")
    X["note"] = [" ".join(rng.choice(list("abcdefghij"), 9) + "word") for _ in range(600)]
    return X, X["pay"] / 1000 - X["age"] / 10 + 20 * (X["offer"] == "yes")


def test_the_summary_stands_in_for_the_learning_rows(job):
    X, y = job
    model = bagging.BaggingRegressor(bagging.LinearRegressor(), 3, random_state=0).fit(X, y)
    why = bagging.explain(model, X[:40:10])
    assert np.allclose(why.values, bagging.explain(model, X[:40:10], background=X).values, atol=0.2)
    assert adds_up(why, model, X[:40:10])
    record = X.iloc[0].to_dict() | {"day": X["day"][0].isoformat()}
    assert np.allclose(bagging.explain(model, record).values, why.values[:1])


def test_bags_that_read_the_table_in_different_ways_need_no_background(job):
    X, y = job
    X = X.drop(columns="note").assign(offer=X["offer"].mask(X.index < 3, "later"))
    candidates = {"line": bagging.LinearRegressor(), "tree": bagging.TreeRegressor(min_category_size=1)}
    model = bagging.AutoBaggingRegressor(candidates, effort="fast", random_state=0).fit(
        X, y + (X["age"] > 40)
    )
    assert model._fitted().columns is None
    assert bagging.explain(model, X[10:11]).top(1).row(0)[1:] == ("offer", "yes", pytest.approx(18, abs=1))


def test_other_libraries_members_need_none_either(job):
    X, y = job
    X = X[["pay", "age"]]
    model = bagging.BaggingRegressor(Ridge(), 2).fit(X, y)
    assert np.allclose(bagging.explain(model, X[:5]).values, (X[:5] - X.mean()) * model.coef_, atol=0.1)


def test_top_lists_the_largest_effects_with_their_cells(job):
    X, y = job
    why = bagging.explain(bagging.RandomForestRegressor(5, random_state=0).fit(X, y), X[:30])
    top = why.top(2)
    assert top.columns == ["prediction", "reason_1", "value_1", "effect_1", "reason_2", "value_2", "effect_2"]
    assert np.array_equal(np.abs(top["effect_2"]), np.sort(np.abs(why.values))[:, -2])
    paid = top.with_row_index().filter(reason_1="pay")
    assert paid["value_1"].cast(float).to_list() == X["pay"][paid["index"].to_list()].to_list() != []
    assert why[3].top(2).row(0) == top.row(3)
    assert why.top(99).columns[-1] == "effect_5"
    with pytest.raises(ValueError, match="at least 1"):
        why.top(0)


def test_the_reasons_for_a_named_class_all_speak_for_it(job):
    X, y = job
    model = bagging.RandomForestClassifier(5, random_state=0).fit(X, np.where(y > 12, "call", "skip"))
    why = bagging.explain(model, X[:30])
    top = why.top(5, "call")
    assert np.allclose(top["probability"], model.predict_proba(X[:30])[:, 0])
    effects = top.select("^effect_.*$").to_numpy()
    assert np.allclose(np.nansum(effects, axis=1), why.values[..., 0].clip(min=0).sum(axis=1))
    assert top["reason_5"].null_count() == np.isnan(effects[:, -1]).sum() > 0
