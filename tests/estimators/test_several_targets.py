"""A bag of classifiers for several targets at once."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import hills
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import bagging
from bagging import BaggingClassifier, TreeClassifier
from bagging.sampling import Stratified


def labels(n, seed=0):
    X, y = hills(n, seed)
    return X, np.c_[np.where(y > 1, "high", "low"), np.array(["a", "b", "c"])[(3 * X[:, 3]).astype(int)]]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("voting", ["soft", "majority", "oob_accuracy"])
def test_it_predicts_as_scikit_learns_forest_does(container, voting):
    (X, y), (new, truth) = labels(400), labels(1000, 1)
    ours = BaggingClassifier(n_estimators=40, voting=voting, random_state=0).fit(container(X), y)
    theirs = RandomForestClassifier(40, max_features=None, random_state=0).fit(X, y)
    assert list(map(list, ours.classes_)) == list(map(list, theirs.classes_))
    assert ours.n_classes_ == [2, 3]
    assert (ours.predict(new) == theirs.predict(new)).mean() > 0.97
    for own, other in zip(ours.predict_proba(new), theirs.predict_proba(new), strict=True):
        assert own.sum(axis=1) == pytest.approx(1)
        assert np.abs(own - other).mean() < 0.03
    assert ours.oob_score_ == pytest.approx((ours.predict(new) == truth).all(axis=1).mean(), abs=0.05)


@pytest.mark.parametrize("model", [TreeClassifier(max_depth=2), BaggingClassifier(n_estimators=10)])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, lambda y: np.column_stack(list(y.values()))])
def test_the_score_is_the_share_of_rows_with_every_target_right(model, frame):
    X, y = labels(200)
    y = frame({"text": y[:, 1], "number": 1 * (y[:, 0] == "high")})
    is_right = (model.fit(X[:100], y[:100]).predict(X) == np.asarray(y)).all(axis=1)
    assert 0.3 < is_right.mean() < 1
    assert model.score(X, y) == is_right.mean()
    assert model.score(X, y, sample_weight=1.0 * is_right) == 1
    with pytest.raises(ValueError, match="2 targets"):
        model.score(X, np.asarray(y)[:, :1])
    with pytest.raises(ValueError, match="Mix of label"):
        model.score(X, np.zeros((200, 2)))


def test_out_of_bag_results_are_those_of_the_members():
    X, y = labels(150)
    bag = BaggingClassifier(TreeClassifier(min_samples_leaf=4), 30, random_state=0).fit(X, y)
    is_out = np.array([~np.isin(np.arange(150), rows) for rows in bag.estimators_samples_])
    for own, members in zip(bag.oob_decision_function_, bag.predict_members(X), strict=True):
        assert own == pytest.approx(np.einsum("mr,mrk->rk", is_out / is_out.sum(axis=0), members))


def test_it_is_saved_and_grows_further(tmp_path):
    X, y = labels(100)
    bagging.save(BaggingClassifier(n_estimators=10, random_state=0).fit(X, y), tmp_path / "two.bag")
    grown = bagging.load(tmp_path / "two.bag").set_params(warm_start=True, n_estimators=20).fit(X, y)
    whole = BaggingClassifier(n_estimators=20, random_state=0).fit(X, y)
    assert np.array_equal(np.hstack(grown.predict_proba(X)), np.hstack(whole.predict_proba(X)))
    assert grown.oob_score_ == whole.oob_score_ == bagging.out_of_bag(whole, X, y).score()


@pytest.mark.parametrize(
    "use",
    [
        lambda X, y: BaggingClassifier(LogisticRegression()).fit(X, y),
        lambda X, y: BaggingClassifier(sampler=Stratified()).fit(X, y),
        lambda X, y: BaggingClassifier().fit(X, y).predict_set(X),
        lambda X, y: bagging.to_onnx(BaggingClassifier().fit(X, y)),
        lambda X, y: bagging.distill(BaggingClassifier().fit(X, y), X),
        lambda X, y: bagging.report(BaggingClassifier().fit(X, y), X, y),
        lambda X, y: bagging.out_of_bag(BaggingClassifier().fit(X, y), X, y).score("f1_macro"),
    ],
)
def test_what_needs_one_target_says_so(use):
    with pytest.raises(ValueError, match="several targets"):
        use(*labels(60))
