"""`tree_` and what follows from it, against the rows themselves and against scikit-learn."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse
from scipy.special import entr, xlogy
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import bagging
from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor

FIELDS = ["n_node_samples", "weighted_n_node_samples", "impurity", "value", "feature", "threshold"]
IMPURITIES = {
    "gini": lambda y, mean: mean @ (1 - mean) + 0 * y[:, 0],
    "entropy": lambda y, mean: entr(mean).sum() / np.log(2) + 0 * y[:, 0],
    "squared_error": lambda y, mean: ((y - mean) ** 2).mean(axis=1),
    "poisson": lambda y, mean: (xlogy(y, y) - xlogy(y, mean)).mean(axis=1),
}


def in_order(tree, node=0):
    """The nodes' numbers, each before its left and then its right subtree."""
    left, right = tree.children_left[node], tree.children_right[node]
    return [node] if left < 0 else [node, *in_order(tree, left), *in_order(tree, right)]


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize("options", [{}, {"splitter": "random"}, {"ccp_alpha": 0.002}], ids=str)
def test_each_node_describes_the_rows_that_pass_it(criterion, options):
    (X, target), weights = mixed_frame(300), rng().exponential(size=300) * (rng(1).random(300) < 0.8)
    # Calendars and level means are cross-fitted, so with them a row may learn on another path than it takes.
    X["day"] = X["day"].astype("int64")
    options = options | {"max_categories": None}
    if criterion in ("gini", "entropy"):
        labels = np.digitize(target, np.quantile(target, [0.3, 0.6]))
        model = TreeClassifier(criterion=criterion, min_samples_leaf=3, **options).fit(X, labels, weights)
        y = 1.0 * (labels[:, None] == model.classes_)
    else:
        y = rng(2).poisson([3, 8], (300, 2)) * 1.0
        model = TreeRegressor(criterion=criterion, min_samples_leaf=3, **options).fit(X, y, weights)
    tree, passes = model.tree_, model.decision_path(X).toarray().T * (weights > 0)
    assert len(passes) == tree.node_count > 10
    assert tree.max_depth == passes.sum(axis=0).max() - 1
    assert (tree.n_node_samples == passes.sum(axis=1)).all()
    assert tree.weighted_n_node_samples == pytest.approx(passes @ weights)
    for node, own in enumerate(passes * weights):
        mean = own @ y / own.sum()
        assert tree.value[node].ravel() == pytest.approx(mean)
        losses = IMPURITIES[criterion](y[own > 0], mean)
        assert tree.impurity[node] == pytest.approx(own[own > 0] @ losses / own.sum(), abs=1e-12)


def numbers(n):
    X, y = hills(n)
    return X, y + 6


def labels(n):
    X, y = hills(n)
    return X, np.c_[y > 1, np.digitize(X[:, 1] + rng(1).normal(size=n) / 4, [0.3, 0.6]) * 2]


CASES = [
    (numbers, {"max_depth": 4}),
    (numbers, {"min_impurity_decrease": 0.02}),
    (numbers, {"criterion": "poisson", "min_impurity_decrease": 0.002}),
    (numbers, {"criterion": "poisson", "ccp_alpha": 0.002}),
    (numbers, {"criterion": "absolute_error", "max_depth": 3}),
    (numbers, {"max_depth": 5, "monotonic_cst": [-1, 1, 0, 0, 0, 1]}),
    (blobs, {"min_impurity_decrease": 0.004}),
    (blobs, {"criterion": "log_loss", "min_impurity_decrease": 0.01}),
    (blobs, {"max_depth": 3, "class_weight": {0: 3, 1: 1, 2: 0.5}}),
    (lambda n: blobs(n, classes=2), {"max_depth": 3, "monotonic_cst": [1, -1, 0, 1, 0, 0]}),
    (labels, {"min_impurity_decrease": 0.003}),
    (labels, {"criterion": "entropy", "min_impurity_decrease": 0.01}),
    (labels, {"max_depth": 3, "class_weight": [{0: 1, 1: 2}, {0: 1, 2: 3, 4: 1}]}),
]


@pytest.mark.parametrize(("data", "options"), CASES, ids=[str(options) for _, options in CASES])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_nodes_are_scikit_learns(data, options, container):
    (X, y), weights = data(700), rng(5).uniform(0.5, 2, 700)
    X = X.astype(np.float32)
    kinds = (
        (TreeRegressor, DecisionTreeRegressor)
        if data is numbers
        else (TreeClassifier, DecisionTreeClassifier)
    )
    ours, theirs = (Tree(min_samples_leaf=15, **options).fit(container(X), y, weights) for Tree in kinds)
    own, other = in_order(ours.tree_), in_order(theirs.tree_)
    assert len(own) == len(other) > 8
    assert ours.tree_.max_depth == theirs.tree_.max_depth
    for field in FIELDS:
        assert getattr(ours.tree_, field)[own] == pytest.approx(getattr(theirs.tree_, field)[other], abs=1e-6)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert not (ours.decision_path(X)[:, own] != theirs.decision_path(X)[:, other]).nnz


def test_the_arrays_are_read_only():
    tree = TreeRegressor().fit(*hills(30)).tree_
    assert not any(getattr(tree, field).flags.writeable for field in [*FIELDS, "children_left"])


def test_a_member_has_the_weights_of_its_draw():
    X, y = blobs(200)
    bag = BaggingClassifier(n_estimators=3, random_state=0).fit(X, y)
    for member, rows in zip(bag.estimators_, bag.estimators_samples_, strict=True):
        assert (member.tree_.weighted_n_node_samples == member.decision_path(X[rows]).sum(axis=0)).all()


@pytest.mark.parametrize(("data", "options"), CASES[2::2], ids=[str(options) for _, options in CASES[2::2]])
def test_a_saved_tree_has_the_same_nodes(data, options, tmp_path):
    model = (TreeRegressor if data is numbers else TreeClassifier)(**options).fit(*data(200))
    bagging.save(model, tmp_path / "tree.bag")
    loaded = bagging.load(tmp_path / "tree.bag")
    for field in FIELDS:
        assert np.array_equal(getattr(loaded.tree_, field), getattr(model.tree_, field))


def test_a_bag_takes_under_half_the_room_of_scikit_learns():
    X, y = hills(2000)
    ours, theirs = BaggingRegressor(n_estimators=20).fit(X, y), RandomForestRegressor(20).fit(X, y)
    assert len(pickle.dumps(ours)) < len(pickle.dumps(theirs)) / 2


@pytest.mark.parametrize("name", ["tree_", "feature_importances_", "plot"])
def test_a_tree_of_format_1_says_what_it_lacks(name):
    old = bagging.load(Path(__file__).parents[2] / "modelfile/saved/format-1/tree.bag")
    with pytest.raises(ValueError, match=r"format 1.*fit the model again"):
        getattr(old, name)()
    assert pickle.loads(pickle.dumps(old)).export_text() == old.export_text()
    pyplot.close("all")


def test_the_picture_has_a_box_for_each_shown_node():
    X, y = mixed_frame(400)
    model = TreeClassifier(random_state=0).fit(X.rename(columns=lambda name: f"${name}_^$"), y > np.median(y))
    ax = model.plot(max_depth=2)
    ax.figure.canvas.draw()  # names stay text, and are not read as formulas
    boxes = [text.get_text() for text in ax.texts if "row" in text.get_text()]
    assert len(boxes) == 7
    assert sum("400 rows" in box for box in boxes) == 1
    pyplot.close(ax.figure)
