from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from samples import blobs, hills, rng
from scipy import sparse
from sklearn import clone
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor
from bagging._core.resampling import assign_folds
from bagging._learners.tree.engine.layout import CATEGORY
from bagging._learners.tree.engine.prune import weakest_links


def random_shape(r, n_splits):
    children, leaves = [0], [0]
    for _ in range(n_splits):
        children[leaves.pop(r.integers(len(leaves)))] = len(children)
        leaves += [len(children), len(children) + 1]
        children += [0, 0]
    return np.array(children, np.int32)


def all_subtrees(children, node=0):
    """Every subtree, as the set of its splits."""
    if (left := children[node]) <= 0:
        return [frozenset()]
    sides = all_subtrees(children, left), all_subtrees(children, left + 1)
    return [frozenset(), *(a | b | {node} for a in sides[0] for b in sides[1])]


@pytest.mark.parametrize("seed", range(12))
def test_the_sequence_is_the_best_of_all_subtrees(seed):
    children = random_shape(rng(seed), 12)
    gains = rng(seed).integers(0, 4 + 10 * (seed % 3), len(children)) * (children > 0)
    prices = weakest_links(children, gains.astype(float))
    options = [(subtree, int(gains[list(subtree)].sum())) for subtree in all_subtrees(children)]
    for price in {*prices, *np.maximum(prices - 0.001, 0)}:
        alpha = Fraction(price).limit_denominator(10**5)
        best = min(options, key=lambda option: (alpha * len(option[0]) - option[1], len(option[0])))[0]
        assert set(np.flatnonzero(prices > price)) == best


def test_a_long_chain_whose_links_break_one_by_one():
    n = 200_000  # a quadratic method would not finish
    children, gains = np.zeros(2 * n + 1, np.int32), np.zeros(2 * n + 1)
    children[:-1:2], gains[:-1:2] = np.arange(1, 2 * n, 2), np.arange(n, 0, -1)
    assert np.array_equal(weakest_links(children, gains), gains)


class Slow:
    """The textbook's weakest-link pruning of a fitted tree, with every cost summed from the rows."""

    def __init__(self, model, X, y, weights):
        self.model = clone(model).set_params(prune=None).fit(X, y, weights)
        self.children = self.model._members.trees[0].nodes["child"]
        self.X, self.y, self.inside = X, y, self.model.apply(X) == np.arange(len(self.children))[:, None]
        for node in np.flatnonzero(self.children > 0)[::-1]:
            self.inside[node] = self.inside[self.children[node]] | self.inside[self.children[node] + 1]
        self.says = np.array([self.say(rows * weights) for rows in self.inside])
        costs = [self.loss(say) @ (rows * weights) for say, rows in zip(self.says, self.inside, strict=True)]
        costs, splits, alpha = np.array(costs) / weights.sum(), set(np.flatnonzero(self.children > 0)), 0.0
        self.steps = {}
        while splits:
            below = {node: self.leaves(splits, node) for node in splits}
            links = {t: (costs[t] - costs[below[t]].sum()) / (len(below[t]) - 1) for t in splits}
            weakest = min(links, key=links.get)
            if links[weakest] > alpha * (1 + 1e-9) + 1e-14:
                self.steps[alpha], alpha = self.leaves(splits), links[weakest]
            splits = {t for t in splits if (self.inside[t] > self.inside[weakest]).any()}
        self.steps[alpha] = [0]

    def say(self, weights):
        if is_classifier(self.model):
            return np.bincount(self.y, weights).argmax()
        return np.average(self.y, axis=0, weights=weights)

    def loss(self, said):
        errors = said != self.y if is_classifier(self.model) else (said - self.y) ** 2
        return errors.reshape(len(self.y), -1).sum(axis=1)

    def leaves(self, splits, node=0):
        left = self.children[node]
        return self.leaves(splits, left) + self.leaves(splits, left + 1) if node in splits else [node]

    def predict(self, alpha):
        leaves = self.steps[max(step for step in self.steps if step <= alpha)]
        return self.says[leaves][self.inside[leaves].argmax(axis=0)]

    def errors(self, weights, alphas=None):
        return np.array([self.loss(self.predict(a)) @ weights for a in (alphas or self.steps)])

    def check(self, pruned, errors):
        alpha = list(self.steps)[np.flatnonzero(errors <= errors.min() * (1 + 1e-12))[-1]]
        assert pruned.get_n_leaves() == len(self.steps[alpha])
        np.testing.assert_allclose(pruned.predict(self.X), self.predict(alpha))


