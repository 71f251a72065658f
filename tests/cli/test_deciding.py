"""--set, --threshold and --time."""

import io

import numpy as np
import pandas as pd
import pytest
from samples import rng
from sklearn.metrics import roc_auc_score

import bagging


def test_set_reaches_the_learner(run, penguins):
    fit = "fit", penguins, "-t", "species", "--members", 5, "--json"
    run(
        *fit, "--set", "min_samples_leaf=10", "--set", "max_features=sqrt", "--set", "max-depth = none"
    ).json()
    tree = bagging.load("penguins.bag").estimator_
    assert (tree.min_samples_leaf, tree.max_features, tree.max_depth) == (10, "sqrt", None)
    for setting, words in {
        "depth=3": "'max_depth'",
        "max_depth": "NAME=VALUE",
        "n_estimators=5": "--members",
        "max_depth=deep": "max_depth",
    }.items():
        assert run(*fit, "--set", setting).refused(words)


def test_a_threshold_decides_in_predict_and_evaluate(run, penguins):
    run("fit", penguins, "-t", "species", "--set", "min_samples_leaf=20", "--seed", 0, "--json").json()
    use, rule = ("penguins.bag", penguins), ("--threshold", 0.05, "--positive", "chinstrap")
    said = pd.read_csv(io.StringIO(run("predict", *use, *rule, "--proba").out))
    others = np.where(said["probability_Adelie"] >= said["probability_Gentoo"], "Adelie", "Gentoo")
    assert (said["prediction"] == np.where(said["probability_Chinstrap"] >= 0.05, "Chinstrap", others)).all()
    truth, found = pd.read_csv(penguins)["species"], run("evaluate", *use, *rule, "--json").json()
    assert found["confusion"] == pd.crosstab(truth, said["prediction"]).to_numpy().tolist()
    assert found["accuracy"] == pytest.approx((truth == said["prediction"]).mean())
    assert run("predict", *use, "--threshold", 0.1).refused("--positive", "'Gentoo'")
    assert run("predict", *use, "--positive", "Gentoo").refused("--threshold")
    assert run("evaluate", *use, "--threshold", 10, "--positive", "Gentoo").refused("from 0 to 1")
    assert run("evaluate", *use, "--threshold", 0.1, "--positive", "Emperor").refused("'Emperor'")


def drift(n_rows=500):
    day = pd.date_range("2020-01-01", periods=n_rows)
    frame = pd.DataFrame({"day": day, "x": rng().random(n_rows), "y": np.arange(n_rows) / 10})
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("classify", [False, True])
def test_the_later_error_is_that_of_a_fit_to_the_earlier_rows(run, classify):
    frame = drift().assign(w=rng(1).integers(1, 3, 500))
    frame["y"] = frame["x"] + rng(2).random(500) > 1 if classify else frame["y"]
    frame.to_csv("a.csv", index=False)
    summary = run("fit", "a.csv", "-t", "y", "--time", "DAY", "--weight", "w", "--seed", 1, "--json").json()
    model, inputs = bagging.load("a.bag"), ["day", "x"]
    assert (summary["later_from"], summary["later_rows"], summary["rows"]) == ("2020-12-16", 150, 500)
    parts = []
    for period in summary["periods"]:
        old = frame[frame["day"] < period["start"]]
        new = frame[frame["day"].between(period["start"], period["end"])]
        model.fit(old[inputs], old["y"], old["w"])
        said = model.predict_proba(new[inputs])[:, 1] if classify else model.predict(new[inputs])
        parts.append(new.assign(said=said, guess=np.average(old["y"], weights=old["w"])))
    new = pd.concat(parts)
    if classify:
        is_wrong = (new["said"] > 0.5) != new["y"]
        assert summary["later_error"] == pytest.approx(np.average(is_wrong, weights=new["w"]))
        aucs = [roc_auc_score(own["y"], own["said"], sample_weight=own["w"]) for own in parts]
        auc = np.average(aucs, weights=[own["w"].sum() for own in parts])
        assert summary["later_roc_auc"] == pytest.approx(auc)
    else:
        for name, guess in {"later_error": new["said"], "later_constant_error": new["guess"]}.items():
            assert summary[name] ** 2 == pytest.approx(np.average((guess - new["y"]) ** 2, weights=new["w"]))


def test_the_order_of_the_file_can_be_the_time(run):
    drift().sort_index().to_csv("a.csv", index=False)
    fit = ["fit", "a.csv", "-t", "y", "--members", 20, "--seed", 0, "--json"]
    assert run(*fit, "--in-order").json()["later_error"] == run(*fit, "--time", "day").json()["later_error"]
    assert run(*fit, "--in-order", "--time", "day").refused("--in-order")


