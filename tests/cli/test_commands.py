"""fit, predict, evaluate and show, against the same work done in Python."""

import io
import os
import shlex
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from samples import rng
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import bagging
from bagging._tables import delimited
from bagging.sampling import Balanced, Blocks

SPECIES = ("--target", "species", "--seed", 0, "--members", 30, "-o", "m.bag")
MASS = ("--target", "body_mass_g", "--seed", 0, "--members", 30, "-o", "m.bag")


def table(done):
    assert done.status == 0, done.err
    return pl.read_csv(io.StringIO(done.out))


def split(path, target):
    frame = pl.read_csv(path, null_values="NA").drop_nulls(target)
    return frame.drop(target), frame[target].to_numpy()


def test_fit_says_what_it_read_and_its_next_command_runs(run, penguins):
    done = run("fit", penguins, "--target", "SPECIES")
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert (done.status, done.err.count("Warning")) == (0, 0)
    assert {"body_mass_g number 2 2700 to 6300", "sex category 11 2 levels: female, male"} <= set(lines)
    assert f"Constant guess {1 - 152 / 344:.1%}" in lines
    assert "classification of 'species'" in done.out
    assert run(*shlex.split(lines[-1])[2:]).status == 0
    assert len(pl.read_csv("predictions.csv")) == 344


