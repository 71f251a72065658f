"""Each way from rows to leaves is compared with a walk in Python."""

import numpy as np
import pytest
from samples import blobs, hills, mixed_frame, rng

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, subset_levels
from bagging._learners.tree.engine.predict.batch import batch_rows


def walk(tree, row, n_classes):
    value, child, test = tree.nodes[0].item()
    while child > 0:
        x, right = row[test >> FLAG_BITS], bool(test & MISSING_RIGHT)
        if test & CATEGORY:
            right ^= x in subset_levels(tree.subsets, int(value))
        elif not np.isnan(x):
            right = x > value
        value, child, test = tree.nodes[child + right].item()
    if child < 0:
        return tree.table[-1 - child]
    return np.eye(n_classes)[int(value)] if n_classes else [value]


def with_gaps(X, y):
    return np.where(np.sin(1000 * X) > 0.9, np.nan, X), y


@pytest.mark.parametrize("max_depth", [3, None], ids=["small trees", "large trees"])
@pytest.mark.parametrize(
    ("X", "y"),
    [blobs(1200), hills(450), with_gaps(*blobs(450)), mixed_frame(450)],
    ids=["classes", "numbers", "missing", "categories"],
)
def test_one_row_and_many_give_the_same_bits_as_a_plain_walk(X, y, max_depth):
    n_classes = 3 * (y.dtype.kind == "i")
    Bagging, Tree = (BaggingClassifier, TreeClassifier) if n_classes else (BaggingRegressor, TreeRegressor)
    model = Bagging(Tree(max_depth=max_depth), 4, random_state=0).fit(X, y)
    predict, forest = model.predict_proba if n_classes else model.predict, model._bag.members
    members = np.array([[walk(tree, row, n_classes) for row in forest.encode(X)] for tree in forest.trees])
    expected = (sum(members) / 4).squeeze()
    assert np.array_equal(predict(X), expected)
    assert np.array_equal(model.predict_members(X), members.squeeze())
    for size in (1, 7, 8, 201):
        assert np.array_equal(predict(X[5 : 5 + size]), expected[5 : 5 + size])


@pytest.mark.parametrize("n_levels", [3, 14, 15, 16, 40])
def test_a_sweep_sends_early_late_and_missing_levels_as_a_plain_walk(n_levels):
    codes = rng().integers(0, n_levels + 1, (600, 2))
    X = np.where(codes == n_levels, np.nan, codes)
    y = rng(1).normal(size=(n_levels + 1, 2))[codes, [0, 1]].sum(axis=1)
    tree = TreeRegressor(max_depth=4, categorical_features=[0, 1], max_categories=None, min_category_size=0)
    model = BaggingRegressor(tree, 8, random_state=0).fit(X, y)
    forest = model._bag.members
    assert bool(len(forest._sweep.subsets)) == (n_levels > 14)
    leaves = np.array([[walk(tree, row, 0) for row in forest.encode(X)] for tree in forest.trees])
    assert np.array_equal(model.predict(X), (sum(leaves) / 8).squeeze())


@pytest.mark.parametrize("gaps", ["nowhere", "at fit", "always"])
@pytest.mark.parametrize("n_trees", [7, 9], ids=["walk", "sweep"])
@pytest.mark.parametrize("task", ["pure", "mixed", "votes", "numbers", "targets", "one leaf"])
def test_a_large_batch_is_exact_at_the_thresholds(task, n_trees, gaps):
    X = rng().choice([-1e300, -3, -1, -5e-324, 1, 1 + 2**-52, 2, 1e300], (300, 4))
    X[:, 1], X[:, 2] = rng(1).choice([-1, 1], 300), rng(2).normal(size=300)
    X[rng(3).random(X.shape) < 0.1 * (gaps != "nowhere")] = np.nan
    if task in ("pure", "mixed", "votes"):
        tree, y = TreeClassifier(min_samples_leaf=1 if task == "pure" else 5), rng(4).integers(0, 3, 300)
        model = BaggingClassifier(tree, n_trees, voting="oob_accuracy" if task == "votes" else "soft")
    else:
        model, y = BaggingRegressor(n_estimators=n_trees), rng(4).normal(size=(300, 1 + (task == "targets")))
    model.set_params(random_state=0, n_jobs=2).fit(X, y * (task != "one leaf"))
    forest = model._bag.members
    cuts = np.concatenate([[0.0, -0.0], *(tree.nodes["value"] for tree in forest.trees)])
    cuts = cuts[np.isfinite(cuts)]
    cells = [
        cuts,
        np.nextafter(cuts, np.inf),
        np.nextafter(cuts, -np.inf),
        [np.nan, -np.nan] * 200 * (gaps == "always"),
    ]
    new = rng(5).choice(np.concatenate(cells), (4003, 4))
    assert batch_rows(forest._addresses, 2000, 4)
    assert (forest._sweep is not None) == (n_trees == 9)
    predict = getattr(model, "predict_proba", model.predict)
    assert np.array_equal(predict(new), np.concatenate([predict(part) for part in np.array_split(new, 9)]))