def test_a_threshold_by_cost_is_saved_and_honoured(run):
    x = rng().random(1000)
    frame = pd.DataFrame({"x": x, "y": np.where(rng(1).random(1000) < 0.25 * x, "yes", "no")})
    frame.to_csv("a.csv", index=False)
    fit = ["fit", "a.csv", "-t", "y", "--seed", 0, "--members", 30, "--set", "min_samples_leaf=40"]
    done = run(*fit)
    assert "ROC AUC" in done.out
    assert "Out-of-bag error" not in done.out
    assert "Warning" not in done.err
    found = run(*fit, "--positive", "YES", "--costs", "1:9", "--with-rows", "--json").json()
    model, is_yes = bagging.load("a.bag"), frame["y"] == "yes"
    unseen = model.oob_decision_function_[:, 1]

    def cost(threshold):
        return np.sum((unseen >= threshold) & ~is_yes) + 9 * np.sum((unseen < threshold) & is_yes)

    assert cost(found["threshold"]) == min(map(cost, unseen))
    assert found["roc_auc"] == pytest.approx(roc_auc_score(is_yes, unseen))
    assert found["flagged"] == pytest.approx(np.mean(unseen >= found["threshold"]))
    expected = np.where(model.predict_proba(frame[["x"]])[:, 1] >= found["threshold"], "yes", "no")
    assert model.predict(frame[["x"]]).tolist() == expected.tolist()
    for command in ("predict", "explain"):
        assert [row["prediction"] for row in run(command, "a.bag", "a.csv", "--json").json()] == list(
            expected
        )
    accuracy = run("evaluate", "a.bag", "a.csv", "--json").json()["accuracy"]
    assert accuracy == pytest.approx(np.mean(expected == frame["y"]))
    assert run("show", "a.bag", "--json").json()["threshold"] == found["threshold"]
    assert "yes" not in run("predict", "a.bag", "a.csv", "--threshold", 0.9).out
    assert run(*fit, "--costs", "1:9").refused("--positive")
    assert run(*fit, "--positive", "yes").refused("--costs")
    assert run(*fit, "--positive", "yes", "--costs", "1/9").refused("1:9")
    assert run("fit", "a.csv", "-t", "x", "--costs", "1:9").refused("classes")


def test_periods_stay_whole_and_a_new_class_is_an_error(run):
    frame = drift()
    month = frame.pop("day").dt.strftime("%Y-%m")
    frame.assign(
        month=month.mask(frame["x"] < 0.05), y=np.where(month > "2021-01", "new", frame["x"] > 0.5)
    ).to_csv("a.csv", index=False)
    done = run("fit", "a.csv", "-t", "y", "--time", "month", "--drop", "month", "--json")
    periods = {period["start"]: period for period in done.json()["periods"]}
    assert list(periods) == ["2021-01", "2021-02", "2021-04"]
    assert periods["2021-02"]["score"] == 0
    assert "without a time" in done.err


def test_a_column_that_is_no_time_is_refused(run, penguins):
    assert run("fit", penguins, "-t", "species", "--time", "island").refused("--time", "'Torgersen'")
    assert run("fit", penguins, "-t", "year", "--time", "year").refused("--time")
    drift().assign(day=1).to_csv("a.csv", index=False)
    assert run("fit", "a.csv", "-t", "y", "--time", "day").refused("two different times")


def test_a_date_that_matters_earns_a_warning_until_time_is_accounted_for(run):
    def is_warned(frame, *options):
        frame.to_csv("a.csv", index=False)
        done = run("fit", "a.csv", "-t", "y", "--seed", 0, *options)
        assert done.status == 0
        return "--time 'day'" in done.err

    frame = drift().sort_index()
    assert is_warned(frame)
    assert not is_warned(frame, "--time", "day")
    assert not is_warned(frame, "--sampler", "blocks:20")
    assert not is_warned(frame.assign(y=frame["x"] + rng(1).random(500)))


def test_show_and_evaluate_say_which_figures_follow_a_threshold(run, penguins):
    run("fit", penguins, "-t", "species", "--positive", "Gentoo", "--costs", "1:9", "--json").json()
    level = bagging.load("penguins.bag").threshold_
    assert "accuracy, without the threshold" in run("show", "penguins.bag").out
    evaluate = "evaluate", "penguins.bag", penguins
    assert f"'Gentoo' from the probability {level:.3g} on" in run(*evaluate).out
    assert "'Gentoo' from the probability 0.7 on" in run(*evaluate, "--threshold", 0.7).out