def test_fit_gives_the_model_that_python_gives(run, penguins):
    summary = run("fit", penguins, *MASS, "--members", 15, "--json").json()
    X, y = split(penguins, "body_mass_g")
    model = bagging.BaggingRegressor(n_estimators=15, random_state=0).fit(X, y)
    assert (summary["task"], summary["rows"], summary["rows_without_target"]) == ("regression", 342, 2)
    assert summary["oob_score"] == model.oob_score_
    assert summary["oob_error"] == pytest.approx(np.sqrt(np.nanmean((model.oob_prediction_ - y) ** 2)))
    errors = [
        np.delete(m.predict(X) - y, rows) for m, rows in zip(model, model.estimators_samples_, strict=True)
    ]
    assert summary["single_error"] == pytest.approx(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
    assert summary["constant_error"] == pytest.approx(y.std())


def test_fit_tells_the_error_on_a_rare_class(run):
    y = np.arange(200) % 10 == 0
    pl.DataFrame({"x": y + rng().normal(size=200), "y": y}).write_csv("t.csv")
    assert run("fit", "t.csv", "-t", "y", "--members", 3).status == 0
    assert not hasattr(bagging.load("t.bag"), "oob_decision_function_")
    done = run("fit", "t.csv", "-t", "y", "--with-rows")
    missed = bagging.load("t.bag").oob_decision_function_[y].argmax(axis=1) == 0
    [recall] = [line for line in done.out.splitlines() if "(recall)" in line]
    assert recall.endswith(f" {1 - missed.mean():.1%}")


def test_fit_options_reach_the_model(run, penguins):
    options = (
        "--learner forest --voting majority --sampler balanced --drop sex --jobs 1 --min-category-size 2"
    )
    assert run("fit", penguins, *SPECIES, *options.split()).status == 0
    model = bagging.load("m.bag")
    assert (model.voting, model.sampler, model.n_jobs, len(model)) == ("majority", Balanced(), 1, 30)
    assert (model.estimator.max_features, model.estimator.min_category_size) == ("sqrt", 2)
    assert "sex" not in model.feature_names_in_
    run("fit", penguins, *MASS, "--sampler", "blocks:10")
    assert bagging.load("m.bag").sampler == Blocks(10)
    summary = run("fit", penguins, *SPECIES, "--group", "island", "--weight", "year", "--json").json()
    X, y = split(penguins, "species")
    model = bagging.BaggingClassifier(n_estimators=30, random_state=0)
    model.fit(X.drop("island", "year"), y, X["year"], groups=X["island"])
    assert summary["oob_score"] == model.oob_score_


@pytest.mark.parametrize("learner", ["mlp", "knn", "linear"])
@pytest.mark.parametrize("target", ["label", "amount"])
def test_other_learners_take_dates_booleans_text_and_gaps(run, learner, target):
    random = rng()
    days, kind = random.integers(19000, 20000, 150), random.choice(list("abc"), 150)
    amount = 1e6 + 1e3 * (days - 19500) + 3e5 * (kind == "b")
    columns = {
        "day": pl.Series(days).cast(pl.Date).scatter(0, None),
        "kind": pl.Series(kind).scatter(1, None),
    }
    y = amount if target == "amount" else np.where(amount > 1.1e6, "high", "low")
    pl.DataFrame({**columns, "flag": [True, False, True, False, None] * 30, target: y}).write_csv("t.csv")
    summary = run(
        "fit", "t.csv", "-t", target, "--learner", learner, "--members", 4, "--seed", 0, "--json"
    ).json()
    assert summary["features"] == {"day": "date", "kind": "category", "flag": "category"}
    assert run("evaluate", "t.bag", "t.csv", "--json").json()["score"] > 0.8
    Path("q.csv").write_text("day,kind,flag\nNA,new,\n")
    done = run("predict", "t.bag", "q.csv")
    assert len(table(done)) == 1
    assert "'kind' holds 'new'" in done.err


def test_predict_gives_the_models_own_results_in_any_block_size(run, penguins, monkeypatch):
    run("fit", penguins, *SPECIES)
    model, (X, _) = bagging.load("m.bag"), split(penguins, "species")
    monkeypatch.setattr(delimited, "BLOCK", 1000)
    result = table(run("predict", "m.bag", penguins, "--proba", "--keep", "ISLAND"))
    assert result.columns == ["island", "prediction", *(f"probability_{c}" for c in model.classes_)]
    assert result["prediction"].to_list() == model.predict(X).tolist()
    assert np.array_equal(result[:, 2:].to_numpy(), model.predict_proba(X))
    assert (
        run("predict", "m.bag", penguins, "--proba", "--keep", "island", "--json").json() == result.to_dicts()
    )


@pytest.mark.filterwarnings("ignore:.*members")
def test_predict_adds_intervals_sets_and_standard_errors(run, penguins):
    X = pl.read_csv(penguins, null_values="NA")
    run("fit", penguins, *MASS)
    model, result = bagging.load("m.bag"), table(run("predict", "m.bag", penguins, "--level", 0.8, "--std"))
    assert np.array_equal(result["lower", "upper"].to_numpy(), model.predict_interval(X, level=0.8))
    assert np.array_equal(result["std"].to_numpy(), model.predict_std(X))
    run("fit", penguins, *SPECIES)
    model, result = bagging.load("m.bag"), table(run("predict", "m.bag", penguins, "--level", 0.99, "--std"))
    sets = [model.classes_[row].tolist() for row in model.predict_set(X, level=0.99)]
    assert [text.split("|") if text else [] for text in result["set"]] == sets
    assert np.array_equal(result["std_Gentoo"].to_numpy(), model.predict_std(X)[:, 2])


def test_fit_chooses_the_size_and_writes_a_report(run, penguins):
    summary = run("fit", penguins, *SPECIES, "--members", "auto", "--report", "r.html", "--json").json()
    assert (summary["members"], "auto") == (len(bagging.load("m.bag")), bagging.load("m.bag").n_estimators)
    assert "bill_length_mm" in Path("r.html").read_text(encoding="utf-8")


def test_users_text_stays_text(run):
    labels = ["=1+1", "-1", "+", "[bold]\x1b[2J"]
    frame = pl.DataFrame({"@y\x1b": labels * 10, "[red]x": [0, 1, 2, 3] * 10, "=a": ["@SUM(1)", "-007"] * 20})
    frame.with_columns(prediction=pl.lit("old")).write_csv("t.csv")
    for command in (["fit", "t.csv", "-t", "@y\x1b"], ["evaluate", "t.bag", "t.csv"], ["show", "t.bag"]):
        done = run(*command)
        assert done.status == 0
        assert "\x1b" not in done.out + done.err
    assert "[red]x" in done.out
    result = table(run("predict", "t.bag", "t.csv", "--keep", "=a", "--keep", "prediction"))
    assert result.columns == ["'=a", "input_prediction", "prediction"]
    assert result["'=a"][:2].to_list() == ["'@SUM(1)", "-007"]
    assert result["prediction"][:4].to_list() == ["'=1+1", *labels[1:]]


def test_evaluate_agrees_with_scikit_learn(run, penguins):
    run("fit", penguins, *SPECIES, "--target", "sex", "--learner", "linear", "--members", 3)
    model, (X, y) = bagging.load("m.bag"), split(penguins, "sex")
    result, labels, chances = (
        run("evaluate", "m.bag", penguins, "--json").json(),
        model.predict(X),
        model.predict_proba(X),
    )
    assert result["confusion"] == metrics.confusion_matrix(y, labels).tolist()
    assert [c["precision"] for c in result["classes"]] == pytest.approx(
        metrics.precision_score(y, labels, average=None)
    )
    assert (result["rows"], result["score"]) == (333, model.score(X, y))
    assert result["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, labels))
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y, chances))
    shares = np.tile(np.unique(y, return_counts=True)[1] / len(y), (len(y), 1))
    assert result["constant_log_loss"] == pytest.approx(metrics.log_loss(y, shares))
    assert result["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, chances[:, 1]))
    Path("q.csv").write_text(penguins.read_text().replace(",male", ",other", 1))
    assert "does not know the label 'other'" in run("evaluate", "m.bag", "q.csv").err
    run("fit", penguins, *MASS)
    model, (X, y) = bagging.load("m.bag"), split(penguins, "body_mass_g")
    result = run("evaluate", "m.bag", penguins, "--json").json()
    assert [result["r2"], result["mae"]] == pytest.approx(
        [model.score(X, y), metrics.mean_absolute_error(y, model.predict(X))]
    )


def test_show(run, penguins):
    fitted = run("fit", penguins, *SPECIES, "--json").json()
    shown = run("show", "m.bag", "--json").json()
    assert all(
        shown[key] == fitted[key] for key in ("target", "classes", "rows", "members", "features", "oob_score")
    )
    assert "'female', 'male'" in run("show", "m.bag").out


def test_models_from_python_work_too(run, penguins):
    X, y = split(penguins, "species")
    X = X.with_columns(heavy=pl.col("body_mass_g") > 4000)
    model = bagging.BaggingClassifier(bagging.TreeClassifier(categorical_features=["year"]), 5).fit(X, y)
    bagging.save(model, "m.bag")
    X.with_columns(truth=pl.Series(y)).write_csv("q.csv")
    assert table(run("predict", "m.bag", "q.csv"))["prediction"].to_list() == model.predict(X).tolist()
    assert run("evaluate", "m.bag", "q.csv").refused("--target")
    assert run("evaluate", "m.bag", "q.csv", "-t", "truth", "--json").json()["score"] == model.score(X, y)
    X = rng().normal(size=(30, 2))
    bagging.save(bagging.BaggingRegressor(LinearRegression(), 2).fit(X, X * [2, 3]), "m.bag")
    Path("q.csv").write_text("id,a,b\nk,1,1\n")
    assert table(run("predict", "m.bag", "q.csv", "--keep", "id")).row(0)[1:] == pytest.approx((2, 3))
    assert run("predict", "m.bag", "q.csv").refused("by position")
    assert run("show", "m.bag").status == 0


def test_a_single_learner_works_too(run, penguins):
    X, y = split(penguins, "species")
    bagging.save(tree := bagging.TreeClassifier(max_depth=2).fit(X, y), "m.bag")
    assert table(run("predict", "m.bag", penguins))["prediction"].to_list() == tree.predict(X).tolist()
    assert run("evaluate", "m.bag", penguins, "-t", "species", "--json").json()["score"] == tree.score(X, y)
    assert run("predict", "m.bag", penguins, "--level", 0.9).refused("need a bag")
    assert "TreeClassifier(max_depth=2)" in run("show", "m.bag").out
    bagging.save(bagging.ForwardSelection(1).fit(np.eye(3), [1, 2, 3]), "m.bag")
    assert run("show", "m.bag", "--json").json()["features"] == dict.fromkeys("123", "number")


def test_predict_tells_of_a_column_that_has_become_empty(run, penguins):
    run("fit", penguins, *SPECIES)
    bagging.read_table(penguins).with_columns(year=None, sex=None).write_csv("q.csv")
    assert "no values in 'year', where" in run("predict", "m.bag", "q.csv").err


def test_no_output_overwrites_an_input_and_a_failure_keeps_the_old_output(run, penguins, monkeypatch):
    Path("t.csv").write_text(text := penguins.read_text())
    os.link("t.csv", "hard.csv")
    os.symlink("t.csv", "soft.csv")
    run("fit", "t.csv", *SPECIES)
    for name in ("./t.csv", "hard.csv", "soft.csv"):
        assert run("fit", "t.csv", *SPECIES, "-o", name).refused("overwrite")
        assert run("fit", "t.csv", *SPECIES, "--report", name).refused("overwrite")
        assert run("predict", "m.bag", "t.csv", "-o", name).refused("overwrite")
    assert run("predict", "m.bag", "t.csv", "-o", "m.bag").refused("overwrite")
    assert run("fit", "t.csv", *SPECIES, "--report", "m.bag").refused("overwrite")
    monkeypatch.setattr(delimited, "BLOCK", 1000)
    Path("q.csv").write_text(text + "broken\n")
    Path("out.csv").write_text("old")
    assert run("predict", "m.bag", "q.csv", "-o", "out.csv").refused("Line 346")
    assert (Path("t.csv").read_text(), Path("out.csv").read_text()) == (text, "old")


def test_bad_input_gets_one_plain_message(run, penguins):
    run("fit", penguins, *MASS)
    for arguments, words in [
        (("fit", "none.csv", "-t", "y"), "none.csv: No such file"),
        (("fit", penguins, "-t", "speces"), "Did you mean 'species'"),
        (("fit", penguins, *SPECIES, "--members", "0"), "--members"),
        (("fit", penguins, *SPECIES, "--members", 2**20 + 1), "--members"),
        (("fit", penguins, *SPECIES, "--jobs", 0), "--jobs"),
        (("fit", penguins, *SPECIES, "--weight", "island"), "'island' must hold numbers"),
        (("fit", penguins, *SPECIES, "--sampler", "blocks:5", "--weight", "year"), "follow --weight"),
        (("fit", penguins, *SPECIES, "-o", "test.csv"), ".bag"),
        (("predict", "m.bag", penguins, "--level", 0.9999), "--level 0.9999 needs"),
        (("fit", penguins, *SPECIES, "--sampler", "blocks"), "blocks:LENGTH"),
        (("fit", penguins, *SPECIES, "--learner", "svm"), "forest"),
        (("fit", penguins, *MASS, "--voting", "soft"), "--voting is for classification"),
        (("fit", penguins, *MASS, "-o", "no/m.bag"), "is missing"),
        (("predict", penguins, "m.bag"), "model"),
        (("predict", "m.bag", "."), "directory"),
        (("predict", "m.bag", penguins, "--proba"), "regression"),
        (("predict", "m.bag", penguins, "--level", 90), "0.9"),
        (("predict", "m.bag", penguins, "--keep", "id"), "no column 'id'"),
        (("predict", "m.bag", penguins, "-o", "p.xlsx"), ".csv"),
        (("evaluate", "m.bag", penguins, "-t", "year"), "an input"),
    ]:
        assert run(*arguments).refused(words), arguments


def test_evaluate_tells_the_learning_rows_from_new_ones(run, penguins):
    header, *rows = penguins.read_text().splitlines(keepends=True)
    Path("a.csv").write_text("".join([header, *rows[::2]]))
    Path("b.csv").write_text("".join([header, *rows[::-2]]))
    for target in (SPECIES, MASS):
        run("fit", "a.csv", *target)
        assert "was fitted on" in run("evaluate", "m.bag", "a.csv").err
        assert "was fitted on" not in run("evaluate", "m.bag", "b.csv").err


def test_predict_tells_of_empty_rows_that_shift_its_lines(run, penguins, monkeypatch):
    run("fit", penguins, *SPECIES)
    monkeypatch.setattr(delimited, "BLOCK", 1000)
    Path("q.csv").write_text(penguins.read_text() + ",,,,,,,\n" * 300)
    assert run("predict", "m.bag", "q.csv").err == ""
    Path("q.csv").write_text(penguins.read_text().replace("2009\n", "2009\n,,,,,,,\n"))
    assert "empty rows, the first in line 103" in run("predict", "m.bag", "q.csv", "-o", "p.json").err
    assert len(pl.read_json("p.json")) == 344


def test_help_loads_nothing_heavy():
    script = "import sys, bagging._cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "polars", "sklearn", "numba"} & set(loaded.split())


def test_evaluate_clips_a_probability_of_zero_as_scikit_learn_does(run):
    x, y = rng().random(400), rng(1).random(400) < 0.1
    model = bagging.BaggingClassifier(n_estimators=5, random_state=0).fit(
        pl.DataFrame({"x": x[:200]}), y[:200]
    )
    bagging.save(model, "m.bag")
    pl.DataFrame({"x": x, "y": y})[200:].write_parquet("new.parquet")
    result = run("evaluate", "m.bag", "new.parquet", "--target", "y", "--json").json()
    assert result["log_loss"] == pytest.approx(metrics.log_loss(y[200:], model.predict_proba(x[200:, None])))
    assert result["log_loss"] > 2


def test_fit_warns_of_a_bag_that_a_constant_beats_and_of_heavy_rows(run, penguins):
    is_rare = np.arange(600) < 10
    pl.DataFrame({"x": rng().random(600), "y": rng(1).random(600), "w": 1 + 58 * is_rare}).write_csv("a.csv")
    assert "worse than always guessing the mean" in run("fit", "a.csv", "--target", "y", "--json").err
    assert "always guessing" not in run("fit", penguins, *MASS).err
    done = run("fit", "a.csv", "--target", "y", "--weight", "w", "--json")
    assert "Set --max-samples to" in done.err
    assert [done.json()[name] for name in ("oob_score", "oob_error", "single_error")] == [None] * 3


@pytest.mark.parametrize("command", [("predict", "-o", "out.csv"), ("evaluate",)])
def test_labels_cost_no_table_of_all_probabilities(run, command):
    n_rows, labels = 120_000, pl.Series([f"c{k}" for k in range(500)])
    rows = pl.DataFrame({"x": rng().random(n_rows), "y": labels.gather(np.arange(n_rows) % 500)})
    rows[:2000].write_parquet("a.parquet")
    rows.write_parquet("b.parquet")
    run("fit", "a.parquet", "--target", "y", "--members", 1)
    tracemalloc.start()
    status, peak = (
        run(command[0], "a.bag", "b.parquet", *command[1:]).status,
        tracemalloc.get_traced_memory()[1],
    )
    tracemalloc.stop()
    assert (status, peak < 8 * n_rows * 500 / 3) == (0, True)


def test_predict_gives_quantiles(run, penguins):
    run("fit", penguins, *MASS)
    found = table(run("predict", "m.bag", penguins, "--quantiles", "0.1, .90"))
    assert found.columns == ["prediction", "quantile_0.1", "quantile_0.9"]
    expected = bagging.load("m.bag").predict_quantiles(bagging.read_table(penguins), [0.1, 0.9])
    assert found[:, 1:].to_numpy() == pytest.approx(expected)
    for text in ("10,90", "0.1;0.9", "", "nan"):
        assert run("predict", "m.bag", penguins, "--quantiles", text).refused("--quantiles takes shares")
    run("fit", penguins, *SPECIES)
    assert run("predict", "m.bag", penguins, "--quantiles", 0.5).refused("is for regression")
