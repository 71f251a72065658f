"""Every split of a grown tree is compared with brute force."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from samples import rng
from scipy.special import xlogy
from scipy.stats import rankdata
from sklearn import clone

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, subset_levels

CRITERIA = ["gini", "entropy", "squared_error"]


def gains(left, total, criterion):
    """The fall in impurity, for sums of [weight, weight * outputs] on the left side."""

    def purity(sums):
        has_logs = criterion in ("entropy", "poisson")
        weight, outputs = sums[..., :1], np.maximum(sums[..., 1:], 0 if has_logs else -np.inf)
        return (xlogy(outputs, outputs / weight) if has_logs else outputs**2 / weight).sum(-1)

    return purity(left) + purity(total - left) - purity(total)


def left_sides(x, terms, is_category):
    """Sums of `terms` over the left side of every possible split of one column."""
    values, codes = np.unique(x, return_inverse=True)  # NaN comes last
    sums = np.zeros((len(values), terms.shape[1]))
    np.add.at(sums, codes, terms)
    if is_category:
        subsets = [c for size in range(1, len(values)) for c in combinations(range(len(values)), size)]
        return np.array([sums[list(c)].sum(0) for c in subsets]).reshape(-1, terms.shape[1])
    below = np.cumsum(sums, 0)[:-1]
    return np.vstack([below, below[:-1] + sums[-1]]) if np.isnan(values[-1]) else below


def goes_right(tree, node, x):
    value, _, test = tree.nodes[node].item()
    if test & CATEGORY:
        return np.isin(x, subset_levels(tree.subsets, int(value))) ^ bool(test & MISSING_RIGHT)
    return np.where(np.isnan(x), bool(test & MISSING_RIGHT), x > value)


def check(X, y, weights, criterion, categories=(), **options):
    kind = TreeRegressor if criterion in ("squared_error", "poisson") else TreeClassifier
    model = kind(
        criterion=criterion,
        categorical_features=list(categories),
        min_category_size=1,
        max_categories=None,
        **options,
    )
    tree = model.fit(X, y, None if (weights == 1).all() else weights)._members.trees[0]
    X, least = model._members.encode(X), options.get("min_samples_leaf", 1)
    outputs = y.reshape(len(y), -1) if kind is TreeRegressor else 1.0 * (y[:, None] == model.classes_)
    predicted = model._members.predict(0, X)
    lightest = options.get("min_weight_fraction_leaf", 0) * weights.sum()
    stack = [(0, np.flatnonzero(weights), 0)]
    while stack:
        node, rows, depth = stack.pop()
        w, mean = weights[rows], np.average(outputs[rows], 0, weights[rows])
        terms = np.c_[
            np.ones(len(rows)), w, w[:, None] * (outputs[rows] - mean * (criterion == "squared_error"))
        ]
        total = terms.sum(0)
        sides = np.vstack([left_sides(x, terms, j in categories) for j, x in enumerate(X[rows].T)])
        sides = sides[(sides[:, 0] >= least) & (sides[:, 0] <= len(rows) - least)]
        sides = sides[(sides[:, 1] >= lightest) & (sides[:, 1] <= total[1] - lightest)]
        _, child, test = tree.nodes[node].item()
        if child <= 0:
            assert not len(sides) or not np.ptp(outputs[rows], 0).any() or depth == options.get("max_depth")
            assert np.allclose(predicted[rows], mean)
            continue
        x = X[rows, test >> FLAG_BITS]
        right = goes_right(tree, node, x)
        assert min(right.sum(), (~right).sum()) >= least
        assert min(w[right].sum(), w[~right].sum()) >= lightest
        taken = gains(terms[~right].sum(0)[1:], total[1:], criterion)
        assert taken == pytest.approx(gains(sides[:, 1:], total[1:], criterion).max(), rel=1e-8, abs=1e-9)
        if not np.isnan(x).any() and not np.isclose(w[right].sum(), w[~right].sum()):
            assert bool(test & MISSING_RIGHT) == (w[right].sum() > w[~right].sum())
        stack += [(child, rows[~right], depth + 1), (child + 1, rows[right], depth + 1)]


def table(seed, n, width, criterion, outputs, signal=1.0):
    """Columns of every sort: continuous, heavy-tailed, tied, binary, mostly zero, constant, with gaps."""
    r = rng(seed)
    makers = [
        lambda: r.normal(size=n),
        lambda: r.standard_cauchy(n),
        lambda: r.integers(0, 5, n),
        lambda: r.integers(-40, 40, n),
        lambda: r.random(n) < 0.2,
        lambda: r.exponential(size=n) * (r.random(n) < 0.3),
        lambda: np.round(r.normal(size=n), 2),
        lambda: np.full(n, 3.5),
    ]
    X = np.column_stack([makers[k]() for k in r.integers(0, len(makers), width)]).astype(float)
    hidden = signal * np.tanh(X) @ r.normal(size=(width, outputs)) + r.standard_t(3, size=(n, outputs))
    X[(r.random(X.shape) < 0.15 + 0.2 * (hidden[:, :1] > 0)) & (r.random(width) < 0.3)] = np.nan
    weights = [np.ones(n), r.poisson(1, n) * 1.0, r.exponential(size=n)][seed % 3]
    weights[0] = 1
    return X, np.round(hidden, 3).squeeze() if criterion == "squared_error" else hidden.argmax(1), weights


@pytest.mark.parametrize("criterion", CRITERIA)
def test_small_tables(criterion):
    for seed in range(24):
        outputs = 1 + seed % 2 if criterion == "squared_error" else 2 + seed % 4
        X, y, weights = table(seed, 2 + 3 * seed, 1 + seed % 11, criterion, outputs)
        check(X, y, weights, criterion, min_samples_leaf=1 + (seed % 5 == 0) * 2, random_state=seed)


REPEATABLE = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def awkward_tables(draw):
    """Any finite numbers, however huge, tiny or close, with gaps and ties; classes; and counts."""
    n_rows = draw(st.integers(2, 45))
    cells = st.floats(allow_infinity=False) | st.sampled_from([np.nan, -0.0, 0.0, 1.0, np.nextafter(1, 2)])
    X = draw(arrays(float, (n_rows, draw(st.integers(1, 10))), elements=cells, fill=st.nothing()))
    y = draw(arrays(int, n_rows, elements=st.integers(0, 3), fill=st.nothing()))
    counts = draw(arrays(int, n_rows, elements=st.integers(1, 3)))
    return X, y, counts


@REPEATABLE
@given(awkward_tables(), st.sampled_from(CRITERIA))
def test_any_numbers_are_split_exactly(awkward, criterion):
    X, y, counts = awkward
    check(X, y, 1.0 * counts, criterion, random_state=0)


@REPEATABLE
@given(awkward_tables())
def test_only_the_order_of_a_columns_values_shapes_the_tree(awkward):
    X, y, _ = awkward
    ranks = rankdata(X, "dense", axis=0, nan_policy="omit")
    leaves = [TreeClassifier(random_state=0).fit(table, y).apply(table) for table in (X, ranks)]
    assert np.array_equal(*leaves)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("signal", [0, 1])
def test_nodes_that_are_searched_by_bins(criterion, signal):
    for seed, n in enumerate([150, 300, 700, 1500, 4000, 20_000]):
        outputs = 1 + seed % 2 if criterion == "squared_error" else [2, 3, 30][seed % 3]
        X, y, weights = table(seed + 10 * signal, n, 12 - seed, criterion, outputs, signal)
        check(
            X, y, weights, criterion, max_depth=4, min_samples_leaf=[1, 9][seed % 4 == 1], random_state=seed
        )


def test_the_poisson_deviance():
    for seed, n in enumerate([10, 40, 300, 1500, 6000]):
        X, y, weights = table(seed, n, 6, "squared_error", 1 + seed % 2)
        X[:, 0] = rng(seed).integers(0, 7, n)
        check(X, np.exp(np.tanh(y) * 3), weights, "poisson", (0,), max_depth=5)


@pytest.mark.parametrize("criterion", ["gini", "squared_error"])
def test_more_values_than_sixteen_bits_hold(criterion):
    X, y, weights = table(0, 70_000, 3, criterion, 1 if criterion == "squared_error" else 3)
    X = np.c_[rng().integers(0, 4, len(X)) + (y > 0), X, y + rng(1).normal(size=len(X))]
    check(X, y, weights, criterion, (0,), max_depth=3)


def few_values(seed, n, width):
    r = rng(seed)
    X = np.minimum(r.geometric(0.15, (n, width)), r.integers(5, 60, width)).astype(float)
    y = np.digitize(X[:, 0] + X[:, 1] * (X[:, -1] > 9) + r.normal(size=n), [12, 16, 25])
    X[(r.random(X.shape) < 0.1 + 0.3 * (y[:, None] == 1)) & (np.arange(width) % 3 == 1)] = np.nan
    return X, y


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_large_nodes_of_few_values_subtract_histograms(criterion):
    for seed, width in enumerate([2, 9, 13]):
        X, y = few_values(seed, 3000, width)
        check(X, y, np.ones(3000), criterion, max_depth=6, random_state=seed)


@pytest.mark.parametrize("options", [{}, {"max_leaf_nodes": 40}], ids=str)
def test_subtracted_counts_give_the_tree_of_weights(options):
    X, y = few_values(0, 5000, 10)
    bag = BaggingClassifier(TreeClassifier(**options), 4, n_jobs=1, random_state=0).fit(X, y)
    for member, rows in zip(bag.estimators_, bag.estimators_samples_, strict=True):
        alone = clone(member).fit(X, y, np.bincount(rows, minlength=5000))
        assert alone.export_text() == member.export_text()


def test_tiles_that_are_constant_in_a_node_and_not_in_its_sibling():
    X = 1.0 * (rng().random((60, 600)) < np.geomspace(0.3, 0.01, 600))
    check(X, rng(1).integers(0, 3, 60), np.ones(60), "gini")


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_least_weight_in_each_leaf(criterion):
    for seed, n in enumerate([20, 60, 200, 900, 3000]):
        X, y, weights = table(seed, n, 5, criterion, 1 if criterion == "squared_error" else 3)
        X[:, 0] = rng(seed).integers(0, 6, n)
        check(X, y, weights, criterion, (0,), min_weight_fraction_leaf=0.0731)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("levels", [(3, 7), (2, 8), (5, 12)], ids=str)
def test_categories(criterion, levels):
    for seed, n in enumerate([8, 20, 45, 90, 300, 1000]):
        is_simple = seed % 2 or max(levels) > 8  # then any number of levels is exact
        outputs = (criterion != "squared_error") + (1 if is_simple else 3)
        X, y, weights = table(seed, n, 4, criterion, outputs)
        gaps = 0.1 * (seed % 3) * (max(levels) != 8)
        codes = rng(seed).integers(0, levels, (n, 2))
        X[:, :2] = np.where(rng(seed + 1).random(codes.shape) < gaps, np.nan, codes)
        least = 1 + 3 * (seed % 4 == 0 and max(levels) <= 8)
        check(X, y, weights, criterion, (0, 1), max_depth=4, min_samples_leaf=least)


def test_categories_with_many_levels():
    """With one target, the best subset is a run in the order of the means: as if they were the column."""
    for seed, n_levels in enumerate([17, 40, 200, 700]):
        X = rng(seed).integers(0, [n_levels] * 9 + [3], (3000, 10))
        y = rng(seed + 1).normal(size=(n_levels, 10))[X, range(10)].sum(axis=1)
        means = np.column_stack([np.bincount(x, y)[x] / np.bincount(x)[x] for x in X.T])
        options = {"categorical_features": list(range(9)), "min_category_size": 1, "max_categories": None}
        means[:, 9] = X[:, 9]
        by_subsets = TreeRegressor(max_depth=1, **options).fit(X, y)
        assert by_subsets.predict(X) == pytest.approx(TreeRegressor(max_depth=1).fit(means, y).predict(means))


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("n_drawn", [1, 2, 3, 5, 11])
def test_columns_of_a_pool_share_tiles_with_categories(criterion, n_drawn):
    """A bag's column subsets and `max_features` take another way to the same search."""
    Bagging = BaggingRegressor if criterion == "squared_error" else BaggingClassifier
    Tree = TreeRegressor if criterion == "squared_error" else TreeClassifier
    X, y, _ = table(1, 2000, 12, criterion, 1 if criterion == "squared_error" else 2)
    X[:, :4] = rng().integers(0, [2, 6, 20, 90], (2000, 4))
    tree = Tree(criterion=criterion, max_depth=3, min_samples_leaf=30, categorical_features=[0, 1, 2, 3])
    tree.set_params(max_categories=None)
    bag = Bagging(tree, 3, max_features=n_drawn, bootstrap=False, random_state=0).fit(X, y)
    for member, columns in zip(bag.estimators_, bag.estimators_features_, strict=True):
        alone = clone(tree).set_params(categorical_features=list(columns < 4)).fit(X[:, columns], y)
        assert member.predict(X[:, columns]) == pytest.approx(alone.predict(X[:, columns]))
