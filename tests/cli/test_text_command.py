"""Free text at the command."""

import json

import numpy as np
import pandas as pd
import pytest

import bagging

WORDS = np.array([a + b + c for a in "bdfgk" for b in "aeiou" for c in ("lo", "mer")])
QUICK = ("-t", "y", "--members", 30, "--seed", 0, "--jobs", 1)


def write(glue):
    rng = np.random.default_rng(0)
    picks = rng.integers(len(WORDS), size=(600, 4))
    y = rng.normal(size=len(WORDS))[picks].sum(axis=1) + rng.normal(0, 0.3, 600)
    table = pd.DataFrame({"note": [glue.join(WORDS[row]) for row in picks], "x": rng.random(600), "y": y})
    table.to_csv("a.csv", index=False)
    return table


def test_free_text_is_found_and_predicts_as_in_python(run):
    table = write(",\n")
    found = json.loads(run("fit", "a.csv", *QUICK, "--json").out)
    assert found["features"] == {"note": "text", "x": "number"}
    assert found["oob_score"] > 0.7
    assert not run("predict", "a.bag", "a.csv", "-o", "p.csv").err.count("Warning")
    expected = bagging.load("a.bag").predict(table[["note", "x"]])
    assert pd.read_csv("p.csv")["prediction"].to_numpy() == pytest.approx(expected)


def test_codes_are_left_out_until_they_are_named_as_text(run):
    write("")
    assert "--text" in run("fit", "a.csv", *QUICK).err
    found = json.loads(run("fit", "a.csv", *QUICK, "--text", "note", "--json").out)
    assert found["features"]["note"] == "text"
    assert found["oob_score"] > 0.5


def test_codes_among_plain_numbers_are_text_too(run):
    table = write("")
    table.loc[:350, "note"] = (1000 + np.arange(351)).astype(str)
    table.to_csv("a.csv", index=False)
    assert run("fit", "a.csv", *QUICK, "--text", "note").status == 0
    assert "words(note)" in bagging.load("a.bag").derived_columns_


def test_a_category_gives_no_words(run):
    write(" ")
    assert run("fit", "a.csv", *QUICK, "--categorical", "note", "--use", "note").status == 0
    assert not any("words" in name for name in bagging.load("a.bag").derived_columns_)
    assert run("fit", "a.csv", *QUICK, "--categorical", "note", "--text", "note").status == 2
