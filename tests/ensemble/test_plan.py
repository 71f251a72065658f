import numpy as np
import pytest
from samples import hills, rng

from bagging import BaggingClassifier, BaggingRegressor
from bagging.sampling import Balanced, Blocks, Poisson, Stratified

PINS = [
    ({}, None, "20112200"),
    ({}, np.arange(8), "01101230"),
    ({"bootstrap": False, "max_samples": 4}, None, "01110100"),
    ({"bootstrap": False, "max_samples": 4}, np.arange(8), "00011011"),
    ({"sampler": Stratified()}, None, "20300111"),
    ({"sampler": Balanced()}, None, "10200210"),
    ({"sampler": Blocks(3)}, None, "11012210"),
    ({"sampler": Poisson()}, None, "20121200"),
    ({"max_features": 3}, None, "03111101 2 3 5"),
    ({"max_features": 4, "bootstrap_features": True}, None, "02111201 0 0 3 4"),
]


def spell(arguments, weights):
    model = BaggingClassifier(n_estimators=3, random_state=7, **arguments)
    draw = model.fit(np.eye(8), np.arange(8) > 4, weights)._bag.plan.draw(2)
    assert draw.seed == 1742732591
    return "".join(map(str, draw.counts)) + "".join(
        f" {k}" for k in ([] if draw.features is None else draw.features)
    )


@pytest.mark.parametrize(("arguments", "weights", "expected"), PINS)
def test_draws_never_change(arguments, weights, expected):
    """Saved models hold seeds, so a change here would silently falsify their out-of-bag results."""
    assert spell(arguments, weights) == expected


@pytest.mark.parametrize("size", [0.3, 1.0, 2.0])
def test_share_left_out(size):
    model = BaggingRegressor(n_estimators=20, max_samples=size, random_state=0).fit(*hills(1000))
    assert {len(rows) for rows in model.estimators_samples_} == {int(1000 * size)}
    left_out = [1 - len(set(rows)) / 1000 for rows in model.estimators_samples_]
    assert np.mean(left_out) == pytest.approx(np.exp(-size), abs=0.01)


def test_neighbouring_seeds_share_no_member():
    bags = (BaggingRegressor(n_estimators=10, random_state=seed).fit(*hills(50)) for seed in range(4))
    assert len({tuple(rows) for bag in bags for rows in bag.estimators_samples_}) == 40


@pytest.mark.parametrize("scale", [2.0**-1000, 1e-3, 1e300])
def test_the_scale_of_the_weights_changes_nothing(scale):
    (X, y), weights = hills(100), rng().integers(0, 4, 100)
    a, b = (BaggingRegressor(n_estimators=9, random_state=0).fit(X, y, w) for w in (weights, weights * scale))
    assert np.array_equal(a.estimators_samples_, b.estimators_samples_)
    assert a.oob_score_ == pytest.approx(b.oob_score_)
    assert weights[np.concatenate(a.estimators_samples_)].all()


def test_equal_weights_are_no_weights():
    a, b = (BaggingRegressor(n_estimators=3, random_state=0).fit(*hills(50), w) for w in (None, [0.2] * 50))
    assert np.array_equal(a.estimators_samples_, b.estimators_samples_)


@pytest.mark.parametrize("arguments", [{}, {"sampler": Poisson()}, {"bootstrap": False, "max_samples": 0.5}])
def test_whole_groups_are_drawn_and_left_out(arguments):
    (X, y), groups = hills(120), rng().choice(list("abcdefghijkl"), 120)
    weights = np.arange(120) % 10 > 0
    model = BaggingRegressor(n_estimators=1, random_state=0, **arguments).fit(X, y, weights, groups=groups)
    counts = np.bincount(model.estimators_samples_[0], minlength=120)
    assert all(len(set(counts[(groups == group) & weights])) == 1 for group in groups)
    assert not counts[~weights].any()
    assert np.array_equal(np.isnan(model.oob_prediction_), np.isin(groups, groups[counts > 0]))


@pytest.mark.parametrize("repeats", [False, True])
def test_members_take_their_own_columns(repeats):
    X, y = hills(80)
    model = BaggingRegressor(n_estimators=12, max_features=4, bootstrap_features=repeats, random_state=0).fit(
        X, y
    )
    assert {len(columns) for columns in model.estimators_features_} == {4}
    assert any(len(set(columns)) < 4 for columns in model.estimators_features_) == repeats
    says = [m.predict(X[:, columns]) for m, columns in zip(model, model.estimators_features_, strict=True)]
    assert model.predict_members(X) == pytest.approx(np.array(says))
    assert model.predict(X) == pytest.approx(np.mean(says, axis=0))


def test_small_draws_made_together_equal_those_made_alone(monkeypatch):
    model = BaggingRegressor(n_estimators=70, max_samples=1.5, random_state=0).fit(*hills(200))
    together = model.estimators_samples_
    monkeypatch.setattr("bagging._ensemble.draws.plan._CELLS_AT_ONCE", 0)
    assert np.array_equal(model.estimators_samples_, together)
