import copy
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from samples import blobs, hills, rng
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, distill


def test_it_imitates_better_than_a_tree_of_the_learning_rows():
    (X, y), (new, _) = blobs(300), blobs(3000, 1)
    model = BaggingClassifier(n_estimators=50, random_state=0).fit(X, y)
    tree, plain = distill(model, X), TreeClassifier(max_leaf_nodes=16, random_state=0).fit(X, y)
    ours, theirs = (np.mean(each.predict(new) == model.predict(new)) for each in (tree, plain))
    assert tree.get_n_leaves() <= 16
    assert ours > theirs
    assert tree.fidelity_ == pytest.approx(ours, abs=0.04)
    assert distill(model, X).export_text() == tree.export_text()


def test_fidelity_of_a_regression_is_r2_against_the_bag():
    (X, y), (new, _) = hills(400), hills(3000, 1)
    model = BaggingRegressor(n_estimators=30, random_state=0).fit(X, y)
    tree = distill(model, X, max_leaves=6)
    assert tree.get_n_leaves() == 6
    assert tree.fidelity_ == pytest.approx(r2_score(model.predict(new), tree.predict(new)), abs=0.03)


@pytest.mark.parametrize("own", [True, False])
def test_a_rule_comes_back_in_the_users_words(own, tmp_path):
    frame = pd.DataFrame(
        {"age": rng().integers(20, 60, 400), "town": rng(1).choice(["Ayr", "Bath", "섬"], 400)}
    )
    frame.loc[:1, "town"] = ["rare", None]
    y = np.where(frame["town"] == "섬", "island", "main")
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]))
    member = None if own else make_pipeline(encoder, LogisticRegression())
    model = BaggingClassifier(member, 5, random_state=0).fit(frame, y)
    bagging.save(distill(model, frame[["town", "age"]]), tmp_path / "tree.bag")
    tree = bagging.load(tmp_path / "tree.bag")
    assert "town in {섬}: island (the bag agrees on 100%)" in tree.export_text()
    assert (tree.get_n_leaves(), tree.fidelity_) == (2, 1)
    assert not hasattr(copy.copy(tree).fit(np.tile(np.eye(2), (1, 3)), [0, 1]), "fidelity_")
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(tree.predict(frame), y)


def test_thresholds_are_short_and_classes_are_kept():
    X = rng().random((500, 2))
    y = np.where(np.arange(500) == 0, 2, X[:, 0] > 0.37)
    tree = distill(BaggingClassifier(n_estimators=20, random_state=0).fit(X, y), X[1:], max_leaves=2)
    assert re.findall("[<=>] ([0-9.]+)", tree.export_text()) == ["0.37", "0.37"]
    assert tree.classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize("member", [None, LogisticRegression()])
def test_sparse_input(member):
    X = sparse.random_array((200, 30), density=0.2, random_state=rng(), format="csr").sign()
    y = X[:, [3]].toarray()[:, 0] > 0
    tree = distill(BaggingClassifier(member, 5, random_state=0).fit(X, y), X)
    assert np.array_equal(tree.predict(X), y)


def test_a_bad_size_is_refused():
    X, y = blobs(30)
    with pytest.raises(ValueError, match="max_leaves"):
        distill(BaggingClassifier(n_estimators=2).fit(X, y), X, max_leaves=y)
