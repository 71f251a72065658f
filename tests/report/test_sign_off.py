"""Effects, explained rows, thresholds, coverage and the later error."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import rng

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier
from bagging._report import effects, regression


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        ([0, 5, 4, 10], "rises"),
        ([10, 9, 10, 0], "falls"),
        ([0, 10, 5], "rises, then falls"),
        ([10, 0, 1, 0, 6], "falls, then rises"),
        ([5, 10, 0, 10], "goes up and down"),
    ],
)
def test_the_direction_passes_over_wiggles(curve, words):
    assert effects.direction(np.array(curve, float)) == words


@pytest.mark.parametrize("member", [None, bagging.LinearRegressor()], ids=["trees", "linear"])
def test_effects_and_explained_rows_follow_the_truth(member):
    X = pd.DataFrame(rng().random((600, 3)), columns=["up", "down", "noise"])
    X["kind"] = rng(1).choice(["dear", "cheap", "usual"], 600)
    y = 4 * X["up"] - 3 * X["down"] + X["kind"].map({"dear": 1, "cheap": -1, "usual": 0})
    parts = bagging.report(BaggingRegressor(member, 30, random_state=0).fit(X, y), X, y)._parts
    said = {effect["name"]: effect["sentence"] for effect, _ in parts["effects"]}
    assert "prediction rises (" in said["up"]
    assert "prediction falls (" in said["down"]
    assert "highest for “dear” and lowest for “cheap”" in said["kind"]
    assert "hardly" in said.get("noise", "hardly")
    totals = [float(case["base"]) + sum(float(bar[2]) for bar in case["bars"]) for case in parts["explained"]]
    assert totals == pytest.approx([y[int(case["row"])] for case in parts["explained"]], abs=0.3)
    assert totals == sorted(totals, reverse=True)


@pytest.mark.parametrize("weighted", [False, True])
def test_effects_show_a_small_level_that_matters_and_none_without_weight(weighted):
    kind = np.repeat(["usual", "other", "prize", "odd", "void"], [4000, 1830, 60, 10, 100])
    X = pd.DataFrame({"kind": kind, "x": rng().random(6000)})
    y = X["kind"].map({"usual": 0, "other": 1, "prize": 9, "odd": 12, "void": 2}) + X["x"]
    model = BaggingRegressor(n_estimators=20, random_state=0).fit(
        X, y, 1.0 * (kind != "void") if weighted else None
    )
    said = {effect["name"]: effect["levels"] for effect, _ in bagging.report(model, X, y)._parts["effects"]}
    assert [level[0] for level in said["kind"]] == ["prize", *["void"] * (not weighted), "other", "usual"]


def test_the_table_of_thresholds_is_for_the_rarer_class():
    X = rng().normal(size=(500, 2))
    y = np.where(X[:, 0] + rng(1).normal(size=500) > 1, "a", "b")
    model = BaggingClassifier(TreeClassifier(min_samples_leaf=10), 40, random_state=0).fit(X, y)
    lines, p = bagging.report(model, X, y)._parts["thresholds"]["sheet"].rows, model.oob_decision_function_
    assert len(lines) > 5
    for cut, *shares in lines:
        flagged = p[:, 0] >= float(cut)
        expected = flagged.mean(), np.mean(y[flagged] == "a"), flagged[y == "a"].mean()
        assert shares == [f"{share:.1%}" for share in expected]


def test_coverage_foretells_that_of_new_rows():
    X = rng().random((6000, 2))
    y = 10 * X[:, 0] + (0.1 + X[:, 0]) * rng(1).normal(size=6000)
    model = BaggingRegressor(n_estimators=50, random_state=0).fit(X[:2000], y[:2000])
    subject = regression.RegressionSubject(model, X[:2000], y[:2000])
    *ranges, (_, count, share, width) = regression.coverage(subject)
    lower, upper = model.predict_interval(X[2000:]).T
    assert (len(ranges), count) == (5, "2,000")
    assert int(share[:-1]) == pytest.approx(100 * np.mean((lower <= y[2000:]) & (y[2000:] <= upper)), abs=3)
    assert float(width) == pytest.approx(np.median(upper - lower), rel=0.1)
    assert float(ranges[-1][3]) > 2 * float(ranges[0][3])


@pytest.mark.parametrize("classify", [False, True])
def test_a_drift_is_suspected_and_then_leads_the_page(classify):
    X = pl.DataFrame({"day": pd.date_range("2020-01-01", periods=500), "x": rng().random(500)})
    y = (X["x"].to_numpy() > 0.5) ^ (np.arange(500) >= 450) if classify else np.arange(500) / 10
    model = (BaggingClassifier if classify else BaggingRegressor)(n_estimators=30, random_state=0).fit(X, y)
    assert "relies on the date 'day'" in str(bagging.report(model, X, y))
    report = bagging.report(model, X, y, time="day")
    parts, errors = report._parts, np.arange(1, 51) / 10
    assert "relies on the date" not in str(report)
    assert "worse on later rows" in parts["cautions"][0]
    assert "'day' from 2020-12-16" in str(report).replace("\n", " ")
    if classify:
        assert parts["headline"][0][1] == "error on later rows, in a backtest"
        assert float(parts["headline"][0][0][:-1]) == pytest.approx(100 / 3, abs=2)
        assert "Calibration in the backtest" in report._html
    else:
        assert float(parts["headline"][0][0]) == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.15)
        assert int(parts["later_coverage"][-1][2][:-1]) < 20 < int(parts["coverage"][-1][2][:-1])
        assert "intervals held only" in parts["cautions"][1]


def test_the_share_flagged_is_that_of_the_model_itself_when_a_rare_class_grows():
    def calls(days, seed):
        x = rng(seed).random(len(days))
        y = rng(seed + 1).random(len(days)) < x * np.where(days >= 90, 0.8, 0.15)
        return pl.DataFrame({"day": days, "x": x}), np.where(y, "yes", "no")

    X, y = calls(np.arange(4000) // 40, 0)
    model = bagging.RandomForestClassifier(60, min_samples_leaf=30, random_state=0).fit(X, y)
    parts = bagging.report(model.set_threshold(0.2), X, y, time="day")._parts
    (_, leading), (flagged, _), _ = parts["headline"]
    assert leading.startswith("ROC AUC on later rows")
    in_use = np.mean(model.predict(calls(np.full(2000, 99), 5)[0]) == "yes")
    assert float(flagged[:-1]) == pytest.approx(100 * in_use, abs=8)
    assert in_use > 0.5
    assert {line[0]: line[-1] for line in parts["thresholds"]["sheet"].rows}["0.2"] == flagged
    assert any("probabilities to drift" in text for text in parts["cautions"])
    assert not any("constant guess" in text for text in parts["cautions"])


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_an_automatic_bag_shows_its_leaderboard(task):
    X = pd.DataFrame(rng().random((300, 2)), columns=["noise", "signal"])
    y = X["signal"] + 0.2 * rng(1).random(300)
    y = y > 0.7 if task == "Classifier" else y
    candidates = {"<b>trees": getattr(bagging, f"Tree{task}")(), "lines": getattr(bagging, f"Linear{task}")()}
    model = getattr(bagging, f"AutoBagging{task}")(candidates, effort="fast", random_state=0).fit(X, y)
    report = bagging.report(model, X, y)
    assert "<td>&lt;b&gt;trees</td>" in report._html
    assert "unknown" not in report._html
    assert "It relies most on “signal”." in str(report)
    assert len(report._parts["explained"]) == 3


def test_a_column_that_is_within_chance_is_grey(tmp_path):
    X = pd.DataFrame({"signal": rng().random(300), "idle": 1.0})
    y = X["signal"] * 3
    bagging.report(BaggingRegressor(None, 30, random_state=0).fit(X, y), X, y).save(tmp_path / "page.html")
    page = "".join((tmp_path / "page.html").read_text(encoding="utf-8").split())
    assert '<trclass="unclear"><th>idle</th>' in page
    assert "<tr><th>signal</th>" in page


@pytest.mark.parametrize("weighted", [False, True])
def test_the_average_of_the_explained_rows_is_that_of_all_rows(weighted):
    X = rng().random((1500, 1))
    X[np.random.default_rng(0).permutation(1500)[:60]] = 0.95  # where a plain sample would begin
    y = X[:, 0] > 0.85
    weights = 1 + rng(1).integers(0, 3, 1500) * weighted
    model = BaggingClassifier(bagging.NeighborsClassifier(), 8, random_state=0).fit(X, y, weights)
    case = bagging.report(model, X, y)._parts["explained"][0]
    assert float(case["base"].rstrip("%")) == pytest.approx(100 * np.average(y, weights=weights), abs=0.7)
