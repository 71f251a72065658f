"""Trees that scikit-learn grows in float32 split the float64 rows as they were fitted."""

import numpy as np
import pytest
from scipy import sparse

from bagging import TreeRegressor

RNG = np.random.default_rng(0)
STEPS = RNG.permutation(300) - 100.0
COLUMNS = {
    "seconds": 1.7e9 + STEPS,
    "halfway": 1.7e9 + 64 * STEPS,
    "tiny": 1e-12 * STEPS,
    "huge": 1e60 * STEPS,
    "plain": RNG.normal(size=300),
}


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("form", ["absolute_error", "gaps", "sparse"])
def test_a_full_tree_gives_back_its_targets(name, splitter, form):
    X = np.column_stack([np.zeros(300), COLUMNS[name], RNG.integers(2, size=300)])
    y = RNG.normal(size=300)
    if form != "absolute_error":
        X[:20, 1] = np.nan if form == "gaps" else 0
        y[X[:, 1] == 0] = y[:20] = 7
    tree = TreeRegressor(criterion="squared_error" if form == "sparse" else "absolute_error", random_state=0)
    tree.set_params(splitter=splitter).fit(sparse.csr_array(X) if form == "sparse" else X, y)
    nodes = tree.tree_
    assert np.array_equal(tree.decision_path(X).sum(axis=0).A1, nodes.n_node_samples)
    if (form, splitter) != ("gaps", "random"):  # which never parts a single value from the gaps
        np.testing.assert_allclose(tree.predict(X), y, atol=1e-6)


def test_a_few_merged_values_stay_in_their_leaves():
    x = np.append(np.arange(400.0), 2**25 + np.array([0, 2, 6, 8.0]))[:, None]
    tree = TreeRegressor(criterion="absolute_error").fit(x, np.arange(404.0))
    assert np.array_equal(tree.decision_path(x).sum(axis=0).A1, tree.tree_.n_node_samples)


@pytest.mark.parametrize("n_targets", [1, 2])
def test_the_methods_of_the_nodes_agree_with_scikit_learn(n_targets):
    from sklearn.tree import DecisionTreeRegressor

    X = RNG.normal(size=(200, 3)).astype(np.float32)
    y = X[:, :n_targets] + X[:, 2:] ** 2
    ours = TreeRegressor(max_depth=3, min_samples_leaf=10).fit(X, y)
    own = ours.tree_
    other = DecisionTreeRegressor(max_depth=3, min_samples_leaf=10).fit(X, y).tree_
    assert np.array_equal(own.apply(X), ours.apply(X))
    assert own.predict(X).shape == other.predict(X).shape
    np.testing.assert_allclose(own.predict(X), other.predict(X))
    assert np.array_equal(own.decision_path(X).sum(axis=1), other.decision_path(X).sum(axis=1))
    assert np.array_equal(
        own.compute_node_depths()[own.apply(X)], other.compute_node_depths()[other.apply(X)]
    )
    assert (own.max_n_classes, own.capacity) == (other.max_n_classes, other.node_count)
    for normalize in (True, False):
        np.testing.assert_allclose(*(t.compute_feature_importances(normalize) for t in (own, other)))
