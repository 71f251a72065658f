"""What a member receives."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import blobs, hills, rng
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier, RidgeCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeRegressor

from bagging import BaggingClassifier, BaggingRegressor, TreeRegressor

ROWS = np.arange(40.0)
X = np.c_[ROWS, -ROWS]


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, X, y, note=None, flag=None):
        self.X_, self.y_, self.note_, self.flag_ = X, y, note, flag
        return self

    def predict(self, X, shift=0):
        return np.zeros(np.shape(X)[0]) + shift


class WeightSpy(Spy):
    def fit(self, X, y, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y)


class FoldSpy(Spy):
    def __init__(self, cv=None):
        self.cv = cv

    def fit(self, X, y):
        self.folds_ = [(y[train], y[test]) for train, test in self.cv.split(X, y)]
        return self


@pytest.mark.parametrize(
    "container", [np.array, sparse.csr_array, sparse.csc_matrix, pd.DataFrame, pl.DataFrame]
)
def test_repeated_rows_in_the_users_container(container):
    table = container(X.astype(np.float32))
    model = BaggingRegressor(Spy(), 2, max_features=1).fit(table, ROWS, note=list(ROWS), flag="on")
    for member, rows, columns in zip(
        model, model.estimators_samples_, model.estimators_features_, strict=True
    ):
        got = member.X_.toarray() if sparse.issparse(table) else np.asarray(member.X_)
        assert (type(member.X_), got.dtype) == (type(table), np.float32)
        assert np.array_equal(got, X[rows][:, columns])
        assert (list(member.y_), member.note_, member.flag_) == (list(rows), list(rows), "on")


def test_distinct_rows_with_counts_as_weights():
    model = BaggingRegressor(WeightSpy(), 1).fit(X, ROWS)
    rows, counts = np.unique(model.estimators_samples_[0], return_counts=True)
    assert np.array_equal(model[0].y_, rows)
    assert np.array_equal(model[0].weights_, counts)


def test_a_wrapper_takes_weights_only_if_its_learners_do():
    model = BaggingRegressor(VotingRegressor([("a", Spy()), ("b", WeightSpy())]), 1).fit(X, ROWS)
    assert len(model[0].estimators_[1].y_) == 40


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_names_and_types_and_are_matched_by_name(frame):
    table = frame({"x": ROWS, "town": ["a", "b"] * 20})
    y = ROWS + 50 * (ROWS % 2)
    encode = make_column_transformer((OneHotEncoder(sparse_output=False), ["town"]), remainder="passthrough")
    member = make_pipeline(encode, LinearRegression())
    model = BaggingRegressor(member, 3, random_state=0).fit(table, y)
    assert list(model.feature_names_in_) == ["x", "town"]
    assert model.predict(table[["town", "x"]]) == pytest.approx(y)
    with pytest.raises(ValueError, match="town"):
        model.predict(table[["x"]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frames_column_may_be_drawn_twice(frame):
    model = BaggingRegressor(Ridge(), 8, bootstrap_features=True, random_state=0)
    table = frame({"a": X[:, 0], "b": X[:, 1]})
    assert model.fit(table, ROWS).predict(table) == pytest.approx(model.fit(X, ROWS).predict(X))


@pytest.mark.parametrize("container", [list, np.array, pd.Series, pl.Series])
def test_texts(container):
    texts, y = container(["good fine", "bad poor", "fine day", "poor day"] * 8), ["+", "-"] * 16
    model = BaggingClassifier(
        make_pipeline(CountVectorizer(), MultinomialNB()), 15, oob_score=True, random_state=0
    )
    assert model.fit(texts, y).predict(["so good", "so bad"]).tolist() == ["+", "-"]
    assert model.oob_score_ == 1


def test_original_labels_reach_class_weight():
    y = np.where(rng().random(40) < 0.5, 7, 3)
    model = BaggingClassifier(LogisticRegression(class_weight={7: 1000}), 4, random_state=0).fit(X, y)
    assert (model.predict(X) == 7).all()


def test_a_precomputed_kernel_is_cut_on_both_axes():
    X, y = blobs(60)
    plain, kernel = (
        BaggingClassifier(SVC(kernel=k), 15, oob_score=True, random_state=0)
        for k in ("linear", "precomputed")
    )
    plain.fit(X, y), kernel.fit(X @ X.T, y)
    assert kernel.decision_function(X[:9] @ X.T) == pytest.approx(plain.decision_function(X[:9]), abs=0.01)
    assert kernel.oob_score_ == plain.oob_score_
    assert cross_val_score(kernel.set_params(n_estimators=2, oob_score=False), X @ X.T, y, cv=2).min() > 0.5
    with pytest.raises(ValueError, match="square"):
        kernel.fit(X, y)
    with pytest.raises(ValueError, match="precomputed"):
        kernel.set_params(max_features=0.5).fit(X @ X.T, y)


@pytest.mark.parametrize(
    "member", [KNeighborsClassifier(1), RidgeClassifier(class_weight={"a": 2}), SVC()], ids=repr
)
@pytest.mark.parametrize("sizes", [(1, 39), (1, 20, 19), (1, 38, 1)])
def test_a_draw_may_lack_classes(member, sizes):
    y = np.repeat(list("abc")[: len(sizes)], sizes)
    model = BaggingClassifier(member, 16, random_state=0).fit(X, y)
    present = np.array([np.isin(model.classes_, y[rows]) for rows in model.estimators_samples_])
    says = model.predict_members(X)
    assert not present.all()
    assert not says.transpose(0, 2, 1)[~present].any()
    assert says.sum(axis=2) == pytest.approx(1)
    if hasattr(member, "decision_function"):
        scores = model.decision_function(X)[10]
        assert scores > 0 if len(sizes) == 2 else scores.argmax() == 1


def test_decision_function_is_the_members_mean():
    X, y = blobs(60)
    model = BaggingClassifier(RidgeClassifier(), 3, random_state=0).fit(X, y)
    assert model.decision_function(X) == pytest.approx(
        np.mean([m.decision_function(X) for m in model], axis=0)
    )
    assert not hasattr(BaggingClassifier(), "decision_function")


@pytest.mark.parametrize(
    "cv", [4, None, KFold(3, shuffle=True), list(KFold(4).split(X))], ids=lambda cv: type(cv).__name__
)
def test_copies_of_a_row_share_an_inner_fold(cv):
    model = BaggingRegressor(make_pipeline(StandardScaler(), FoldSpy(cv)), 1, random_state=0)
    folds = model.fit(X, ROWS)[0][-1].folds_
    for train, test in folds:
        assert not set(train) & set(test)
        assert sorted([*train, *test]) == list(model.estimators_samples_[0])
    assert np.array_equal(model.fit(X, ROWS)[0][-1].folds_[0][1], folds[0][1])
    assert type(model[0][-1].cv) is type(cv)


def test_a_splitter_inside_a_search_keeps_copies_together():
    class Strict(FoldSpy):
        def fit(self, X, y):
            assert not any(set(train) & set(test) for train, test in super().fit(X, y).folds_)
            return self

    search = GridSearchCV(Strict(KFold(3, shuffle=True)), {}, cv=2, error_score="raise")
    assert len(BaggingRegressor(search, 2, random_state=0).fit(X, ROWS)) == 2


def test_an_inner_group_splitter_gets_the_groups():
    model = BaggingRegressor(FoldSpy(GroupKFold(2)), 1, random_state=0).fit(X, ROWS, groups=ROWS % 10)
    assert not any(set(train % 10) & set(test % 10) for train, test in model[0].folds_)


def test_a_search_on_noise_does_not_pick_the_memoriser():
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 20]}, cv=KFold(3, shuffle=True))
    model = BaggingRegressor(search, 3, random_state=0).fit(
        rng().normal(size=(150, 4)), rng(1).normal(size=150)
    )
    assert [member.best_params_["n_neighbors"] for member in model] == [20] * 3


def test_scikit_learns_own_users_of_cv():
    X, y = blobs(90)
    calibrated = CalibratedClassifierCV(KNeighborsClassifier(), cv=3)
    assert BaggingClassifier(calibrated, 2, random_state=0).fit(X, y).score(X, y) > 0.7
    ridge = make_pipeline(StandardScaler(), RidgeCV())
    assert BaggingRegressor(ridge, 2, random_state=0).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.99


def test_every_nested_random_state_is_seeded():
    member = make_pipeline(GaussianRandomProjection(2, random_state=1), ExtraTreeRegressor())
    a, b = (BaggingRegressor(member, 3, random_state=0).fit(X, ROWS) for _ in "ab")
    assert len({step.random_state for fitted in a for step in fitted}) == 6
    assert np.array_equal(a.predict(X + 0.3), b.predict(X + 0.3))
    assert member[1].random_state is None


class Commonest:
    def fit(self, X, y):
        self.value = max(set(y), key=list(y).count)

    def predict(self, X):
        return [self.value] * len(X)


@pytest.mark.parametrize("Bagging", [BaggingClassifier, BaggingRegressor])
def test_a_plain_object(Bagging):
    member = Commonest()
    assert Bagging(member, 3, random_state=0).fit(X, [5] * 37 + [6] * 3).predict(X[:2]).tolist() == [5, 5]
    assert not vars(member)


def test_a_subclass_of_the_packages_tree_is_what_is_fitted():
    class Doubled(TreeRegressor):
        def predict(self, X):
            return 2 * super().predict(X)

    assert BaggingRegressor(Doubled(), 2).fit(X, np.ones(40)).predict(X) == pytest.approx(2)


def test_a_regressor_cannot_vote():
    with pytest.raises(ValueError, match="must be a classifier"):
        BaggingClassifier(Ridge(), 2).fit(X, ROWS > 20).predict(X)


def test_metadata_routing():
    with config_context(enable_metadata_routing=True):
        with pytest.raises(UnsetMetadataPassedError):
            BaggingRegressor(Spy(), 1).fit(X, ROWS, note=ROWS)
        member = Spy().set_fit_request(note="remark").set_predict_request(shift=True)
        model = BaggingRegressor(member, 2).fit(X, ROWS, remark=ROWS)
        assert np.array_equal(model[0].note_, model.estimators_samples_[0])
        assert np.array_equal(model.predict(X, shift=ROWS), ROWS)


@pytest.mark.parametrize("asks", ["bag", "member"])
def test_routed_weights_and_groups_reach_the_bag(asks):
    with config_context(enable_metadata_routing=True):
        if asks == "bag":
            bag = BaggingRegressor(n_estimators=2).set_fit_request(sample_weight=True, groups=True)
            make_pipeline(bag).fit(X, ROWS, sample_weight=ROWS < 20, groups=ROWS // 20)
            assert list(bag.estimators_samples_[0]) == list(np.repeat(range(20), 2))
        else:
            bag = BaggingRegressor(make_pipeline(WeightSpy().set_fit_request(sample_weight=True)), 2)
            make_pipeline(bag).fit(X, ROWS, sample_weight=ROWS < 20)
            assert bag[0][0].y_.max() < 20
            assert bag[0][0].weights_.sum() == 40


def test_linear_members_give_coefficients():
    X, y = hills(80)
    model = BaggingRegressor(Ridge(), 6, max_features=3, bootstrap_features=True, random_state=0).fit(X, y)
    assert X @ model.coef_ + model.intercept_ == pytest.approx(model.predict(X))
    used = [np.isin(range(6), columns) for columns in model.estimators_features_]
    assert model.selection_frequency_ == pytest.approx(np.mean(used, axis=0))


def test_routed_weights_reach_the_default_member():
    X, y = np.arange(20.0)[:, None], np.arange(20) % 2
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(BaggingClassifier(n_estimators=3)).fit(X, y, sample_weight=y)
    assert pipeline.predict(X).all()


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [-1, 1]])
def test_class_weights_may_name_class_numbers(labels):
    member = LogisticRegression(class_weight={0: 1, 1: 50})
    model = BaggingClassifier(member, 3, random_state=0).fit(np.zeros((40, 1)), labels * 20)
    assert model[0].class_weight == {labels[0]: 1, labels[1]: 50}
    assert model.predict_proba([[0]])[0, 1] > 0.9


def doubled_in_place(X):
    X *= 2
    return X


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_array])
def test_a_step_that_works_in_place_harms_neither_the_caller_nor_other_members(container):
    values = np.arange(1.0, 31)[:, None]
    X, member = container(values), make_pipeline(FunctionTransformer(doubled_in_place), Ridge(1e-9))
    model = BaggingRegressor(member, 4, random_state=0).fit(X, values[:, 0])
    assert np.allclose(model.predict(X), values[:, 0])
    assert np.array_equal(X.toarray() if sparse.issparse(X) else X, values)


def test_rows_for_which_members_say_nan_are_not_dropped_in_silence():
    X = np.arange(40.0)[:, None]
    with pytest.warns(UserWarning, match="predicted NaN for [0-9] of 40 rows"):
        BaggingRegressor(IsotonicRegression(), 30, oob_score=True, random_state=0).fit(X, X[:, 0])


def test_probabilities_of_one_class_alone_are_refused():
    class Flat(LogisticRegression):
        def predict_proba(self, X):
            return super().predict_proba(X)[:, 1]

    model = BaggingClassifier(Flat(), 2, random_state=0).fit(np.arange(20.0)[:, None], [0, 1] * 10)
    with pytest.raises(ValueError, match=r"returned the shape \(2,\). It must be \(2, 2\)"):
        model.predict([[1], [2]])
