"""`fit --loss` and `fit --exposure`."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
import pytest
from samples import rng
from sklearn.metrics import mean_absolute_error, mean_poisson_deviance

import bagging

FIT = "fit", "a.csv", "-t", "claims", "--seed", "0"


@pytest.fixture
def policies(run):
    age = rng().normal(size=900).round(2)
    years = rng(1).uniform(0.1, 2, 900).round(2)
    table = pl.DataFrame({"years": years, "age": age, "claims": rng(2).poisson(years * np.exp(age / 2))})
    table[:700].write_csv("a.csv")
    table[700:].write_csv("b.csv")
    return table[700:]


def test_every_command_gives_counts_from_the_exposure(run, policies):
    found = run(*FIT, "--exposure", "years", "--effort", "fast", "--json").json()
    assert (found["task"], found["learner"], found["loss"]) == ("regression", "auto", "poisson")
    assert list(found["features"]) == ["age"]
    assert found["oob_loss"] < found["constant_loss"]
    counts = bagging.load("a.bag").predict(policies[["age"]]) * policies["years"].to_numpy()
    assert counts.sum() == pytest.approx(policies["claims"].sum(), rel=0.2)

    rows = pl.DataFrame(run("predict", "a.bag", "b.csv", "--level", "0.9", "--json").json())
    assert rows["prediction"].to_numpy() == pytest.approx(counts)
    assert policies["claims"].is_between(rows["lower"], rows["upper"]).mean() > 0.8
    measured = run("evaluate", "a.bag", "b.csv", "--json").json()
    assert measured["mean_loss"] == pytest.approx(mean_poisson_deviance(policies["claims"], counts))
    assert "fitted on" in run("evaluate", "a.bag", "a.csv").err
    policies[:20, ["age"]].write_csv("others.csv")
    why = pl.DataFrame(run("explain", "a.bag", "b.csv", "--background", "others.csv", "--json").json())
    assert (why["base"] + why["age"]).to_numpy() == pytest.approx(counts)
    names = [column["name"] for column in run("export", "a.bag", "--json").json()["columns"]]
    [exported] = onnxruntime.InferenceSession("a.onnx").run(None, {"X": policies[names].to_numpy()})
    assert exported == pytest.approx(counts, rel=1e-4)
    assert run("show", "a.bag", "--json").json()["exposure"] == "years"

    policies.drop("years").write_csv("c.csv")
    assert run("predict", "a.bag", "c.csv").refused("lacks", "years")
    Path("c.csv").write_text("age,years\n1,1\n1,\n")
    assert run("predict", "a.bag", "c.csv").refused("'years' is missing or negative in line 3")


def test_a_loss_reaches_the_members_of_one_bag(run, policies):
    found = run(*FIT, "--loss", "absolute_error", "--members", "20", "--set", "max_iter=20", "--json").json()
    model = bagging.load("a.bag")
    assert (found["learner"], model.estimator.loss) == ("boosted", "absolute_error")
    expected = mean_absolute_error(policies["claims"], model.predict(policies.drop("claims")))
    assert json.loads(run("evaluate", "a.bag", "b.csv", "--json").out)["mean_loss"] == pytest.approx(expected)
    run(*FIT, "--exposure", "years", "--learner", "forest", "--members", "20")
    assert bagging.load("a.bag").criterion == "poisson"


def test_what_does_not_suit_a_loss_is_refused(run, policies):
    assert run("fit", "a.csv", "-t", "age", "--loss", "poisson").refused("poisson", "'age'", "negative")
    assert run(*FIT, "--loss", "absolute_error", "--learner", "knn").refused("--learner auto")
    assert run(*FIT, "--loss", "poisson", "--task", "classification").refused("regression")
    assert run(*FIT, "--exposure", "years", "--loss", "absolute_error").refused("Poisson")
    assert run(*FIT, "--exposure", "age").refused("--exposure", "'age' is missing or negative")
    assert run(*FIT, "--exposure", "claims").refused("cannot also be")
    policies.with_columns(years=pl.col("years").floor()).write_csv("a.csv")
    assert run(*FIT, "--exposure", "years").refused("'years' is 0 in line")


def test_intervals_hold_for_small_exposures_too(run):
    age = rng().normal(size=5000).round(2)
    years = np.exp(rng(1).uniform(-2, 2, 5000)).round(2)
    claims = rng(2).poisson(years * np.exp(1.5 + age / 2))
    table = pl.DataFrame({"years": years, "age": age, "claims": claims})
    table[:1500].write_csv("a.csv")
    table[1500:].write_csv("b.csv")
    run(*FIT, "--exposure", "years", "--learner", "tree", "--set", "min_samples_leaf=40")
    rows = pl.DataFrame(run("predict", "a.bag", "b.csv", "--level", "0.9", "--json").json())
    is_covered = table["claims"][1500:].is_between(rows["lower"], rows["upper"]).to_numpy()
    assert 0.87 < is_covered.mean() < 0.94
    assert is_covered[years[1500:] < 0.4].mean() > 0.85
    assert rows["lower"].min() == 0
