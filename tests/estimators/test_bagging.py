import inspect
import pickle
import tracemalloc
import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import blobs, hills
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._core import Regression
from bagging._data.prepared import PreparedData
from bagging._ensemble import ensemble
from bagging._ensemble.fit.local import Fit
from bagging._learners.adapter.learner import Adapter

X, Y = hills(30)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "model",
    [
        BaggingClassifier(n_estimators=5),
        BaggingRegressor(n_estimators=5),
        BaggingClassifier(GaussianNB(), 6),
        BaggingRegressor(Ridge(), 6),
    ],
    ids=repr,
)
def test_scikit_learns_checks(model):
    results = check_estimator(model, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    assert not {name: error for name, error in failed.items() if "weight_equivalence" not in name}


@pytest.mark.parametrize("Bagging", [BaggingClassifier, BaggingRegressor])
def test_every_argument_is_documented(Bagging):
    assert all(f"{name} : " in Bagging.__doc__ for name in inspect.signature(Bagging).parameters)


def assert_same_bits(a, b, X):
    assert np.array_equal(a.predict_proba(X), b.predict_proba(X))
    assert np.array_equal(a.oob_decision_function_, b.oob_decision_function_, equal_nan=True)
    assert np.array_equal(a.member_weights_, b.member_weights_)


@pytest.mark.filterwarnings("ignore:Some inputs")
@pytest.mark.parametrize("member", [TreeClassifier(max_depth=3), ExtraTreeClassifier(max_depth=3)], ids=repr)
@pytest.mark.parametrize("voting", ["soft", "train_accuracy", "oob_accuracy"])
def test_same_bits_for_threads_warm_start_and_pickle(member, voting):
    X, y = blobs(100)

    def bag(n, **more):
        return BaggingClassifier(
            member, n, voting=voting, max_features=4, oob_score=True, random_state=1
        ).set_params(**more)

    plain = bag(11, n_jobs=1).fit(X, y)
    with joblib.parallel_config(backend="threading"):
        assert_same_bits(plain, bag(11, n_jobs=3).fit(X, y), X)
    for was_scored in (True, False):
        warm = pickle.loads(pickle.dumps(bag(4, warm_start=True, oob_score=was_scored).fit(X, y)))
        assert_same_bits(plain, warm.set_params(n_estimators=11, oob_score=True).fit(X, y), X)


def test_same_bits_in_worker_processes():
    X, y = blobs(3000, columns=60)
    a, b = (
        BaggingClassifier(LogisticRegression(max_iter=5, tol=1), 4, n_jobs=n, random_state=0) for n in (1, 2)
    )
    assert np.array_equal(a.fit(X, y).predict_proba(X), b.fit(X, y).predict_proba(X))


def test_workers_map_the_table_and_do_not_copy_it():
    class Witness(Adapter):
        def fit(self, draws):
            assert isinstance(self.data, np.memmap)
            return super().fit(draws)

    fit = Fit(
        BaggingRegressor(Ridge(), 2, n_jobs=2)._settings(),
        PreparedData.read(*hills(30_000), task_type=Regression),
    )
    fit.learner.__class__ = Witness
    assert len(fit.run(None).members) == 2


@pytest.mark.parametrize("source", [np.random.RandomState, np.random.default_rng])
def test_a_source_of_chance_as_seed(source):
    a, b, c = (
        BaggingRegressor(n_estimators=2, random_state=source(k)).fit(X, Y).predict(X) for k in (0, 0, 1)
    )
    assert np.array_equal(a, b)
    assert not np.array_equal(a, c)


def test_warm_start_keeps_members_and_refuses_changes():
    model = BaggingRegressor(TreeRegressor(), 3, warm_start=True).fit(X, Y)
    before = model.predict_members(X)
    with pytest.warns(UserWarning, match="without increasing"):
        model.fit(X, Y)
    assert np.array_equal(model.set_params(n_estimators=5).fit(X, Y).predict_members(X)[:3], before)
    for change, y, cause in [
        ({"n_estimators": 4}, Y, "larger"),
        ({"n_estimators": 6}, Y[::-1], r"data \(y\)"),
        ({"max_samples": 5}, Y, "max_samples"),
        ({"estimator__max_depth": 2}, Y, "estimator"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.set_params(**change).fit(X, y)
    assert len(model) == 5


@pytest.mark.parametrize("member", [None, Ridge()], ids=repr)
@pytest.mark.parametrize("container", [np.array, pl.DataFrame, sparse.coo_array, np.ndarray.tolist])
def test_chunks_change_nothing(member, container, monkeypatch):
    model = BaggingRegressor(member, 3, random_state=0).fit(container(X), Y)
    whole = model.predict(container(X)), model.predict_members(container(X))
    monkeypatch.setattr(ensemble, "_CHUNK_ROWS", (7, 7))
    assert model.predict(container(X)) == pytest.approx(whole[0], rel=1e-12)
    assert model.predict_members(container(X)) == pytest.approx(whole[1], rel=1e-12)


def test_prediction_memory_is_bounded_by_a_chunk(monkeypatch):
    monkeypatch.setattr(ensemble, "_CHUNK_ROWS", (1000, 1000))
    model, many = BaggingRegressor(n_estimators=20).fit(X, Y), hills(100_000)[0].astype(np.float32)
    model.predict(many[:5000])
    tracemalloc.start()
    result = model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * result.nbytes


def test_a_tie_goes_to_the_lowest_label():
    model = BaggingClassifier(n_estimators=2, bootstrap=False).fit([[0], [0]], ["b", "a"])
    assert model.predict([[0]]).tolist() == ["a"]
    assert model.predict_log_proba([[0]]) == pytest.approx(np.log(0.5))


def test_a_search_reaches_the_member():
    search = GridSearchCV(
        BaggingRegressor(TreeRegressor(), 10, random_state=0), {"estimator__max_depth": [1, 6]}, cv=2
    )
    assert search.fit(*hills(200)).best_params_ == {"estimator__max_depth": 6}


def test_trees_have_no_coefficients():
    with pytest.raises(AttributeError, match="linear members"):
        _ = BaggingRegressor(n_estimators=2).fit(X, Y).coef_


def test_impurity_importance_points_elsewhere():
    with pytest.raises(AttributeError, match="out_of_bag"):
        _ = BaggingRegressor(n_estimators=2).fit(X, Y).feature_importances_


@pytest.mark.parametrize("member", [None, Ridge()], ids=repr)
def test_progress_goes_to_standard_error(member, capsys):
    BaggingRegressor(member, 7, verbose=1).fit(X, Y)
    out, err = capsys.readouterr()
    assert not out
    assert "7/7" in err


@pytest.mark.parametrize("member", [None, Ridge(copy_X=False)], ids=repr)
def test_the_callers_data_is_neither_changed_nor_kept(member):
    data = X.copy(), Y.copy(), np.arange(30.0)
    model = BaggingRegressor(member, 30, oob_score=True, random_state=0).fit(*data)
    assert all(map(np.array_equal, data, (X, Y, np.arange(30))))
    state = joblib.hash(model)
    for values in data:
        values[:] = 0
    assert joblib.hash(model) == state


class Fails(BaseEstimator):
    def __init__(self, error=None):
        self.error = error

    def fit(self, X, y):
        raise self.error("out of cheese")

    def predict(self, X):
        raise NotImplementedError


@pytest.mark.parametrize("error", [ArithmeticError, KeyboardInterrupt])
def test_a_failed_fit_leaves_the_old_model_or_none(error):
    fresh, used = BaggingRegressor(Fails(error)), BaggingRegressor(n_estimators=2).fit(X, Y)
    before = used.predict(X)
    for model in (fresh, used.set_params(estimator=Fails(error))):
        with pytest.raises(error, match="out of cheese"):
            model.fit(X[:, :2], Y)
    assert np.array_equal(used.predict(X), before)
    with pytest.raises(NotFittedError):
        fresh.predict(X)


@pytest.mark.parametrize("member", [None, Ridge()], ids=repr)
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"X": X[:0], "y": Y[:0]}, "0 sample"),
        ({"X": pl.DataFrame(X[:0]), "y": Y[:0]}, "0 rows"),
        ({"X": X[:, :0]}, "0 feature"),
        ({"X": X[:, 0]}, "Reshape"),
        ({"X": np.where(X > 0.5, np.inf, X)}, "inf"),
        ({"X": pd.DataFrame(X, columns=list("abcdea"))}, "duplicate.*'a'"),
        ({"y": Y[1:]}, "30 rows and y has 29"),
        ({"y": np.where(Y > 0, np.nan, Y)}, "NaN"),
        ({"y": np.where(Y > 0, np.inf, Y)}, "infinity"),
        ({"sample_weight": -np.ones(30)}, "negative"),
        ({"sample_weight": np.zeros(30)}, "zero"),
        ({"sample_weight": np.ones(3)}, "sample_weight"),
        ({"sample_weight": "hours"}, "sample_weight must hold a number for each row"),
        ({"groups": [1, 2]}, "groups"),
        ({"groups": ["a", None] * 15}, "missing value in row 1"),
        ({"groups": np.r_[np.ones(29), np.nan]}, "missing value in row 29"),
        ({"groups": pd.Series(["a", None] * 15, dtype="string")}, "missing"),
    ],
)
def test_bad_data(member, data, cause):
    with pytest.raises(ValueError, match=cause):
        BaggingRegressor(member, 2).fit(**{"X": X, "y": Y} | data)


