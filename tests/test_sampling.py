import numpy as np
import pytest
from samples import rng
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score

from bagging import BaggingClassifier, BaggingRegressor
from bagging.sampling import Balanced, Blocks, Poisson, Stratified

Y = np.repeat(["a", "b", "c"], [60, 30, 10])
X = rng().normal(size=(100, 2))


def counts_of(n_members=20, y=Y, fit=None, **arguments):
    model = BaggingClassifier(n_estimators=n_members, oob_score=False, random_state=0, **arguments)
    model.fit(X[: len(y)], y, **(fit or {}))
    return np.array([np.bincount(rows, minlength=len(y)) for rows in model.estimators_samples_])


def by_class(counts):
    return {tuple(row) for row in np.add.reduceat(counts, [0, 60, 90], axis=1).tolist()}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"sampler": Stratified()}, (60, 30, 10)),
        ({"sampler": Stratified(), "max_samples": 2.0}, (120, 60, 20)),
        ({"sampler": Stratified(), "max_samples": 17}, (10, 5, 2)),
        ({"sampler": Stratified(), "max_samples": 3}, (2, 1, 1)),
        ({"sampler": Stratified(), "max_samples": 0.5, "bootstrap": False}, (30, 15, 5)),
        ({"sampler": Balanced()}, (10, 10, 10)),
        ({"sampler": Balanced(), "max_samples": 0.5}, (5, 5, 5)),
        ({"sampler": Balanced(), "bootstrap": False}, (10, 10, 10)),
        ({"sampler": Balanced(), "fit": {"groups": np.arange(100) // 5}}, (10, 10, 10)),
        ({"sampler": Balanced(), "fit": {"sample_weight": np.arange(100) < 94}}, (4, 4, 4)),
    ],
    ids=str,
)
def test_class_counts(arguments, expected):
    counts = counts_of(400, **arguments)  # enough for a repeat even in the smallest draws
    assert by_class(counts) == {expected}
    assert (counts.max() == 1) == (not arguments.get("bootstrap", True))


@pytest.mark.parametrize("sampler", [None, Poisson(), Stratified()], ids=str)
def test_expected_counts_follow_the_weights(sampler):
    weights = np.tile([0, 1, 1, 2, 6], 20)
    counts = counts_of(300, sampler=sampler, fit={"sample_weight": weights})
    assert counts.reshape(-1, 5).mean(axis=0) == pytest.approx([0, 0.5, 0.5, 1, 3], rel=0.06)


def test_weights_without_replacement_match_successive_draws():
    counts = counts_of(1000, Y[:4], {"sample_weight": [0, 1, 1, 2]}, bootstrap=False, max_samples=2)
    assert counts.max() == 1
    assert counts.mean(axis=0) == pytest.approx([0, 7 / 12, 7 / 12, 5 / 6], abs=0.04)


def test_poisson_counts_are_independent_poisson():
    source = rng()
    counts = np.array([Poisson().draw(source, 50, 50, None, None) for _ in range(2000)])
    assert np.bincount(counts.ravel())[:4] / counts.size == pytest.approx(
        stats.poisson.pmf(range(4), 1), abs=0.005
    )
    assert counts.sum(axis=1).var() == pytest.approx(50, rel=0.1)
    assert min(Poisson().draw(source, 1, 1, None, None)[0] for _ in range(50)) == 1


def test_blocks_are_runs_and_give_every_row_the_same_chance():
    counts = counts_of(50, sampler=Blocks(10), max_samples=10)
    assert ((counts != np.roll(counts, 1, axis=1)).sum(axis=1) == 2).all()
    counts = counts_of(400, sampler=Blocks(7))
    assert (counts.sum(axis=1) == 100).all()
    assert counts.mean(axis=0) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("gap", "reach"), [(None, 3), (0, 0), (5, 5), (10**12, 100)])
def test_blocks_keep_their_distance(gap, reach):
    counts = Blocks(7).draw(rng(), 100, 21, None, None)
    distance = np.abs(np.arange(100)[:, None] - np.flatnonzero(counts)).min(axis=1)
    assert np.array_equal(Blocks(7, gap).out_of_bag(counts), distance > reach)