def mixed_frame(n, seed):
    X, y = blobs(n, seed)
    X[rng(seed).random(X.shape) < 0.1] = np.nan
    kind = [f"k{k}" for k in 2 * y + rng(seed + 1).integers(0, 5, n)]
    return pl.DataFrame({"a": X[:, 0], "kind": kind, "b": X[:, 1], "side": X[:, 2] > 0}), y


def case(name, seed, n=70):
    if name in ("classes", "frame"):
        return TreeClassifier(random_state=seed), *(blobs if name == "classes" else mixed_frame)(n, seed)
    X, y = hills(n, seed)
    if name == "sparse":
        X = sparse.csr_array(X * (X > 0.4))
    return TreeRegressor(random_state=seed), X, np.column_stack([y, y**2 / 9]) if name == "targets" else y


CASES = pytest.mark.parametrize("name", ["classes", "frame", "numbers", "targets", "sparse"])


def weights_and_folds(seed, n=70):
    weights, folds = rng(seed).integers(0, 4, n).astype(float), np.full(n, -1)
    folds[weights > 0] = assign_folds(rng(seed), np.count_nonzero(weights), 10)
    return weights, folds


@CASES
@pytest.mark.parametrize("seed", range(2))
def test_cross_validation(name, seed):
    (model, X, y), (weights, folds) = case(name, seed), weights_and_folds(seed)
    whole = Slow(model, X, y, weights)
    alphas = np.array(list(whole.steps))
    middles = [*np.sqrt(alphas[:-1] * alphas[1:]), np.inf]
    errors = sum(
        Slow(model, X, y, weights * (folds != k)).errors(weights * (folds == k), middles) for k in range(10)
    )
    whole.check(model.set_params(prune="cv").fit(X, y, weights), errors)


@CASES
@pytest.mark.parametrize("seed", range(3))
def test_holdout(name, seed):
    (model, X, y), (weights, folds) = case(name, seed), weights_and_folds(seed)
    slow = Slow(model, X, y, weights * (folds != 0))
    slow.check(model.set_params(prune="holdout").fit(X, y, weights), slow.errors(weights * (folds == 0)))


@CASES
def test_the_learning_set_chooses_each_members_subtree(name):
    (model, X, y), (chances, _) = case(name, 0), weights_and_folds(0)
    kind = BaggingClassifier if is_classifier(model) else BaggingRegressor
    bag = kind(model.set_params(prune="learning_set"), 4, random_state=0).fit(X, y, chances)
    for member, rows in zip(bag, bag.estimators_samples_, strict=True):
        slow = Slow(member, X, y, np.bincount(rows, minlength=70))
        slow.check(member, slow.errors(chances))


def test_the_learning_set_sees_the_out_of_bag_rows():
    X, y = blobs(60)
    bag = BaggingClassifier(TreeClassifier(prune="learning_set"), 30, random_state=0)
    assert not hasattr(bag.fit(X, y), "oob_score_")
    with pytest.warns(UserWarning, match="optimistic"):
        bag.set_params(oob_score=True).fit(X, y)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error", "two targets"])
