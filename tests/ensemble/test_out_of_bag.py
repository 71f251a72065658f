import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.naive_bayes import GaussianNB

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier
from bagging.sampling import Blocks


@pytest.mark.parametrize("member", [TreeClassifier(max_depth=2), GaussianNB()], ids=repr)
@pytest.mark.parametrize("voting", ["soft", "majority", "train_accuracy", "oob_accuracy"])
@pytest.mark.parametrize("group_size", [1, 3])
def test_votes_match_brute_force(member, voting, group_size):
    (X, y), w, groups = blobs(60), rng().random(60) + 0.5, np.arange(60) // group_size
    model = BaggingClassifier(member, 25, voting=voting, oob_score=True, random_state=0)
    model.fit(X, y, w, groups=groups if group_size > 1 else None)
    labels = np.array([m.predict(X) for m in model])
    says = np.array([m.predict_proba(X) for m in model]) if voting == "soft" else np.eye(3)[labels]
    counts = np.array([np.bincount(rows, minlength=60) for rows in model.estimators_samples_])

    def weights(without):
        tried = {"train_accuracy": counts, "oob_accuracy": (counts == 0) * w * (groups != without)}.get(
            voting
        )
        return np.ones(25) if tried is None else np.average(labels == y, axis=1, weights=tried)

    assert model.member_weights_ == pytest.approx(weights(None))
    assert model.predict_proba(X) == pytest.approx(np.average(says, 0, weights(None)), abs=1e-6)
    expected = np.array(
        [np.average(says[:, i], 0, weights(groups[i]) * (counts[:, i] == 0)) for i in range(60)]
    )
    assert model.oob_decision_function_ == pytest.approx(expected, abs=1e-6)
    predicted = model.oob_decision_function_.argmax(axis=1)
    assert model.oob_score_ == pytest.approx(accuracy_score(y, predicted, sample_weight=w))


@pytest.mark.parametrize("member", [None, Ridge()], ids=repr)
def test_several_targets_and_rows_never_left_out(member):
    (X, y), w = hills(150), rng().random(150)
    y = np.c_[y + 1000, X[:, 0]]
    with pytest.warns(UserWarning, match="never out-of-bag"):
        model = BaggingRegressor(member, 4, oob_score=True, random_state=0).fit(X, y, w)
    says = model.predict_members(X)
    for k, rows in enumerate(model.estimators_samples_):
        says[k, rows] = np.nan
    known = ~np.isnan(says[..., 0]).all(axis=0)
    assert np.isnan(model.oob_prediction_[~known]).all()
    assert model.oob_prediction_[known] == pytest.approx(np.nanmean(says[:, known], axis=0))
    assert model.oob_score_ == pytest.approx(
        r2_score(y[known], model.oob_prediction_[known], sample_weight=w[known])
    )


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1, 1e8), (1e100, 0)])
def test_the_score_does_not_depend_on_the_unit(scale, offset):
    X, y = hills(200)
    a, b = (BaggingRegressor(n_estimators=30, random_state=0).fit(X, t) for t in (y, y * scale + offset))
    assert b.oob_score_ == pytest.approx(a.oob_score_, abs=0.01)


def test_more_members_than_a_byte_can_count():
    model = BaggingRegressor(n_estimators=600, max_samples=1, random_state=0).fit(
        hills(30)[0], np.full(30, 0.1)
    )
    assert model.oob_prediction_ == pytest.approx(0.1)
    assert model.oob_score_ == 1


@pytest.mark.parametrize(
    ("arguments", "is_on"),
    [
        ({}, True),
        ({"bootstrap": False, "max_samples": 0.5}, True),
        ({"bootstrap": False}, False),
        ({"oob_score": False}, False),
        ({"estimator": Ridge()}, False),
    ],
    ids=str,
)
def test_when_the_score_is_kept(arguments, is_on):
    model = BaggingRegressor(n_estimators=3, **arguments).fit(*hills(40))
    assert hasattr(model, "oob_score_") == hasattr(model, "oob_prediction_") == is_on


def test_groups_stop_a_leak_between_near_copies():
    patient = np.repeat(np.arange(50), 6)
    X, y = (
        rng().normal(size=(50, 3))[patient] + rng(1).normal(0, 0.02, (300, 3)),
        rng(2).normal(size=50)[patient],
    )
    model = BaggingRegressor(n_estimators=40, random_state=0)
    assert model.fit(X, y).oob_score_ > 0.7
    assert model.fit(X, y, groups=patient).oob_score_ < 0.15


def test_blocks_stop_a_leak_between_neighbours():
    series = np.array([np.convolve(rng(k).normal(size=1000), np.ones(15), "valid") for k in range(7)]).T
    scores = [
        BaggingRegressor(n_estimators=50, sampler=sampler, random_state=0)
        .fit(series[:, 1:], series[:, 0])
        .oob_score_
        for sampler in (None, Blocks(30))
    ]
    assert scores[0] > 0.4
    assert scores[1] < 0.1


def test_members_that_are_never_right_still_vote():
    model = BaggingClassifier(n_estimators=10, voting="oob_accuracy", bootstrap=False, max_samples=1)
    assert not model.fit([[0], [1]], [0, 1]).member_weights_.any()
    assert model.predict_proba([[0]]).sum() == pytest.approx(1)
