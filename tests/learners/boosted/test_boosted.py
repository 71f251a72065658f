"""Boosted trees as users meet them. `test_numeric_learners.py` has what they share with other learners."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from coalitions import adds_up, interventional
from rewriting import pack, unpack
from samples import blobs, hills, rng

import bagging
from bagging import BaggingClassifier, BaggingRegressor, BoostedTreesClassifier, BoostedTreesRegressor
from bagging._core import Target
from bagging._data import PreparedData
from bagging._learners.base import Draw
from bagging._learners.boosted import BoostingLearner
from bagging._learners.boosted.training import set_aside

LOSSES = ["squared_error", "absolute_error", "squared_log_error", "poisson"]


def learner_of(X, y, **arguments):
    return BoostingLearner(
        BoostedTreesRegressor(**arguments), PreparedData(X, Target.of_numbers(y[:, None])), 1
    )


def test_no_target_outside_the_draw_has_any_effect():
    X, y = hills(300)
    counts = rng().poisson(1, 300)
    other = np.where(counts > 0, y, 1e6)
    one, two = (learner_of(X, own).fit([Draw(counts, None, 0)]).predict(0, X) for own in (y, other))
    assert np.array_equal(one, two)


def test_rounds_follow_the_signal_and_copies_do_not_prolong_them():
    X, y = hills(300)
    noise, groups = rng(1).normal(size=300), np.arange(1200) // 4
    assert BoostedTreesRegressor(random_state=0).fit(X, y).n_iter_ > 40
    bag = BaggingRegressor(BoostedTreesRegressor(), 6, random_state=0)
    for rows, extras in (slice(None), {}), (groups, {"groups": groups}):
        bag.fit(X[rows], noise[rows], **extras)
        assert np.median([member.n_iter_ for member in bag.estimators_]) < 12
    assert BoostedTreesRegressor(max_iter=7, early_stopping=False).fit(X, y).n_iter_ == 7


def test_classes_that_can_be_told_apart_do_not_take_every_round():
    X = rng().normal(size=(300, 2))
    X[:, 0] += np.sign(X[:, 0])
    assert BoostedTreesClassifier(random_state=0).fit(X, X[:, 0] > 0).n_iter_ < 300


@pytest.mark.parametrize("share", [1e-9, 0.2, 1.0])
def test_whole_units_are_set_aside_and_some_are_left(share):
    units = rng().integers(30, size=400)
    is_aside = set_aside(units, rng(1).normal(size=(400, 1)), share, rng())
    assert 0 < is_aside.mean() < 1
    assert not set(units[is_aside]) & set(units[~is_aside])


def test_a_rare_class_has_its_share_of_the_rows_set_aside():
    labels = rng().permutation(500) < 10
    for seed in range(10):
        assert labels[set_aside(np.arange(500), np.eye(2)[labels * 1], 0.2, rng(seed))].sum() == 2


def test_each_loss_predicts_its_own_centre():
    x = rng().integers(2, size=8000)
    y = np.exp(3 + x + rng(1).normal(size=8000))
    centres = np.mean, np.median, lambda own: np.expm1(np.log1p(own).mean()), np.mean
    for loss, centre in zip(LOSSES, centres, strict=True):
        model = BoostedTreesRegressor(loss=loss, max_iter=150, early_stopping=False).fit(x[:, None], y)
        assert model.predict([[0], [1]]) == pytest.approx([centre(y[x == 0]), centre(y[x == 1])], rel=0.01)


def test_the_absolute_error_ignores_wild_targets():
    X, y = hills(1200)
    wild = np.r_[1e12, -1e9, y[2:600]]
    model = BoostedTreesRegressor(loss="absolute_error", random_state=0).fit(X[:600], wild)
    clean = BoostedTreesRegressor(random_state=0).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > clean.score(X[600:], y[600:]) - 0.05


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "poisson"])
def test_the_units_of_targets_and_weights_do_not_matter(loss):
    X, y = hills(200)
    y, units = np.column_stack([y, -y]) + abs(y).max(), np.array([2.0**-600, 2.0**600])
    model = BoostedTreesRegressor(loss=loss, max_iter=20, early_stopping=False, random_state=0)
    plain = model.fit(X, y).predict(X)
    assert np.allclose(model.fit(X, y * units, np.full(200, 1e300)).predict(X) / units, plain, rtol=1e-3)
    assert np.corrcoef(plain[:, 1], y[:, 1])[0, 1] > 0.7


def test_levels_of_noise_do_little_harm_and_levels_that_interact_are_found():
    X, y = hills(3000)
    frame = pd.DataFrame(X).add_prefix("x")
    levels = rng(1).integers(30, size=(3000, 4))
    wide = frame.assign(**{f"c{j}": pd.Categorical(levels[:, j]) for j in range(4)})

    def error(table, target):
        model = BoostedTreesRegressor(random_state=0).fit(table[:1000], target[:1000])
        return np.mean((model.predict(table[1000:]) - target[1000:]) ** 2)

    noisy = y + rng(2).normal(size=3000)
    assert error(wide, noisy) < 1.06 * error(frame, noisy)
    crossed = np.where(levels[:, 0] % 2, 1, -1) * np.sign(X[:, 0] - np.median(X[:, 0]))
    assert error(wide, crossed) < 0.5  # neither column tells anything alone, which would leave 1


def test_a_class_that_a_draw_lacks_stays_possible():
    X, y = blobs(90)
    y[0] = 7
    bag = BaggingClassifier(BoostedTreesClassifier(max_iter=30), 6, random_state=0).fit(X, y)
    assert any(0 not in rows for rows in bag.estimators_samples_)
    assert all(member.predict_proba(X).min() > 0 for member in bag.estimators_)


@pytest.mark.parametrize("task", [*LOSSES, "targets", 2, 3, "votes"])
def test_onnx_gives_the_same_outputs(task):
    X, y = hills(300)
    X[:, 3] = np.digitize(y, [-1, 0, 1, 2]) * 3 % 5
    X[rng(1).random(X.shape) < 0.1] = np.nan
    rules = {"max_iter": 6, "categorical_features": [3], "learning_rate": 0.3}
    if task in (2, 3, "votes"):
        y = pd.qcut(y, 2 if task == 2 else 3, labels=False)
        model = BaggingClassifier(
            BoostedTreesClassifier(**rules), 3, voting="majority" if task == "votes" else "soft"
        )
    else:
        y = np.column_stack([y, -y]) if task == "targets" else np.exp(y)
        model = BaggingRegressor(
            BoostedTreesRegressor(loss=task if task in LOSSES else LOSSES[0], **rules), 3
        )
    model.set_params(random_state=0, oob_score=False).fit(X, y)
    session = onnxruntime.InferenceSession(bagging.to_onnx(model).SerializeToString())
    assert np.allclose(session.run(None, {"X": X})[-1], getattr(model, "predict_proba", model.predict)(X))


def test_shapley_values_of_a_sum_of_trees_are_exact():
    X, y = hills(200, columns=4)
    model = BaggingRegressor(BoostedTreesRegressor(max_iter=15), 3, oob_score=False, random_state=0).fit(X, y)
    why = bagging.explain(model, X[:1], background=X[5:12])
    assert np.allclose(why.values[0], np.squeeze(interventional(model, X[:1], X[5:12])))
    alone = BoostedTreesRegressor(max_iter=15, random_state=0).fit(X, y)
    why = bagging.explain(alone, X[:9])
    assert adds_up(why, alone, X[:9])
    assert np.allclose(why.base_values, alone.predict(X).mean())


def test_a_cancelled_fit_ends():
    learner = learner_of(*hills(5000), max_iter=10**6, early_stopping=False)
    threading.Timer(0.05, learner.cancel).start()
    with pytest.raises(CancelledError):
        learner.fit([Draw(np.ones(5000), None, 0)])


@pytest.mark.parametrize("key", ["loss", "lengths", "leaf_rows", "features"])
def test_a_damaged_file_is_refused(key, tmp_path):
    model = BaggingRegressor(BoostedTreesRegressor(max_iter=5), 2, max_features=3, oob_score=False)
    bagging.save(model.set_params(random_state=0).fit(*hills(100)), tmp_path / "m.bag")
    document, entries = unpack(tmp_path / "m.bag")
    members = document["fitted"]["members"]
    if key == "loss":
        members[key] = "log_loss"
    else:
        entries[members[key]] = entries[members[key]] * 0
    pack(tmp_path / "bad.bag", document, entries)
    with pytest.raises(ValueError, match=key):
        bagging.load(tmp_path / "bad.bag")


@pytest.mark.parametrize(
    "wrong",
    [
        {"loss": "huber"},
        {"loss": "poisson"},
        {"learning_rate": 0},
        {"max_iter": 0},
        {"max_leaf_nodes": 1},
        {"max_depth": 1.5},
        {"min_samples_leaf": 0},
        {"l2_regularization": np.nan},
        {"max_features": 1},
        {"max_bins": 256},
        {"max_categories": 0},
        {"early_stopping": "yes"},
        {"validation_fraction": 0.0},
    ],
    ids=str,
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        BoostedTreesRegressor(**wrong).fit(*hills(30))
