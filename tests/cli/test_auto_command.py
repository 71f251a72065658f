"""`fit --learner auto`, and the other commands on its model."""

import io
import json

import polars as pl
import pytest

import bagging

AUTO = ("--learner", "auto", "--seed", 0, "-o", "m.bag")


def test_it_prints_the_leaderboard_and_every_command_takes_its_model(run, penguins):
    done = run("fit", penguins, "--target", "body_mass_g", *AUTO, "--effort", "fast")
    model = bagging.load("m.bag")
    assert (done.status, model.effort) == (0, "fast")
    assert repr(model.leaderboard_) in done.out
    assert "--learner auto" not in done.out
    assert (
        json.loads(run("show", "m.bag", "--json").out)["leaderboard"]
        == model.leaderboard_.to_frame().to_dicts()
    )
    found = pl.read_csv(
        io.StringIO(run("predict", "m.bag", penguins, "--level", 0.9, "--quantiles", "0.5").out)
    )
    assert found["prediction"].to_numpy() == pytest.approx(
        model.predict(pl.read_csv(penguins, null_values="NA"))
    )
    assert found["quantile_0.5"].is_between(found["lower"], found["upper"]).all()
    assert "flatter" in run("evaluate", "m.bag", penguins).err
    assert "blends several" in run("predict", "m.bag", penguins, "--std").err


def test_the_default_learner_suggests_it(run, penguins):
    assert "--learner auto" in run("fit", penguins, "--target", "species", "--members", 10).out


@pytest.mark.parametrize(
    "flags", [("--effort", "fast"), (*AUTO, "--members", 5), (*AUTO, "--set", "knots=0")]
)
def test_a_flag_that_would_do_nothing_is_refused(run, penguins, flags):
    done = run("fit", penguins, "--target", "species", *flags)
    assert done.status != 0
    assert flags[-2] in done.err
