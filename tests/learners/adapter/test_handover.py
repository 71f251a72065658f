"""Members that refuse the user's own table or labels, and take what scikit-learn's bag gives them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from samples import blobs, hills
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bagging import BaggingClassifier, BaggingRegressor


class Numbered(LogisticRegression):
    """It takes only the labels 0, 1, ..., and unlike XGBoost it has a twin that takes any."""

    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


class Indexing(Numbered):
    def fit(self, X, y):
        return super().fit(np.ascontiguousarray(X[:, :].astype(float)), y)


class Tolerant(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("kind", [Numbered, Indexing])
@pytest.mark.parametrize("voting", ["soft", "majority"])
def test_a_choosy_member_gives_what_a_tolerant_one_does(frame, kind, voting):
    X, y = blobs(60, columns=3)
    X, labels = frame(dict(zip(["a[0]", "b: c", "x0"], X.T, strict=True))), np.array(["a", "c", "d"])[y]
    labels[0] = "b"  # which some draws lack
    choosy, tolerant = (
        BaggingClassifier(each(class_weight={"c": 3}), 6, voting=voting, random_state=0).fit(X, labels)
        for each in (kind, Tolerant)
    )
    choosy = pickle.loads(pickle.dumps(choosy))
    assert {len(member.classes_) for member in choosy} == {3, 4}
    assert choosy.predict_proba(X) == pytest.approx(tolerant.predict_proba(X))
    assert choosy.decision_function(X) == pytest.approx(tolerant.decision_function(X))
    assert list(tolerant[0].feature_names_in_) == list(X.columns)


def test_a_member_that_needs_its_own_cv_keeps_it():
    member = make_pipeline(StandardScaler(), RidgeCV(store_cv_results=True))  # only for leave-one-out
    assert BaggingRegressor(member, 3, random_state=0).fit(*hills(40))[0][-1].cv_results_.shape == (40, 3)


def test_the_error_is_that_of_the_users_own_table():
    X = pd.DataFrame({"a": ["one", "two"] * 10})
    with pytest.raises(ValueError, match="Invalid classes"):
        BaggingClassifier(Numbered(), 2, random_state=0).fit(X, ["x", "y"] * 10)


def test_an_error_that_the_labels_hid_is_added():
    X = pd.DataFrame({"a": ["one", "two"] * 10})
    with pytest.raises(ValueError, match="fails too: could not convert string"):
        BaggingClassifier(Numbered(), 2, random_state=0).fit(X, ["x", "y"] * 10)


def boosting(library):
    if library == "lightgbm":
        return LGBMClassifier(n_estimators=5, min_child_samples=3, n_jobs=1, verbose=-1)
    return pytest.importorskip("xgboost").XGBClassifier(n_estimators=5, n_jobs=1)  # not installed on macOS


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_boosting_takes_any_names_and_labels_and_gives_what_it_gives_alone(frame, library):
    X, y = blobs(60, columns=3)
    labels = np.array(["a", "c", "d"])[y]
    labels[0] = "b"  # which some draws lack
    table = frame(dict(zip(["a[0]", "b: c", "x0"], X.T, strict=True)))
    bag = BaggingClassifier(boosting(library), 6, random_state=0).fit(table, labels)
    expected = np.zeros((60, 4))
    for rows in bag.estimators_samples_:
        rows, counts = np.unique(rows, return_counts=True)
        seen, numbers = np.unique(labels[rows], return_inverse=True)
        alone = boosting(library).fit(X[rows], numbers, sample_weight=counts)
        expected[:, np.isin(bag.classes_, seen)] += alone.predict_proba(X) / 6
    assert {len(member.classes_) for member in bag} == {3, 4}
    assert pickle.loads(pickle.dumps(bag)).predict_proba(table) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_lightgbm_gets_text_as_categories_and_matches_them_by_name(frame):
    X = frame({"town": ["a", "b"] * 40, "flag": [1.0, None, 0.0, 1.0] * 20})
    member = LGBMRegressor(n_estimators=1, learning_rate=1, min_child_samples=3, n_jobs=1, verbose=-1)
    bag = BaggingRegressor(member, 2, random_state=0).fit(X, np.tile([1.0, 5.0], 40))
    assert bag.predict(X[1:2]) == pytest.approx([5])
    assert bag.predict(X[:1]) == pytest.approx([1])
