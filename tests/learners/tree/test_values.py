"""Extra trees do not depend on the form in which they read the table."""

import numpy as np
import pytest

from bagging import ExtraTreesClassifier, ExtraTreesRegressor
from bagging._learners.tree.engine.grow import values


@pytest.mark.parametrize("forest", [ExtraTreesClassifier, ExtraTreesRegressor])
@pytest.mark.parametrize(
    ("last", "fits"),
    [(2**15 - 1, True), (-(2**15), True), (2**15, False), (0.5, False), (np.nan, False), (1e300, False)],
)
def test_small_whole_numbers_give_the_trees_that_floats_give(monkeypatch, forest, last, fits):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-300, 300, (500, 7)).astype(float), rng.integers(0, 3, 500)
    X[-1, -1], y[-1] = last, 2  # so it is in the last block, in either order of the rows
    found, shorten = [], values._with_shorts

    def nodes(with_shorts):
        monkeypatch.setattr(values, "_with_shorts", with_shorts)
        model = forest(3, max_features=3, random_state=0).fit(X, y)
        return [tree.nodes.tobytes() for tree in model._bag.members.trees]

    def spy(*arguments):
        found.append(shorten(*arguments))
        return found[-1]

    monkeypatch.setattr(values, "_CELLS_AT_ONCE", 1)
    assert nodes(spy) == nodes(lambda *_: None)
    assert [matrix is not None for matrix in found] == [fits]


@pytest.mark.parametrize("max_leaf_nodes", [None, 1000])
def test_a_column_that_is_constant_in_one_node_still_splits_others(max_leaf_nodes):
    rng = np.random.default_rng(0)
    X = np.unique(rng.random((400, 90)) < 0.03, axis=0).astype(float)
    model = ExtraTreesRegressor(8, max_features=5, max_leaf_nodes=max_leaf_nodes, n_jobs=1, random_state=0)
    leaves = model.fit(X, rng.random(len(X))).apply(X)
    assert [len(set(own)) for own in leaves.T] == [len(X)] * 8
