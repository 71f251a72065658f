"""Shapley values of any model, against their definition."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from coalitions import adds_up, interventional, outputs
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import bagging
from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection
from bagging.sampling import Balanced


class Formula(RegressorMixin, BaseEstimator):
    def __init__(self, function):
        self.function, self.n_rows_ = function, 0

    def fit(self, X, y):
        return self

    def predict(self, X):
        self.n_rows_ += len(X)
        return self.function(*X.T)


@pytest.mark.parametrize("n_columns", [1, 2, 5])
def test_few_columns_give_exact_values(n_columns):
    X, y = blobs(200, columns=n_columns)
    model = BaggingClassifier(LogisticRegression(), 2, random_state=0).fit(X, y)
    why = bagging.explain(model, X[:3], background=X[3:40])
    assert why.values[2] == pytest.approx(interventional(model, X[2:3], X[3:40]), abs=1e-12)
    assert adds_up(why, model, X[:3])


def test_walks_are_exact_for_pairs_of_columns():
    X = rng().normal(size=(60, 9)).round()  # many cells are equal, and so skipped
    model = Formula(lambda a, b, c, d, *rest: a * b + np.sin(b + c) + d**2 + sum(rest[:-1]))
    why = bagging.explain(model, X[:4], background=X[:50])
    assert model.n_rows_ < 4 * 100 * 8 * 0.8
    assert why.values[3] == pytest.approx(interventional(model, X[3:4], X[:50]), abs=1e-12)
    assert not why.values[:, -1].any()


@pytest.mark.parametrize("n_background", [40, 333])
def test_walks_come_close_and_add_up(n_background):
    X, y = hills(500, columns=7)
    model = BaggingRegressor(KNeighborsRegressor(), 2, random_state=0).fit(X, y)
    why = bagging.explain(model, X[-3:], background=X[:n_background])
    truth = np.array([interventional(model, row[None], X[:n_background]) for row in X[-3:]])
    assert np.abs(why.values - truth).max() < 0.08 * np.abs(truth).max()
    assert why.base_values == pytest.approx(np.full(3, model.predict(X[:n_background]).mean()))
    assert adds_up(why, model, X[-3:])


def test_the_sample_of_a_long_background_does_not_touch_main_effects():
    X = rng().lognormal(size=(1001, 8))
    why = bagging.explain(Formula(lambda *columns: sum(np.square(columns))), X[:5], background=X)
    assert why.values == pytest.approx(X[:5] ** 2 - (X**2).mean(axis=0))


@pytest.mark.parametrize("member", [ForwardSelection(20), Ridge()])
def test_linear_regressions_have_a_closed_form(member):
    X = rng().normal(size=(300, 30))
    model = BaggingRegressor(member, 4, random_state=0).fit(X, np.c_[X @ np.arange(30), X[:, 0]])
    slopes = model.predict(np.eye(30)) - model.predict(np.zeros((1, 30)))
    why = bagging.explain(model, X[:7], background=X)
    assert why.values == pytest.approx((X[:7] - X.mean(axis=0))[..., None] * slopes, abs=1e-9)


def test_bits_depend_on_neither_threads_nor_other_rows_nor_sparsity():
    X, y = hills(300, columns=9)
    X[X < 0.3] = 0
    model = BaggingRegressor(DecisionTreeRegressor(), 3, random_state=0).fit(X, y)
    whole = bagging.explain(model, X[:40], background=X).values
    assert (bagging.explain(model.set_params(n_jobs=2), X[39:40], background=X).values == whole[39:]).all()
    assert (bagging.explain(model, sparse.csr_matrix(X[:5]), sparse.csr_matrix(X)).values == whole[:5]).all()


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_a_category_is_one_column_whatever_a_pipeline_makes_of_it(form):
    X, y = mixed_frame(300)
    X = X[["colour", "flag", "size"]].fillna(0)
    steps = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    model = BaggingRegressor(make_pipeline(steps, KNeighborsRegressor()), 2, random_state=0).fit(form(X), y)
    why = bagging.explain(model, form(X[:2][["size", "flag", "colour"]]), background=form(X[2:30]))
    assert why.names == ["colour", "flag", "size"]
    assert why.values[1] == pytest.approx(interventional(model, X[1:2], X[2:30]))
    with pytest.raises(TypeError, match="same form"):
        bagging.explain(model, X[:2], background=pl.from_pandas(X))


def test_a_wrapper_around_a_bag():
    X, y = mixed_frame(300)
    bag = BaggingClassifier(bagging.TreeClassifier(min_category_size=1), 5, random_state=0)
    X = X.drop(columns="town").astype({"colour": "category"})
    model = CalibratedClassifierCV(bag, cv=2).fit(X, y > 1)
    why = bagging.explain(model, X[:2], background=X[2:20])
    assert why.values[0] == pytest.approx(interventional(model, X[:1], X[2:20]))
    model = FixedThresholdClassifier(bag, threshold=0.1).fit(X, y > 1)
    why = bagging.explain(model, X[:60])
    assert (why.values == bagging.explain(model.estimator_, X[:60]).values).all()
    assert (
        bagging.explain(make_pipeline(model), X[:60], X[:9])
        .to_frame()["prediction"]
        .equals(why.to_frame()["prediction"])
    )
    assert why.to_frame()["prediction"].to_list() == model.predict(X[:60]).tolist()
    assert (model.predict(X[:60]) != model.predict_proba(X[:60]).argmax(axis=1)).any()


@pytest.mark.parametrize("classes", [2, 3])
def test_values_follow_a_corrected_prior(classes):
    X, y = blobs(400, classes=classes, columns=4)
    y[:250] = 0
    plain, model = (
        BaggingClassifier(None, 5, sampler=Balanced(on), random_state=0).fit(X, y) for on in (False, True)
    )
    why = bagging.explain(model, X)
    assert adds_up(why, model, X)
    assert why.base_values[0] == pytest.approx(np.bincount(y) / 400)
    if classes == 2:
        assert (np.sign(why.values) == np.sign(bagging.explain(plain, X).values)).all()
    why = bagging.explain(model, X[:1], background=X[1:30])
    assert why.values[0] == pytest.approx(interventional(model, X[:1], X[1:30]))
    assert why.base_values[0] == pytest.approx(outputs(model, X[1:30]).mean(axis=0))


def test_an_additive_model_with_knots_levels_and_gaps_is_exact():
    X, y = mixed_frame(400)
    model = BaggingRegressor(bagging.LinearRegressor(knots=3), 3, random_state=0).fit(X, y)
    why = bagging.explain(model, X[:2], background=X)
    assert why.values[1] == pytest.approx(interventional(model, X[1:2], X), abs=1e-12)


@pytest.mark.parametrize("learner", ["NetworkClassifier", "NeighborsClassifier", "LinearClassifier"])
def test_each_own_learner_alone_and_in_a_bag(learner):
    X, y = mixed_frame(300)
    for model in getattr(bagging, learner)(), BaggingClassifier(getattr(bagging, learner)(), 2):
        why = bagging.explain(model.fit(X, y > 1), X[:2], background=X[2:20])
        assert why.values[1] == pytest.approx(interventional(model, X[1:2], X[2:20]), abs=1e-6)
        effect = bagging.partial_dependence(model, X, "flag")
        assert effect.mean[1] == pytest.approx(outputs(model, X.assign(flag=True)).mean(axis=0))


@pytest.mark.parametrize("other", [bagging.LinearClassifier(), bagging.TreeClassifier(min_samples_leaf=9)])
def test_the_automatic_bag_is_explained_as_a_whole(other):
    X, y = mixed_frame(500)
    candidates = {"other": other, "neighbours": bagging.NeighborsClassifier()}
    model = bagging.AutoBaggingClassifier(candidates, effort="fast", random_state=0).fit(X, y > 1)
    why = bagging.explain(model, X[:3], background=X[:200])
    assert why.values[2] == pytest.approx(interventional(model, X[2:3], X[:200]), abs=0.02)
    assert adds_up(why, model, X[:3])
    effect = bagging.partial_dependence(model, X, "flag")
    assert effect.mean[0] == pytest.approx(outputs(model, X.assign(flag=False)).mean(axis=0))
    assert adds_up(bagging.explain(model, X[:3]), model, X[:3])
