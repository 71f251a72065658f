"""The two trees as a user meets them, beside scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import pytest
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from bagging import TreeClassifier, TreeRegressor


def single(X):
    """scikit-learn compares float32 values."""
    return X.astype(np.float32).astype(float)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("Tree", [TreeClassifier, TreeRegressor])
def test_scikit_learns_checks(Tree):
    results = check_estimator(Tree(), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    assert not {name: error for name, error in failed.items() if "weight_equivalence" not in name}


@pytest.mark.parametrize("Tree", [TreeClassifier, TreeRegressor])
def test_every_argument_is_documented(Tree):
    assert all(f"{name} : " in Tree.__doc__ or f"{name}, " in Tree.__doc__ for name in Tree().get_params())


@pytest.mark.parametrize(
    "options",
    [
        {"max_depth": 4},
        {"min_samples_leaf": 25},
        {"min_samples_leaf": 0.02, "min_samples_split": 0.1},
        {"min_weight_fraction_leaf": 0.03},
        {"max_leaf_nodes": 13},
    ],
    ids=str,
)
def test_limits_give_scikit_learns_tree(options):
    (X, y), (Z, labels), weights = hills(1500), blobs(1500), rng().random(1500) + 0.5
    X, Z = single(X), single(Z)
    ours, theirs = (Tree(**options).fit(X, y, weights) for Tree in (TreeRegressor, DecisionTreeRegressor))
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    for criterion in ("gini", "entropy"):
        ours, theirs = (
            Tree(criterion=criterion, class_weight={0: 2, 1: 1, 2: 0.5}, **options).fit(Z, labels, weights)
            for Tree in (TreeClassifier, DecisionTreeClassifier)
        )
        assert ours.predict_proba(Z) == pytest.approx(theirs.predict_proba(Z))


def test_several_targets_give_scikit_learns_tree():
    X, y = hills(800)
    X, y = single(X), np.c_[y, 3 * X[:, 3] + rng().normal(size=800)]
    ours, theirs = (Tree(min_samples_leaf=20).fit(X, y) for Tree in (TreeRegressor, DecisionTreeRegressor))
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


def test_balanced_classes_weigh_the_same():
    tree = TreeClassifier(class_weight="balanced").fit(np.zeros((10, 1)), [0] * 9 + [1])
    assert tree.predict_proba([[0]])[0] == pytest.approx([0.5, 0.5])


def test_counts_and_equal_weights_grow_the_same_tree():
    X, y = blobs(3000)
    counted, weighted = (TreeClassifier(random_state=1).fit(X, y, w) for w in (None, np.full(3000, 2.0)))
    assert counted.export_text() == weighted.export_text()


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 2.0**30), (-1, 0)])
def test_scale_and_offset_change_nothing(scale, offset):
    X, y = (np.round(each * 1024) / 1024 for each in hills(400))
    plain = TreeRegressor(min_samples_leaf=10).fit(X, y).predict(X)
    X, y = X * scale + offset, y * scale + offset
    moved = TreeRegressor(min_samples_leaf=10).fit(X, y).predict(X)
    assert (moved - offset) / scale == pytest.approx(plain, abs=1e-6)


def test_neighbouring_floats_stay_apart():
    X = np.array([[1.0], [np.nextafter(1, 2)], [1.7e308], [1.79e308], [-1.79e308]])
    assert TreeClassifier().fit(X, range(5)).predict(X).tolist() == list(range(5))


def test_a_tree_may_be_as_deep_as_its_data():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    tree = pickle.loads(pickle.dumps(TreeClassifier().fit(X, y)))
    assert tree.get_depth() > 1500
    assert np.array_equal(tree.predict(X), y)
    assert len(tree.export_text().splitlines()) == 2 * 2999


def test_the_seed_chooses_evenly_between_equal_columns():
    X, y = np.tile(np.arange(20.0)[:, None], 4), np.arange(20) > 9
    roots = [TreeClassifier(random_state=seed).fit(X, y).export_text()[:4] for seed in range(200)]
    assert all(30 < roots.count(f"x[{column}]") < 70 for column in range(4))


def test_max_features_draws_columns_at_each_node():
    X = rng().random((200, 10))
    y = X[:, 0] > 0.5
    roots = [TreeClassifier(max_features=3, random_state=s).fit(X, y).export_text()[:4] for s in range(300)]
    assert roots.count("x[0]") == pytest.approx(90, abs=25)
    X[:, 1:] = 0  # more columns are drawn until one has a split
    assert all(TreeClassifier(max_features=1, random_state=s).fit(X, y).score(X, y) == 1 for s in range(10))


def test_sparse_and_dense_agree():
    X, y = hills(500)
    X = single(X * (rng(5).random(X.shape) < 0.4))
    dense, thin = (TreeRegressor(min_samples_leaf=15).fit(each, y) for each in (X, sparse.csr_array(X)))
    assert thin.predict(sparse.csc_array(X)) == pytest.approx(dense.predict(X))
    assert np.array_equal(dense.apply(sparse.csr_array(X)), dense.apply(X))


def test_thousands_of_levels_split_in_one_step():
    level = rng().permutation(np.repeat(np.arange(3000), 5))
    y = (rng(1).random(3000) < 0.5)[level]
    X = pd.DataFrame({"code": pd.Categorical(level.astype(str))})
    tree = TreeClassifier(max_categories=None).fit(X, y)
    assert tree.get_n_leaves() == 2
    assert np.array_equal(tree.predict(X), y)
    assert np.array_equal(TreeClassifier().fit(X, y).predict(X), y)


def test_many_classes_order_the_levels_by_a_class_that_depends_on_them():
    level = rng().integers(0, 40, 6000)
    y = np.where(level % 3 == 0, 17, rng(1).integers(0, 30, 6000))
    tree = TreeClassifier(max_depth=1, categorical_features=[0]).fit(level[:, None], y)
    assert np.array_equal(tree.predict_proba(level[:, None])[:, 17] == 1, level % 3 == 0)


def test_text_shows_levels_dates_and_missing_values():
    days = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(10) // 5 * 2, "D")
    answers = ["no"] * 5 + ["yes"] * 5
    for values, first in [
        (days, "x <= 2024-03-02 or missing: no (100%)"),
        (["a"] * 5 + ["b"] * 5, "x in {a}: no (100%)"),
        ([np.nan] * 5 + [1.0] * 5, "x is missing: no (100%)"),
    ]:
        weights = [1.1 if "in {" not in first else 0.9] * 5 + [1] * 5
        tree = TreeClassifier().fit(pd.DataFrame({"x": values}), answers, weights)
        assert first in tree.export_text().splitlines()


def test_a_frame_is_matched_by_name_and_left_unchanged():
    X, y = mixed_frame(600)
    before = X.copy()
    tree = TreeRegressor(random_state=0).fit(X, y)
    assert np.array_equal(tree.predict(X[X.columns[::-1]]), tree.predict(X))
    assert X.equals(before)


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": "log_loss "},
        {"max_depth": 0},
        {"min_samples_split": 1},
        {"min_samples_leaf": 1.5},
        {"min_weight_fraction_leaf": 0.6},
        {"max_features": "all"},
        {"max_leaf_nodes": 1},
        {"splitter": "worst"},
        {"min_impurity_decrease": -1},
        {"class_weight": {0: -1}},
        {"min_category_size": -1},
        {"categorical_features": [99]},
    ],
    ids=str,
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TreeClassifier(**options).fit(*blobs(30))