@pytest.mark.parametrize(
    "arguments",
    [
        {"estimator": LogisticRegression},
        {"estimator": TreeRegressor()},
        {"n_estimators": 0},
        {"n_estimators": 2.5},
        {"voting": "hard"},
        {"max_samples": 0},
        {"max_samples": np.nan},
        {"max_samples": 1e12},
        {"max_samples": 31, "bootstrap": False},
        {"max_features": 7},
        {"max_features": 1.5},
        {"oob_score": "yes"},
        {"oob_score": True, "bootstrap": False},
        {"voting": "oob_accuracy", "bootstrap": False},
        {"n_jobs": 0},
        {"random_state": -1},
    ],
    ids=str,
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        BaggingClassifier(**arguments).fit(X, Y > 0)


def test_a_misspelt_fit_argument_is_not_ignored():
    with pytest.raises(TypeError, match="sample_weights"):
        BaggingRegressor().fit(X, Y, sample_weights=Y)


def test_one_row_and_one_class():
    model = BaggingRegressor(n_estimators=3).fit(X[:1], [4.0])
    assert model.predict(X) == pytest.approx(4)
    assert np.isnan(model.oob_score_)
    for member in (None, LogisticRegression()):
        model = BaggingClassifier(member, 3).fit(X, ["a"] * 30)
        assert (model.predict(X[:1]).tolist(), model.predict_proba(X[:1]).tolist()) == (["a"], [[1]])


@pytest.mark.parametrize("member", [None, Ridge()])
def test_columns_without_text_names_are_never_swapped_in_silence(member):
    frame = pd.DataFrame(X)
    model = BaggingRegressor(member, 3).fit(frame, Y)
    with pytest.warns(UserWarning, match="taken by position"):
        model.predict(frame.iloc[:, ::-1])
    with pytest.warns(UserWarning, match="taken by position"):
        model.fit(frame.iloc[:, ::-1], Y)
    for call in (model.predict, lambda mixed: model.fit(mixed, Y)):
        with pytest.raises(TypeError, match="mix text with 1"):
            call(frame.rename(columns={0: "a"}))


def test_weights_that_cannot_act_give_a_warning():
    model = BaggingRegressor(n_estimators=2, bootstrap=False)
    with pytest.warns(UserWarning, match="only its zeros"):
        model.fit(X, Y, np.arange(30))
    with warnings.catch_warnings(action="error"):
        model.fit(X, Y, np.arange(30) % 2)
        model.set_params(max_samples=0.5).fit(X, Y, np.arange(30))


def test_a_forests_arguments_point_to_the_tree():
    with pytest.raises(TypeError, match=r"bagging\.TreeClassifier\(max_depth=3, class_weight='balanced'\)"):
        BaggingClassifier(n_estimators=5, max_depth=3, class_weight="balanced")
    for name in ("min_samples_leaf", "estimator__min_samples_leaf"):
        with pytest.raises(ValueError, match=r"bagging\.TreeRegressor\(min_samples_leaf=3\)"):
            BaggingRegressor().set_params(**{name: 3})
    with pytest.raises(ValueError, match="the tree's max_features"):
        BaggingRegressor(max_features="sqrt").fit(*hills(20))
    with pytest.raises(TypeError, match="unexpected keyword argument 'depth'"):
        BaggingRegressor(depth=3)


@pytest.mark.parametrize("learner", [None, Ridge()])
def test_n_jobs_is_named_when_it_is_set_to_text_after_the_fit(learner):
    model = BaggingRegressor(learner, 2).fit(X, Y).set_params(n_jobs="2")
    with pytest.raises(ValueError, match="n_jobs must be None or a whole number, not '2'"):
        model.predict(X)
