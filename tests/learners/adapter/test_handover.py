"""Members that refuse the user's own table or labels, and take what scikit-learn's bag gives them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import blobs, hills
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bagging import BaggingClassifier, BaggingRegressor


class Numbered(LogisticRegression):
    """As XGBoost's classifier."""

    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


class PlainNames(LogisticRegression):
    """As LightGBM's."""

    def fit(self, X, y):
        if not all(name.isalnum() for name in X.columns):
            raise RuntimeError("Special characters")
        return super().fit(X, y)


class Indexing(Numbered):
    def fit(self, X, y):
        return super().fit(np.ascontiguousarray(X[:, :].astype(float)), y)


class Tolerant(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("kind", [Numbered, PlainNames, Indexing])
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


class Boosting(DummyRegressor):
    """It reads tables as LightGBM does, and predicts each level's mean."""

    __module__ = "lightgbm.sklearn"

    def fit(self, X, y):
        if not isinstance(X, pd.DataFrame):
            pytest.fail("LightGBM would end the process.")
        assert X.dtypes.iloc[1].kind == "f"
        self.means_ = pd.Series(y).groupby(X.iloc[:, 0].cat.remove_unused_categories().to_numpy()).mean()
        return self

    def predict(self, X):
        return self.means_[X.iloc[:, 0].cat.remove_unused_categories().to_numpy()].to_numpy()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_lightgbm_gets_text_as_the_categories_of_pandas(frame):
    X, y = frame({"town": ["a", "b"] * 20, "flag": [1.0, None] * 20}), np.tile([1.0, 5.0], 20)
    assert BaggingRegressor(Boosting(), 2, random_state=0).fit(X, y).predict(X[1:2]) == pytest.approx([5])
