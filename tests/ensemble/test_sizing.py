import numpy as np
import pytest
from samples import blobs, hills

from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection, out_of_bag
from bagging._ensemble.fit import sizing


def test_the_size_is_what_new_rows_need():
    (X, y), (new, truth) = hills(400), hills(2000, 1)
    says = BaggingRegressor(n_estimators=600, random_state=1).fit(X, y).predict_members(new)
    needed = says.var(axis=0).mean() / (0.01 * np.mean((says.mean(axis=0) - truth) ** 2))
    assert 0.7 * needed < len(BaggingRegressor(n_estimators="auto", random_state=0).fit(X, y)) < 1.6 * needed


@pytest.mark.parametrize(("Bagging", "make"), [(BaggingRegressor, hills), (BaggingClassifier, blobs)])
def test_it_is_the_bag_of_that_size(Bagging, make):
    X, y = make(150)
    auto = Bagging(n_estimators="auto", random_state=0).fit(X, y)
    fixed = Bagging(n_estimators=len(auto), random_state=0).fit(X, y)
    warm = Bagging(n_estimators=10, warm_start=True, random_state=0).fit(X, y)
    warm.set_params(n_estimators="auto").fit(X, y)
    for other in (fixed, warm):
        assert np.array_equal(other.predict_members(X), auto.predict_members(X))
        assert other.oob_score_ == auto.oob_score_
    assert out_of_bag(auto, X, y).members_needed() <= len(auto)


def test_a_stable_learner_stops_at_once_in_any_unit():
    X, y = hills(300)
    for unit in (1e-200, 1, 1e200):
        model = BaggingRegressor(ForwardSelection(6), "auto", oob_score=False, random_state=0)
        assert len(model.fit(X, unit * y)) == 32


def test_the_cap_warns(monkeypatch):
    monkeypatch.setattr(sizing, "MAX_AUTO_MEMBERS", 40)
    with pytest.warns(UserWarning, match="stopped at 40 members"):
        BaggingRegressor(n_estimators="auto", random_state=0).fit(*hills(200))


def test_it_needs_rows_that_are_left_out():
    X, y = hills(20)
    with pytest.raises(ValueError, match="out-of-bag rows"):
        BaggingRegressor(n_estimators="auto", bootstrap=False).fit(X, y)
    with pytest.warns(UserWarning, match="too few rows"):
        BaggingRegressor(n_estimators="auto").fit(X[:1], y[:1])
