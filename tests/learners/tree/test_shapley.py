"""Shapley values of trees, against their definition."""

import numpy as np
import pytest
from coalitions import adds_up, interventional, outputs, shapley
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._learners.tree import shapley as tree_shapley

TARGETS = {
    "number": lambda y: y,
    "numbers": lambda y: np.c_[y, y**2],
    "two classes": lambda y: np.where(y > 1, "yes", "no"),
    "four classes": lambda y: np.digitize(y, [0, 1, 2]),
    "several labels": lambda y: np.c_[y > 1, np.digitize(y, [0, 2])],
}


def fit(target, **settings):
    X, y = mixed_frame(400)
    is_number = target.startswith("number")
    tree = (TreeRegressor if is_number else TreeClassifier)(min_samples_leaf=2, min_category_size=2)
    model = (BaggingRegressor if is_number else BaggingClassifier)(tree, 3, random_state=0, **settings)
    return model.fit(X, TARGETS[target](y)), X


def expected(view, cells, known, node=0):
    """A tree's outputs, if a split on an unknown column sends the row both ways by the learning weights."""
    if not view.is_split[node]:
        return view.value[node]
    children, cell = (view.children_left[node], view.children_right[node]), cells[view.feature[node]]
    if not known[view.feature[node]]:
        weights = view.weighted_n_node_samples
        return sum(weights[child] * expected(view, cells, known, child) for child in children) / weights[node]
    is_left = view.missing_go_to_left[node]
    if not np.isnan(cell):
        is_left = (
            is_left != (cell in view.subset(node)) if view.by_subset[node] else cell <= view.threshold[node]
        )
    return expected(view, cells, known, children[not is_left])


@pytest.mark.parametrize("target", TARGETS)
def test_path_dependent_values_with_categories_and_gaps(target):
    model, X = fit(target)
    forest, why = model._bag.members, bagging.explain(model, X)
    views, matrix = [forest.view(member) for member in range(3)], forest.encode(X)
    owners = forest.columns.layout.owners  # a derived column is known if its source is
    assert adds_up(why, model, X)
    for row in 0, X["size"].isna().argmax(), X["town"].isna().argmax():
        truth = shapley(
            lambda known, row=row: np.mean([expected(v, matrix[row], known[owners]) for v in views], 0), 5
        )
        assert why.values[row] == pytest.approx(truth.squeeze(), abs=1e-12)


@pytest.mark.parametrize("target", TARGETS)
def test_interventional_values_with_categories_and_gaps(target):
    model, X = fit(target, max_features=0.8)
    why = bagging.explain(model, X[:100], background=X[100:170])  # more than a word of background rows
    assert adds_up(why, model, X[:100])
    for row in 0, X["size"].isna().argmax():
        assert why.values[row] == pytest.approx(
            interventional(model, X[row : row + 1], X[100:170]), abs=1e-12
        )


@pytest.mark.parametrize("voting", ["majority", "oob_accuracy"])
@pytest.mark.parametrize("target", ["two classes", "four classes", "several labels"])
def test_votes_are_explained_as_they_are_cast(voting, target):
    model, X = fit(target, voting=voting)
    assert adds_up(bagging.explain(model, X), model, X)
    why = bagging.explain(model, X[:1], background=X[1:9])
    assert why.values[0] == pytest.approx(interventional(model, X[:1], X[1:9]), abs=1e-12)


def test_a_path_through_more_columns_than_one_walk_has_points_for():
    X, y = np.eye(80), 1.5 ** np.arange(80)
    tree = TreeRegressor().fit(X, np.log(y) ** 3)
    assert tree.get_depth() > 40
    assert adds_up(bagging.explain(tree, X), tree, X)
    assert adds_up(bagging.explain(tree, X, background=X[:64]), tree, X)
    # Only the row with no 1 passes all tests of one leaf, so by symmetry its columns share equally.
    tree = TreeRegressor().fit(np.eye(71, 70), np.arange(71) == 70)
    why = bagging.explain(tree, np.zeros((1, 70)), background=np.ones((1, 70)))
    assert why.values == pytest.approx(np.full((1, 70), 1 / 70))


@pytest.mark.parametrize("background", [None, np.zeros((2, 3))])
def test_a_tree_without_splits_and_a_single_class(background):
    X = rng().random((9, 3))
    for model in TreeRegressor().fit(X, np.full(9, 7.0)), BaggingClassifier(None, 2).fit(X, np.ones(9)):
        why = bagging.explain(model, X, background)
        assert not why.values.any()
        assert adds_up(why, model, X)


def test_a_large_target_loses_no_digits_and_an_unused_column_gets_nothing():
    X, y = hills(300)
    X[:, 5], y = 1, np.round(y * 64) / 64
    small, large = (bagging.explain(TreeRegressor().fit(X, y + shift), X) for shift in (0, 2.0**40))
    assert large.values.sum(axis=1) == pytest.approx(small.values.sum(axis=1), abs=1e-9)
    assert not large.values[:, 5].any()


def test_weights_of_rows_and_classes_set_the_base():
    X, y = blobs(200)
    weights = rng().random(200) * 1e200
    why = bagging.explain(TreeClassifier(max_depth=4).fit(X, y, weights), X[:1])
    assert why.base_values[0] == pytest.approx(np.bincount(y, weights) / weights.sum())
    why = bagging.explain(TreeClassifier(class_weight="balanced", prune="cv").fit(X, y), X[:1])
    assert why.base_values[0] == pytest.approx(np.full(3, 1 / 3))


@pytest.mark.parametrize("n_background", [0, 70])
def test_bits_depend_on_neither_threads_nor_other_rows_nor_sparsity(n_background, monkeypatch):
    X, y = blobs(300)
    X[X < 0] = 0
    model, background = BaggingClassifier(None, 4, n_jobs=1, random_state=0).fit(X, y), X[:n_background]

    def values(rows, form=np.asarray):
        return bagging.explain(model, form(X[rows]), form(background) if n_background else None).values

    whole = values(slice(None))
    monkeypatch.setattr(tree_shapley, "_VISITS_PER_CALL", 5000)
    model.set_params(n_jobs=3)
    assert (values(slice(None)) == whole).all()
    assert (values([299]) == whole[299:]).all()
    assert (values(slice(None), sparse.csc_array) == whole).all()
    assert np.ptp(outputs(model, X)) == 1
