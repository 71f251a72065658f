"""Fits to the earlier rows, tried on later ones."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import rng
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, recall_score, roc_auc_score

import bagging
from bagging import RandomForestClassifier, RandomForestRegressor, backtest


def table(n_rows=400, n_days=40):
    day = rng(1).permutation(n_rows) % n_days
    X = pd.DataFrame({"day": day, "x": rng(2).random(n_rows)})
    return X, X["x"] + day / n_days + rng(3).normal(0, 0.2, n_rows)


def test_it_equals_fits_by_hand_with_weights_and_groups():
    X, y = table()
    weights, groups = rng(4).integers(1, 4, 400), np.arange(400) // 2
    forest = RandomForestRegressor(30, random_state=0)
    test = backtest(forest, X, y, weights, groups=groups, time="day")
    assert not hasattr(forest, "n_features_in_")
    frame, said = test.to_frame(), np.full(400, np.nan)
    assert frame["start", "end", "earlier_rows", "rows"].rows() == [
        (28, 31, 280, 40),
        (32, 35, 320, 40),
        (36, 39, 360, 40),
    ]
    for line in frame.to_dicts():
        old, new = X["day"] < line["start"], X["day"].between(line["start"], line["end"])
        forest.fit(X[old], y[old], weights[old], groups=groups[old])
        said[new] = forest.predict(X[new])
        lower, upper = forest.predict_interval(X[new]).T
        expected = {
            "loss": (said[new] - y[new]) ** 2,
            "constant_loss": (np.average(y[old], weights=weights[old]) - y[new]) ** 2,
            "coverage": (lower <= y[new]) & (y[new] <= upper),
            "predicted": said[new],
            "observed": y[new],
        }
        for name, values in expected.items():
            assert line[name] == pytest.approx(np.average(values, weights=weights[new]))
    later = X["day"] >= 28
    assert test.score() == pytest.approx(r2_score(y[later], said[later], sample_weight=weights[later]))
    assert repr(pickle.loads(pickle.dumps(test))) == repr(test)
    assert len(test.plot().patches) == 6


@pytest.mark.parametrize("seed", range(5))
def test_ties_never_straddle_a_cut(seed):
    times = rng(seed).zipf(1.5, 200) % (2 + 5 * seed) * rng(seed).choice([-1, 1])
    y = np.arange(200) % 2
    frame = backtest(LogisticRegression(), y[:, None], y, time=times, n_splits=4).to_frame()
    for start, end, n_earlier, n_rows in frame["start", "end", "earlier_rows", "rows"].rows():
        assert n_earlier == np.sum(times < start)
        assert n_rows == np.sum((start <= times) & (times <= end))
    assert frame["earlier_rows"][0] + frame["rows"].sum() == 200


def test_every_form_of_time_gives_the_same_periods():
    X, y = table(100, 20)
    days = pd.Series(pd.Timestamp("2024-02-20") + pd.to_timedelta(X["day"], "D"))
    forms = [
        days,
        days.dt.tz_localize("Asia/Tokyo"),
        days.dt.to_period("D"),
        days.dt.date.tolist(),
        days.astype(str).astype("category"),
        days.to_numpy().astype("M8[s]"),
        pl.Series(days.astype(str).tolist(), dtype=pl.Categorical),
        X["day"].astype("Int64"),
    ]
    tree = bagging.TreeRegressor(random_state=0)
    assert len({backtest(tree, X, y, time=time).score() for time in ["day", *forms]}) == 1
    for gaps in (days.mask(X["day"] == 3), X["day"].astype("Int64").mask(X["day"] == 3)):
        with pytest.warns(UserWarning, match="5 rows without a time"):
            assert backtest(tree, X, y, time=gaps).to_frame()["earlier_rows"][-1] == 85


def test_classes_are_scored_by_the_models_threshold():
    X, y = table()
    y = np.where(y > 1.5, "yes", "no")
    forest = RandomForestClassifier(20, random_state=0).fit(X, y).set_threshold(0.1, "yes")
    test = backtest(forest, X, y, time="day", n_splits=1)
    new = X["day"] >= 36
    chances = forest.fit(X[~new], y[~new]).predict_proba(X[new])[:, 1]
    assert test.score("roc_auc") == pytest.approx(roc_auc_score(y[new], chances))
    assert test.score("recall", pos_label="yes") == pytest.approx(
        recall_score(y[new] == "yes", chances >= 0.1)
    )
    assert test.to_frame()["predicted"][0] == pytest.approx(chances.mean())
    assert np.array_equal(test.thresholds("yes").threshold, np.unique(chances))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"time": "when"}, "no column 'when'"),
        ({"time": [1, 2]}, "each of the 400 rows"),
        ({"time": np.ones(400)}, "two different times"),
        ({"time": ["03/01/2024", "02/01/2025"] * 200}, "periods of one form"),
        ({"n_splits": 0}, "n_splits"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        backtest(RandomForestRegressor(), *table(), **arguments)


def test_survival_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="follow-up"):
        backtest(bagging.SurvivalForest(), *table())


def test_a_bag_is_judged_by_its_members_loss():
    X, y = table()
    member = bagging.BoostedTreesRegressor(loss="absolute_error", max_iter=10)
    model = bagging.BaggingRegressor(member, 8, random_state=0)
    is_later = X["day"] >= 36
    said = model.fit(X[~is_later], y[~is_later]).predict(X[is_later])
    [line] = backtest(model, X, y, time="day", n_splits=1).to_frame().to_dicts()
    assert line["loss"] == pytest.approx(np.abs(said - y[is_later]).mean())
    assert line["constant_loss"] == pytest.approx(np.abs(y[~is_later].median() - y[is_later]).mean(), 0.01)
    text = " ".join(repr(bagging.report(model.fit(X, y), X, y, time="day")).split())
    assert "had a mean absolute error of" in text
    assert "rise in mean absolute error" in text


def test_the_loss_of_several_targets_is_their_mean():
    X, y = table()
    tests = [backtest(bagging.TreeRegressor(max_depth=1), X, own) for own in (y, np.column_stack([y, y]))]
    assert tests[1].to_frame()["loss"].to_numpy() == pytest.approx(tests[0].to_frame()["loss"].to_numpy())


def test_a_wild_target_does_not_decide_the_importance_of_a_median():
    X, y = table()
    y[3] = 1e5
    trees = {"trees": bagging.BoostedTreesRegressor(loss="absolute_error", max_iter=20)}
    model = bagging.AutoBaggingRegressor(trees, effort="fast", loss="absolute_error", random_state=0)
    found = bagging.out_of_bag(model.fit(X, y), X, y).importance()
    assert (found.mean > 3 * found.standard_error).all()
    assert found.mean.max() < 1


def test_copies_never_judge_each_other():
    X = rng(1).random((300, 3))
    y = rng(2).normal(size=300)
    forest = RandomForestRegressor(10, random_state=0)
    assert backtest(forest, np.tile(X, (2, 1)), np.tile(y, 2)).score() < 0


def test_it_says_when_the_later_groups_are_known():
    X, y = table()
    forest = RandomForestRegressor(10, random_state=0)
    assert "groups of 100%" in repr(backtest(forest, X, y, groups=np.arange(400) % 20, n_splits=1))
    assert "groups" not in repr(backtest(forest, X, y, groups=np.arange(400) // 20, n_splits=1))


def test_whole_numbers_held_as_text_are_times():
    X, y = table()
    test = backtest(bagging.TreeRegressor(), X, y, time=X["day"].astype(str), n_splits=1)
    assert test.to_frame()["start"].to_list() == [36]
