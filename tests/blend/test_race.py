"""Which candidates run, and which of them stay."""

import numpy as np
import pytest
from samples import hills, rng
from scipy import sparse

import bagging
from bagging import (
    AutoBaggingClassifier,
    AutoBaggingRegressor,
    LinearRegressor,
    TreeClassifier,
    TreeRegressor,
)
from bagging._blend import race
from bagging._blend.candidates import EFFORTS, own_candidates
from bagging._core import Classification
from bagging._data import PreparedData


def candidates_for(X, n_classes, effort):
    labels = np.arange(X.shape[0]) % n_classes
    return own_candidates(PreparedData.read(X, labels, task_type=Classification), effort)


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("n_rows", [50, 40_000])
def test_members_come_in_whole_rounds(effort, n_rows):
    for candidate in candidates_for(rng().normal(size=(n_rows, 3)), 2, effort).values():
        assert candidate.n_first % candidate.n_folds == candidate.n_members % candidate.n_folds == 0
        assert 0 < candidate.n_first <= candidate.n_members


def test_forests_take_the_place_of_boosting_where_it_is_slow():
    X = rng().normal(size=(100, 3))
    usual = candidates_for(X, 2, "normal")
    assert "boosted trees" in usual
    for table, n_classes in (X, 20), (rng().normal(size=(100, 2000)), 3), (sparse.csr_array(X), 2):
        candidates = candidates_for(table, n_classes, "normal")
        assert not any("boosted" in name for name in candidates)
        assert candidates["forest"].n_members > usual["forest"].n_members


def test_a_large_bag_stays_only_if_it_saves_enough(monkeypatch):
    X, hilly = hills(600)
    nearly_flat = 3 * X[:, 3] + 0.5 * hilly / hilly.std() + rng(1).normal(size=600)

    def kept(y):
        candidates = {"trees": TreeRegressor(), "ridge": LinearRegressor()}
        return set(AutoBaggingRegressor(candidates, random_state=0).fit(X, y).weights_)

    assert kept(nearly_flat) == {"trees", "ridge"}
    monkeypatch.setattr(race, "_FREE_BYTES", 0)
    monkeypatch.setattr(race, "PRICES", [1e-7] * 3)  # as if this were the forest of a long table
    assert kept(nearly_flat) == {"ridge"}
    assert "trees" in kept(hilly)


def test_a_file_keeps_the_sets_of_the_blend_and_only_with_rows_those_of_its_bags(tmp_path):
    X, y = hills(300)
    model = AutoBaggingClassifier({"trees": TreeClassifier()}, random_state=0).fit(X, y > y.mean())
    bagging.save(model, tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag")
    assert np.array_equal(loaded.predict_set(X), model.predict_set(X))
    with pytest.raises(ValueError, match="with_rows=True"):
        loaded.bags_["trees"].predict_set(X)
    bagging.save(model, tmp_path / "m.bag", with_rows=True)
    loaded = bagging.load(tmp_path / "m.bag")
    assert np.array_equal(loaded.bags_["trees"].predict_set(X), model.bags_["trees"].predict_set(X))


def test_threads_in_the_search_and_the_weighting_change_no_bit(monkeypatch):
    monkeypatch.setattr(race, "_ROWS_FOR_THREADS", 0)
    X = rng().uniform(1, 2, (600, 4))
    y = X[:, 0] / X[:, 1] > 1
    alone, together = (
        AutoBaggingClassifier(effort="fast", random_state=0, n_jobs=n).fit(X, y) for n in (1, 3)
    )
    assert alone.derived_columns_ == together.derived_columns_ != ()
    assert np.array_equal(alone.oob_decision_function_, together.oob_decision_function_)
    assert np.array_equal(alone.predict_proba(X), together.predict_proba(X))


@pytest.mark.parametrize("is_copied", [False, True], ids=["rows", "copies"])
def test_the_best_efforts_many_bags_find_nothing_in_noise(is_copied):
    rows = np.arange(200).repeat(1 + 2 * is_copied)
    X, y = rng().normal(size=(200, 6))[rows], rng(1).normal(size=200)[rows]
    model = AutoBaggingRegressor(effort="best", random_state=0).fit(X, y)
    assert len(model.leaderboard_.names) > 15
    assert model.oob_score_ < 0.02


def test_a_candidate_that_starts_slowly_keeps_its_place():
    model = AutoBaggingRegressor({"ridge": LinearRegressor(), "tree": TreeRegressor()}, random_state=0)
    assert list(model.fit(*hills(200)).weights_) == ["ridge", "tree"]
