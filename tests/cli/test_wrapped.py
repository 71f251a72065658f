"""The command, on a scikit-learn object around a model. The oracle is that object in Python."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import rng
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bagging


@pytest.fixture
def table(run):
    """Codes that look like numbers, with gaps that matter."""
    code, size = rng().integers(0, 4, 200), rng(1).normal(size=200)
    frame = pd.DataFrame({"code": [["007", "07", "12", np.nan][k] for k in code], "size": size})
    frame["y"] = np.where(size + 2 * (code % 3 == 0) + rng(2).normal(size=200) > 2, "yes", "no")
    frame.to_csv("t.csv", index=False)
    return frame


def bag():
    return bagging.BaggingClassifier(n_estimators=10, random_state=0)


def encoded(*before):
    encoder = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(make_column_transformer((encoder, ["code"]), remainder="passthrough"), bag())


@pytest.mark.parametrize(
    ("make", "container"),
    [
        (encoded, pd.DataFrame),
        (encoded, pl.from_pandas),
        (lambda: encoded(SimpleImputer(strategy="constant")), pd.DataFrame),
        (lambda: CalibratedClassifierCV(bag(), cv=2), pd.DataFrame),
        (lambda: FixedThresholdClassifier(bag(), threshold=0.05), pd.DataFrame),
        (lambda: FixedThresholdClassifier(encoded(), threshold=0.05), pd.DataFrame),
    ],
)
def test_the_command_says_what_the_object_says(run, table, make, container):
    X = container(table[["code", "size"]])
    bagging.save(model := make().fit(X, table["y"]), "m.bag")
    rows = pd.DataFrame(run("predict", "m.bag", "t.csv", "--proba", "--json").json())
    assert rows["prediction"].tolist() == model.predict(X).tolist()
    assert rows["probability_yes"].to_numpy() == pytest.approx(model.predict_proba(X)[:, 1])
    found = run("evaluate", "m.bag", "t.csv", "--target", "y", "--json").json()
    assert found["accuracy"] == pytest.approx(np.mean(model.predict(X) == table["y"]))
    assert run("show", "m.bag", "--json").json()["levels"]["code"][:3] == ["007", "07", "12"]


def test_a_transformed_target_is_predicted_in_its_own_unit(run, table):
    inner = bagging.BaggingRegressor(n_estimators=5, random_state=0)
    model = TransformedTargetRegressor(inner, func=np.arcsinh, inverse_func=np.sinh)
    bagging.save(model.fit(table[["code", "y"]], table["size"]), "m.bag")
    found = run("evaluate", "m.bag", "t.csv", "--target", "size", "--json").json()
    assert found["r2"] == pytest.approx(model.score(table[["code", "y"]], table["size"]))
    assert run("predict", "m.bag", "t.csv", "--level", 0.9).refused("need a bag")
    assert run("export", "m.bag").refused("TransformedTargetRegressor")


def test_a_pipeline_that_gives_no_probabilities_is_refused(run, table):
    model = make_pipeline(SelectFromModel(bagging.ForwardSelection()), RidgeClassifier())
    bagging.save(model.fit(table[["size"]], table["y"] == "yes"), "m.bag")
    assert run("predict", "m.bag", "t.csv").refused("Pipeline has no predict_proba")


def test_several_targets_of_classes_are_shown_and_sent_to_python(run):
    X = pl.DataFrame({"x": np.arange(40.0)})
    y = np.column_stack([np.arange(40) // 20, np.arange(40) // 14])
    bagging.save(bag().fit(X, y), "m.bag")
    X.with_columns(y=y[:, 0]).write_csv("t.csv")
    assert run("show", "m.bag", "--json").json()["classes"] == [[0, 1], [0, 1, 2]]
    assert "[0, 1], [0, 1, 2]" in run("show", "m.bag").out
    assert run("predict", "m.bag", "t.csv").refused("several targets", "bagging.load")
    assert run("evaluate", "m.bag", "t.csv", "-t", "y").refused("several targets", "bagging.load")
