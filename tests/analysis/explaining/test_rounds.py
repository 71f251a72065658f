"""Shapley values that are sampled in rounds, against their definition."""

import numpy as np
import pytest
from coalitions import adds_up, interventional
from samples import hills

import bagging
from bagging._analysis.explaining.explainer import Explainer
from bagging._analysis.explaining.rounds import ShapleyInRounds
from bagging._ensemble import PARTS


@pytest.fixture(scope="module")
def job():
    X, y = hills(600, columns=6)
    candidates = {
        "boosted": bagging.BoostedTreesClassifier(),
        "trees": bagging.TreeClassifier(max_features=2),
    }
    model = bagging.AutoBaggingClassifier(candidates, effort="fast", random_state=0, n_jobs=1)
    return X, model.fit(X, y > np.median(y))


@pytest.mark.parametrize("n_background", [17, 100, 300])
def test_values_are_near_the_definition_and_add_up(job, n_background):
    X, model = job
    assert model._fitted().has_parts
    why = bagging.explain(model, X[-8:], background=X[:n_background])
    truth = np.array([interventional(model, row[None], X[:n_background]) for row in X[-8:]])
    assert np.linalg.norm(why.values - truth) < 0.1 * np.linalg.norm(truth)
    assert adds_up(why, model, X[-8:])
    assert np.allclose(why.values.sum(axis=2), 0)


def test_bits_depend_on_neither_threads_nor_other_rows(job):
    X, model = job
    whole = bagging.explain(model, X[:20]).values
    assert (bagging.explain(model.set_params(n_jobs=2), X[17:18]).values == whole[17:18]).all()


@pytest.mark.parametrize("n_members", [4, 6, 7, 8])
def test_the_parts_of_a_bag_average_to_the_whole(n_members):
    X, y = hills(60)
    model = bagging.BaggingClassifier(bagging.BoostedTreesClassifier(), n_members).fit(X, y > np.median(y))
    parts = [model._fitted().outputs(X, part=part) for part in range(PARTS)]
    assert np.allclose(np.mean(parts, axis=0), model.predict_proba(X))
    assert model._fitted().has_parts == (n_members != 7) == (parts[0] != parts[1]).any()


def test_a_nearly_additive_model_needs_one_round(monkeypatch):
    X = np.random.default_rng(0).normal(size=(600, 10))
    model = bagging.BaggingRegressor(bagging.NetworkRegressor(), 4, random_state=0).fit(X, X.sum(axis=1))
    rounds = []
    original = ShapleyInRounds._round
    monkeypatch.setattr(ShapleyInRounds, "_round", lambda *given: rounds.append(1) or original(*given))
    why = bagging.explain(model, X[:5], background=X[:100])
    assert len(rounds) == PARTS
    assert np.allclose(why.values, X[:5] - X[:100].mean(axis=0), atol=0.3)


@pytest.mark.parametrize("n_background", [1, 65, 67, 100])
def test_a_second_pass_asks_another_part_about_each_background_row(job, n_background, monkeypatch):
    monkeypatch.setattr(ShapleyInRounds, "max_exact", 0)
    X, model = job
    method = Explainer(model, X, X[:n_background]).method
    first, second = np.split(method.partners, 2)
    assert sorted(first) == sorted(second)
    asked = set(zip(method.partners, np.arange(len(method.partners)) % PARTS, strict=True))
    assert len(asked) == min(len(method.partners), PARTS * n_background)