def test_ccp_alpha_is_that_of_scikit_learn(criterion):
    if criterion in ("gini", "entropy"):
        X, y = blobs(150, columns=1)
        ours, theirs = TreeClassifier(criterion=criterion), DecisionTreeClassifier(criterion=criterion)
    else:
        X, y = hills(60)
        X, y = X[:, :1], 1000 * (y if criterion == "squared_error" else X[:, :2] ** 2)
        ours, theirs = TreeRegressor(), DecisionTreeRegressor()
    X, weights = X.astype(np.float32), rng().integers(1, 2**20, len(y)) / 2**20  # their sums are exact
    alphas = theirs.cost_complexity_pruning_path(X, y, weights).ccp_alphas
    for alpha in [*np.convolve(alphas, [0.5, 0.5], "valid")[::3], 2 * alphas[-1]]:
        for model in (ours, theirs):
            model.set_params(ccp_alpha=alpha).fit(X, y, weights)
        assert ours.get_n_leaves() == theirs.get_n_leaves()
        method = "predict_proba" if is_classifier(ours) else "predict"
        np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-9)


@pytest.mark.parametrize("prune", ["cv", "holdout", "learning_set"])
def test_class_weight_counts_as_row_weights_do(prune):
    X, y = blobs(200)
    by_class = TreeClassifier(prune=prune, class_weight={0: 8, 1: 1, 2: 2}, max_depth=5, random_state=0)
    by_row = clone(by_class).set_params(class_weight=None).fit(X, y, np.array([8, 1, 2])[y])
    assert by_class.fit(X, y).export_text() == by_row.export_text()


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_the_scale_and_offset_of_y_change_nothing(scale, offset):
    X, y = hills(200)
    model = TreeRegressor(prune="cv", random_state=0)
    assert np.array_equal(model.fit(X, y).apply(X), model.fit(X, y * scale + offset).apply(X))


def test_a_pruned_tree_holds_nothing_unused():
    X, y = mixed_frame(600, 0)
    model = TreeClassifier(ccp_alpha=0.004, random_state=0).fit(X, y)
    nodes, table, subsets = model._members.trees[0].arrays
    children, leaves = nodes["child"], model.apply(X)
    splits = np.flatnonzero(children > 0)
    assert (children[splits] > splits).all()
    assert sorted([*children[splits], *children[splits] + 1]) == list(range(1, len(nodes)))
    assert sorted(-1 - children[children < 0]) == list(range(len(table)))
    assert len(subsets) == 2 * np.count_nonzero(nodes["test"] & CATEGORY) > 2
    shares = [np.bincount(y[leaves == leaf], minlength=3) / np.sum(leaves == leaf) for leaf in leaves]
    np.testing.assert_allclose(model.predict_proba(X), shares)


@pytest.mark.parametrize("prune", ["cv", "holdout", "learning_set"])
def test_members_do_not_depend_on_threads_and_keep_to_their_columns(prune):
    X, y = hills(150)
    tree = TreeRegressor(prune=prune, ccp_alpha=0.01)
    one, two = (BaggingRegressor(tree, 6, max_features=3, n_jobs=n, random_state=0).fit(X, y) for n in (1, 2))
    assert np.array_equal(one.predict(X), two.predict(X))
    assert np.array_equal(one[2].predict(X[:, one.estimators_features_[2]]), one.predict_members(X)[2])


@pytest.mark.parametrize("prune", ["cv", "holdout", "learning_set"])
@pytest.mark.parametrize("n", [1, 2, 5])
def test_fewer_rows_than_folds(prune, n):
    X, y = hills(n)
    said = TreeRegressor(prune=prune, random_state=0).fit(X, y).predict(X)
    assert y.min() <= said.min() <= said.max() <= y.max()


@pytest.mark.parametrize(
    "wrong", [{"prune": True}, {"prune": "CV"}, {"ccp_alpha": -1}, {"ccp_alpha": np.nan}]
)
def test_bad_arguments_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        TreeRegressor(**wrong).fit(*hills(10))
