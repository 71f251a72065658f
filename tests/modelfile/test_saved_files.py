"""Files that earlier versions wrote still load, and say the same. make_saved_files.py writes them."""

import json
import pickle
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from rewriting import unpack

import bagging
from bagging._cli import main
from bagging._core.losses import LOSSES
from bagging._data.derived.registry import KINDS
from bagging._state.migrations import FORMAT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FOLDERS = sorted((Path(__file__).parent / "saved").glob("format-*"))
FILES = {
    folder / name: expected
    for folder in FOLDERS
    for name, expected in json.loads((folder / "expected.json").read_text()).items()
}
INDIRECT = {
    "last_draw": lambda model: model.estimators_samples_[-1][:20],
    "curves": lambda model: lambda X: model.predict_survival(X, [10, 40]),
}


LATEST = FOLDERS[-1]
SIZES = pl.Enum(["small", "medium", "large", "huge"])


def read_table(folder):
    table = pl.read_csv(folder / "table.csv")
    return table.cast({name: SIZES for name in ("size", "seat") if name in table})


def objects(node):
    """Yield every object in a document, at any depth."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from objects(child)


def test_the_latest_files_hold_every_kind_of_derived_column_and_loss():
    saved = [part for path in LATEST.glob("*.bag") for part in objects(unpack(path)[0])]
    assert {part["kind"] for part in saved if "replaces" in part} == set(KINDS)
    named = {part["loss"] for part in saved if isinstance(part.get("loss"), str)}
    assert named >= set(LOSSES) - {"brier", "deviance"}  # the defaults for classes and survival go unnamed


def test_the_latest_files_hold_a_threshold_copies_and_a_summary():
    assert bagging.load(LATEST / "threshold.bag").threshold_ == 0.9
    assert bagging.load(LATEST / "copies.bag")._fitted().plan.n_copies == 60
    without_rows = bagging.load(LATEST / "withheld.bag")
    with pytest.raises((AttributeError, ValueError), match="with_rows"):
        _ = without_rows.oob_prediction_
    shifted = read_table(LATEST).with_columns(pl.col("a") + 10)
    assert bagging.drift(without_rows, shifted["a", "gappy", "town"]).changed == ["a"]


def test_every_format_has_saved_files():
    assert {folder.name for folder in FOLDERS} == {f"format-{number}" for number in range(1, FORMAT + 1)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_file_predicts_the_same_and_can_grow(path):
    model = bagging.load(path) if path.suffix == ".bag" else pickle.loads(path.read_bytes())
    table, expected = read_table(path.parent), FILES[path]
    for name, value in expected["results"].items():
        found = INDIRECT[name](model) if name in INDIRECT else getattr(model, name)
        found = found(table[list(model.feature_names_in_)][:8]) if callable(found) else found
        # Processors differ in the last bits of sums of products.
        np.testing.assert_allclose(np.asarray(found, float), value, rtol=1e-7, atol=1e-10, err_msg=name)
    if hasattr(model, "estimators_"):
        arguments = {key: table[column] for key, column in expected["arguments"].items()}
        model.set_params(warm_start=True, n_estimators=6)
        model.fit(table[list(model.feature_names_in_)], table[expected["target"]], **arguments)
        assert len(model) == 6


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_an_old_file_of_the_command_predicts_the_same(folder, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(folder / "command.bag"), str(folder / "table.csv"), "--proba"])
    found, expected = pl.read_csv(capsys.readouterr().out.encode()), pl.read_csv(folder / "command.csv")
    assert found["prediction"].equals(expected["prediction"])
    np.testing.assert_allclose(found.drop("prediction"), expected.drop("prediction"), rtol=1e-7)


def test_an_old_pickle_of_importance_prints():
    text = str(pickle.loads((FOLDERS[0] / "importance.pickle").read_bytes()))
    assert "Rise in error rate" in text
    assert "flipper_length_mm               25.3%" in text
