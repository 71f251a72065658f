"""Random cuts, monotone constraints, the Poisson deviance, and the limits on a leaf's weight."""

import numpy as np
import pytest
from samples import blobs, hills, mixed_frame, rng
from scipy import sparse, stats
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._learners.tree import grower


def roots(X, y, n_trees, **options):
    member = TreeRegressor(splitter="random", max_depth=1, **options)
    bag = BaggingRegressor(member, n_trees, bootstrap=False, random_state=0).fit(X, y)
    return bag.estimators_


def test_a_random_cut_is_uniform_between_the_lowest_and_the_highest_value():
    x = rng().exponential(size=50)
    cuts = [member.tree_.threshold[0] for member in roots(x[:, None], x, 1000)]
    assert stats.kstest(cuts, "uniform", (x.min(), np.ptp(x))).pvalue > 0.01


def test_the_best_of_the_random_cuts_is_taken():
    """A column of two values has one cut, so the choice between such columns is that of the exact search."""
    X = rng().integers(0, 2, (300, 11))
    y = X @ rng(1).normal(size=11) + rng(2).normal(size=300)
    random, best = (TreeRegressor(splitter=how, min_samples_leaf=12).fit(X, y) for how in ("random", "best"))
    assert random.predict(X) == pytest.approx(best.predict(X))


def test_every_subset_of_levels_may_be_drawn():
    X = np.tile([0, 1, 2, np.nan], 10)[:, None]
    members = roots(X, np.arange(40.0), 200, categorical_features=[0])
    assert len({tuple(member.apply(X[:4]) == member.apply(X[:1])) for member in members}) == 7


def test_a_random_tree_fits_rows_with_gaps_and_levels():
    X, y = mixed_frame(400)
    X["day"] = X["day"].astype("int64")  # as dates, some recent rows would learn with a later one
    y = y > np.median(y)
    assert TreeClassifier(splitter="random", random_state=0).fit(X, y).score(X, y) == 1
    gaps = np.where(np.arange(20) % 2, np.nan, 1.0)[:, None]
    assert TreeClassifier(splitter="random").fit(gaps, np.isnan(gaps[:, 0])).get_n_leaves() == 2


@pytest.mark.parametrize("data", [blobs, hills])
def test_extra_trees_are_like_scikit_learns(data):
    X, y = data(3000)
    Bag, Tree, Peer = (
        (BaggingClassifier, TreeClassifier, ExtraTreesClassifier)
        if data is blobs
        else (BaggingRegressor, TreeRegressor, ExtraTreesRegressor)
    )
    ours = Bag(Tree(splitter="random", max_features=2), 60, bootstrap=False, random_state=0).fit(
        X[:600], y[:600]
    )
    theirs = Peer(60, max_features=2, random_state=0).fit(X[:600], y[:600])
    assert ours.score(X[600:], y[600:]) == pytest.approx(theirs.score(X[600:], y[600:]), abs=0.015)
    own, other = (np.mean([tree.get_n_leaves() for tree in bag.estimators_]) for bag in (ours, theirs))
    assert own == pytest.approx(other, rel=0.03)


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("options", [{}, {"ccp_alpha": 1e-3}, {"categorical_features": [1]}], ids=str)
def test_predictions_are_monotone(splitter, classify, options):
    X, y = hills(800)
    X[:, 1] = np.round(X[:, 1] * 6)
    y += X[:, 1] - 3
    X[rng().random(X.shape) < 0.05] = np.nan
    Tree = TreeClassifier if classify else TreeRegressor
    model = Tree(splitter=splitter, monotonic_cst=[-1, 1, 0, 0, 0, 0], random_state=0, **options)
    model.fit(X, y > 1 if classify else y)
    predict = (lambda X: model.predict_proba(X)[:, 1]) if classify else model.predict
    for column, grid, direction in ((0, np.linspace(0, 1, 30), -1), (1, np.arange(7), 1)):
        curves = [predict(np.where(np.arange(6) == column, value, X)) for value in grid]
        steps = np.diff(curves, axis=0) * direction
        assert steps.min() >= 0
        assert steps.max() > 0


@pytest.mark.parametrize(
    ("y", "constraints", "message"),
    [
        (np.arange(30) % 3, [1, 0, 0, 0, 0, 0], "3 classes"),
        (np.arange(30) % 2, [1], "each of X's 6 columns"),
        (np.arange(30) % 2, [2] * 6, "1, -1 or 0"),
    ],
)
def test_constraints_that_cannot_hold_are_refused(y, constraints, message):
    with pytest.raises(ValueError, match=f"monotonic_cst.*{message}"):
        TreeClassifier(monotonic_cst=constraints).fit(blobs(30)[0], y)


def test_poisson_predicts_no_zero_and_refuses_negative_counts():
    X, y = hills(500)
    counts = rng().poisson(np.exp(y / 3 - 1))
    assert TreeRegressor(criterion="poisson").fit(X, counts).predict(X).min() > 0
    with pytest.raises(ValueError, match=r"poisson.*negative in row"):
        TreeRegressor(criterion="poisson").fit(X, y)


def test_the_absolute_error_predicts_medians_of_levels():
    X = np.repeat([0.0, 1, 2, np.nan], 9)[:, None]
    y = np.repeat([5, 1, 7, 3], 9) + 100.0 * (np.arange(36) % 9 == 0)
    model = TreeRegressor(criterion="absolute_error", categorical_features=[0]).fit(X, y)
    assert model.predict(X[::9]).tolist() == [5, 1, 7, 3]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("n_rows", "share", "weight"), [(4, 0.5, 1), (100, 0.07, 1), (10, 0.3, 0.1), (300, 0.28, 3)]
)
def test_a_leaf_may_have_exactly_the_least_weight(container, n_rows, share, weight):
    X, size = container(np.arange(n_rows * 1.0)[:, None]), round(share * n_rows)
    for y in (np.arange(n_rows) < size, np.arange(n_rows) < n_rows - size):
        for Tree in (TreeClassifier, TreeRegressor):
            model = Tree(min_weight_fraction_leaf=share).fit(X, y, np.full(n_rows, weight))
            assert (model.predict(X) == y).all()


@pytest.mark.parametrize("options", [{}, {"criterion": "entropy"}, {"min_samples_leaf": 7}], ids=str)
def test_many_levels_of_many_classes_split_as_few_do(options, monkeypatch):
    """The search that sums only the filled cells, beside the one that sums the whole table."""
    X = rng().integers(0, [150, 40], (2500, 2))
    y = np.where(
        rng(1).random(2500) < 0.6, rng(2).integers(0, 60, 150)[X[:, 0]], rng(3).integers(0, 60, 2500)
    )
    model = TreeClassifier(categorical_features=[0, 1], max_depth=8, random_state=0, **options)
    by_cells = model.fit(X, y).export_text()
    monkeypatch.setattr(grower, "needs_cells", lambda *_: False)
    assert model.fit(X, y).export_text() == by_cells
