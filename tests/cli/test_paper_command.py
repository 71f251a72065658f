from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread
from samples import hills

from bagging._cli.paper import Name
from bagging._paper.experiments import EXPERIMENTS
from bagging._paper.printed import PRINTED


def stand_in(n_rows, n_inputs, mean):
    """A simulated table that passes for one of those that are not shipped."""
    X, y = hills(n_rows, columns=n_inputs)
    return pl.DataFrame(X).with_columns(target=y - y.mean() + mean)


def test_a_quick_look_at_every_experiment(run):
    done = run("paper", "--repetitions", 3, "--json", "--plots", "new/figures")
    rows = {(row["experiment"], row["dataset"], row["quantity"]): row for row in done.json()}
    assert list(dict.fromkeys(key[0] for key in rows)) == list(get_args(Name)) == list(EXPERIMENTS)
    assert {key for key, row in rows.items() if row["printed"] is not None} == set(PRINTED)
    got = {key: row["measured"] for key, row in rows.items() if row["measured"] is not None}
    assert {key[1] for key in rows.keys() - got.keys()} == {"heart", "diabetes", "boston", "ozone"}
    assert "boston was not run" in done.err
    for key, value in got.items():
        if key[1] in ("waveform", "letters", "satellite", "dna", "friedman1", "friedman2") and key in PRINTED:
            assert value == pytest.approx(rows[key]["printed"], rel=0.2), key
            assert 0 < rows[key]["standard_error"] < 0.15 * value, key
    assert got["classification", "waveform", "bagged"] == got["replicates", "waveform", "50"]
    assert got["neighbours", "glass", "bagged"] == got["neighbours", "glass", "single"]
    assert got["theory", "friedman1 tree", "gap"] > 3 * got["theory", "friedman1 linear", "gap"]
    assert got["theory", "waveform", "single"] < got["theory", "waveform", "bagged"] < 86.7
    for name in ("subset", "replicates"):
        assert np.ptp(imread(f"new/figures/{name}.png")) > 0.5


def test_the_seed_fixes_the_result_whatever_the_threads(run):
    def measured(*options):
        return [
            row["measured"] for row in run("paper", "size", "--repetitions", 2, "--json", *options).json()
        ]

    assert measured("--jobs", 1) == measured("--jobs", 2) != measured("--seed", 1)


def test_a_table_says_what_was_not_run_and_where_to_get_it(run):
    stand_in(506, 12, 22.5328).insert_column(11, pl.Series("b", [None] * 506, float)).write_csv("boston.csv")
    lines = run("paper", "regression", "--repetitions", 1, "--data", ".").out.splitlines()
    boston, ozone = (next(line for line in lines if line.startswith(name)) for name in ("boston", "ozone"))
    assert "20.0 (1.0)" in boston
    assert boston.endswith("%")
    assert ozone.count("not run") == 2
    assert any("gss" in line and "--data" in line for line in lines)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda frame: frame[1:], ["329 rows"]),
        (lambda frame: frame.select("target", pl.exclude("target")), ["last column", "column_7"]),
        (lambda frame: frame.with_columns(pl.col("column_2").shift()), ["column_2", "lacks"]),
        (lambda frame: frame.with_columns(column_3=pl.lit("high")), ["column_3", "numbers"]),
    ],
)
def test_a_wrong_table_is_refused_before_any_work(run, spoil, words):
    spoil(stand_in(330, 8, 11.7758)).write_csv("ozone.csv")
    assert run("paper", "--data", ".").refused("ozone.csv", *words)


def test_bad_options_are_refused(run):
    Path("file").touch()
    assert run("paper", "everything").refused("classification")
    assert run("paper", "--repetitions", 0).refused("--repetitions")
    assert run("paper", "--data", "nowhere").refused("nowhere")
    assert run("paper", "--plots", "file").refused("file")
