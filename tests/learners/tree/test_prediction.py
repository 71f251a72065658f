"""Each way from rows to leaves is compared with a walk in Python."""

import numpy as np
import pytest
from samples import blobs, hills, mixed_frame

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, subset_levels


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
