"""Dictionaries as rows."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import bagging


@pytest.fixture(scope="module")
def job():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 300), "job": rng.choice(["nurse", "clerk", None], 300)})
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, 300), "D")
    X["moment"] = X["day"].dt.tz_localize("Europe/Paris")
    X["owner"] = rng.random(300) < 0.5
    X["debt"] = np.where(np.arange(300) % 2, rng.random(300), np.nan)
    y = X["age"] + 20 * X["owner"] + 9 * (X["job"] == "nurse") + X["day"].dt.month
    records = json.loads(X.to_json(orient="records", date_format="iso", double_precision=15))
    return X, y, records, bagging.RandomForestRegressor(30, random_state=0).fit(X, y)


@pytest.mark.filterwarnings("ignore:With 30 members")
@pytest.mark.parametrize(
    "method", ["predict", "predict_interval", "predict_quantiles", "predict_std", "apply"]
)
def test_json_gives_what_the_frame_gives(job, method):
    X, _, records, model = job
    call = getattr(model, method)
    assert np.allclose(call(records), call(X))
    shuffled = {"extra": [1, 2]} | dict(reversed(records[0].items()))
    assert np.allclose(call(shuffled), call(X[:1]))


def test_single_learners_and_other_libraries_members_take_them(job):
    X, y, records, _ = job
    tree = bagging.TreeClassifier().fit(X, y > 60)
    assert np.array_equal(tree.predict_proba(records[:5]), tree.predict_proba(X[:5]))
    numbers = X[["owner", "age"]]
    ridges = bagging.BaggingRegressor(Ridge(), 3).fit(numbers, y)
    assert np.allclose(ridges.predict(records[0]), ridges.predict(numbers[:1]))


def test_faults_are_named(job):
    X, y, records, model = job
    lacking = {key: value for key, value in records[1].items() if key != "job"}
    with pytest.raises(ValueError, match="Record 1 lacks the key 'job'"):
        model.predict([records[0], lacking])
    with pytest.raises(TypeError, match=r"The key 'age' holds .* not one value"):
        model.predict(X[:2].to_dict("list"))
    with pytest.raises(ValueError, match="'day' held dates at fit"):
        model.predict(records[0] | {"day": 1577836800000})
    with pytest.raises(ValueError, match="fitted without column names"):
        bagging.RandomForestRegressor(3).fit(X[["age"]].to_numpy(), y).predict({"age": 3})


def test_the_advice_for_a_row_as_a_series_works(job):
    X, _, _, model = job
    row = X.iloc[0]
    with pytest.raises(ValueError, match=r"X\.to_frame\(\)\.T"):
        model.predict(row)
    assert model.predict(row.to_frame().T) == model.predict(X[:1])
