"""The commands, for the time until an event."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bagging

FIT = ["fit", "t.csv", "-t", "months", "--members", "20", "--seed", "0"]


@pytest.fixture
def table(run):
    rng = np.random.default_rng(0)
    plan = rng.choice(["monthly", "yearly"], 1200)
    stays = np.ceil(rng.exponential(np.where(plan == "monthly", 8, 40)))
    watched = rng.integers(1, 37, len(plan))
    left = np.where(stays <= watched, "Yes", "No")
    table = pl.DataFrame({"plan": plan, "left": left, "months": np.minimum(stays, watched)})
    table.write_csv("t.csv")
    return table


def test_the_command_gives_the_librarys_model(run, table):
    found = run(*FIT, "--event", "left", "--json").json()
    model = bagging.SurvivalForest(20, random_state=0).fit(table[["plan"]], table["left", "months"])
    assert (found["task"], list(found["features"])) == ("survival", ["plan"])
    assert found["oob_score"] == model.oob_score_ == run("show", "t.bag", "--json").json()["oob_score"]
    done = run("predict", "t.bag", "t.csv", "--times", "6,12.5,99")
    chances = pl.read_csv(done.out.encode())
    np.testing.assert_allclose(chances["prediction"], model.predict(table[["plan"]]))
    np.testing.assert_allclose(
        chances["survival_6", "survival_12.5"], model.predict_survival(table[["plan"]], [6, 12.5])
    )
    assert chances["survival_99"].is_null().all()
    assert "longer than 36" in done.err
    expected = model.score(table[["plan"]], table["left", "months"])
    assert run("evaluate", "t.bag", "t.csv", "--json").json()["concordance"] == expected
    bagging.save(model, "python.bag")
    assert run("evaluate", "python.bag", "t.csv").refused("--event")
    assert (
        run("evaluate", "python.bag", "t.csv", "-t", "months", "--event", "left", "--json").json()["score"]
        == expected
    )
    assert run("predict", "t.bag", "t.csv", "--level", "0.9").refused("--times")
    assert run("predict", "t.bag", "t.csv", "--times", "-1").refused("30,90")


def test_the_advice_on_labels_works(run, table):
    expected = run(*FIT, "--event", "left", "--json").json()["oob_score"]
    table.with_columns(pl.col("left").replace({"Yes": "gone", "No": "active"})).write_csv("t.csv")
    assert run(*FIT, "--event", "left").refused("two-valued", "--event 'left=gone'")
    assert run(*FIT, "--event", "left=lost").refused("No row has the event")
    assert run(*FIT, "--event", "left=gone", "--json").json()["oob_score"] == expected
    assert run("evaluate", "t.bag", "t.csv", "--json").json()["events"] == (table["left"] == "Yes").sum()


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [("months", None, "missing"), ("months", -1.0, "negative"), ("left", "NA", "missing")],
)
def test_a_bad_cell_is_found(run, table, column, cell, words):
    table[2, column] = cell
    table.write_csv("t.csv")
    assert run(*FIT, "--event", "left=yes").refused(f"{column!r} is {words} in line 4")


@pytest.mark.parametrize("extra", [["--learner", "knn"], ["--task", "regression"], ["--time", "plan"]])
def test_options_of_other_tasks_are_refused(run, table, extra):
    assert run(*FIT, "--event", "left", *extra).refused("--event")


def test_the_report_sets_curves_beside_kaplan_meiers(run, table):
    assert "concordance" in run(*FIT, "--event", "left", "--report", "r.html").out
    page = Path("r.html").read_text("utf-8")
    pairs = np.array(re.findall(r"<td>(\d+)% \((\d+)%\)</td>", page), float)
    assert len(pairs) >= 6
    assert np.ptp(pairs) > 50
    assert np.abs(pairs[:, 0] - pairs[:, 1]).max() < 10
    assert "Warning" not in page


def test_a_date_that_matters_earns_no_advice_to_run_a_backtest(run):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 400, 600)
    months = rng.exponential(np.exp(days / 100))
    table = pl.DataFrame({"day": np.datetime64("2023-01-01") + days, "left": days % 5 > 0, "months": months})
    table.write_csv("t.csv")
    warning = run(*FIT, "--event", "left").err
    assert "relies on the date" in warning
    assert "--time" not in warning