@pytest.mark.parametrize(
    "sampler", [None, Stratified(), Balanced(), Balanced(True), Blocks(4), Poisson()], ids=str
)
def test_random_labels_score_chance(sampler):
    areas = []
    for seed in range(8):
        X, y = rng(seed).normal(size=(300, 2)), rng(seed + 50).random(300) < 0.2
        model = BaggingClassifier(n_estimators=30, sampler=sampler, random_state=seed).fit(X, y)
        known = ~np.isnan(model.oob_decision_function_[:, 1])
        areas.append(roc_auc_score(y[known], model.oob_decision_function_[known, 1]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("correct", "shares"), [(False, [1 / 3] * 3), (True, [0.6, 0.3, 0.1])])
def test_correct_prior_restores_the_class_shares(correct, shares):
    model = BaggingClassifier(
        DummyClassifier(), 30, sampler=Balanced(correct), oob_score=True, random_state=0
    )
    assert model.fit(X, Y).predict_proba(X[:1])[0] == pytest.approx(shares)
    assert model.oob_decision_function_[0] == pytest.approx(shares)


class Returns:
    def __init__(self, counts, mask=None):
        self.counts = counts
        if mask is not None:
            self.out_of_bag = lambda counts: mask

    def draw(self, rng, n_rows, n_draws, y, weights):
        return self.counts


def test_a_users_sampler_sees_the_labels_and_sets_the_judges():
    class NoC:
        def draw(self, rng, n_rows, n_draws, y, weights):
            return (y != "c") * rng.integers(1, 3, n_rows)

        def out_of_bag(self, counts):
            return np.arange(len(counts)) >= 95

    model = BaggingClassifier(n_estimators=3, sampler=NoC()).fit(X, Y)
    assert set(Y[model.estimators_samples_[0]]) == {"a", "b"}
    assert np.array_equal(np.isnan(model.oob_decision_function_[:, 0]), np.arange(100) < 95)


@pytest.mark.parametrize(
    ("arguments", "fit", "cause"),
    [
        ({"sampler": Returns(np.ones(99))}, {}, "shape"),
        ({"sampler": Returns(np.full(100, 0.5))}, {}, "whole"),
        ({"sampler": Returns(np.arange(100) - 1)}, {}, "negative"),
        ({"sampler": Returns(np.zeros(100))}, {}, "add up to 0"),
        ({"sampler": Returns(np.full(100, 2**40))}, {}, "add up to"),
        ({"sampler": Returns(np.ones(100))}, {"sample_weight": np.arange(100)}, "zero"),
        ({"sampler": Returns(np.ones(100), np.ones(100, bool))}, {}, "was drawn"),
        ({"sampler": Returns(np.ones(100)), "bootstrap": False}, {}, "bootstrap=False"),
        ({"sampler": Stratified}, {}, "sampler"),
        ({"sampler": Poisson(), "bootstrap": False}, {}, "bootstrap=False"),
        ({"sampler": Blocks(5), "bootstrap": False}, {}, "bootstrap=False"),
        ({"sampler": Blocks(5)}, {"groups": np.arange(100)}, "groups"),
        ({"sampler": Blocks(5)}, {"sample_weight": np.arange(100)}, "sample_weight"),
        ({"sampler": Blocks(101)}, {}, "only 100 rows"),
        ({"sampler": Stratified()}, {"groups": np.arange(100) % 7}, "one class"),
    ],
)
def test_refusals(arguments, fit, cause):
    with pytest.raises(ValueError, match=cause):
        BaggingClassifier(n_estimators=2, **arguments).fit(X, Y, **fit)


def test_class_samplers_refuse_regression():
    with pytest.raises(ValueError, match="regression"):
        BaggingRegressor(sampler=Balanced()).fit(X, X[:, 0])


@pytest.mark.parametrize(("make", "cause"), [(lambda: Blocks(0), "length"), (lambda: Blocks(3, -1), "gap")])
def test_bad_block_sizes(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_class_that_is_always_drawn_whole_earns_a_warning():
    with pytest.warns(UserWarning, match="Every draw holds all rows of class .* no valid out-of-bag score"):
        BaggingClassifier(n_estimators=30, sampler=Balanced(), bootstrap=False, random_state=0).fit(X, Y)


@pytest.mark.parametrize("weight", [1, 3])
def test_the_corrected_prior_holds_when_the_classes_groups_differ_in_size(weight):
    groups = np.repeat(np.arange(60), [10] * 40 + [2] * 20)
    y = groups >= 40
    weights, model = np.where(y, weight, 1), BaggingClassifier(n_estimators=5, sampler=Balanced(True))
    model.fit(np.zeros((len(y), 1)), y, weights, groups=groups)
    assert model.predict_proba([[0]])[0, 1] == pytest.approx(np.average(y, weights=weights))
