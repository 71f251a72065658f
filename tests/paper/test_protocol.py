import numpy as np
import polars as pl
import pytest
from samples import blobs, rng
from sklearn.neighbors import KNeighborsClassifier

from bagging import BaggingRegressor, ForwardSelection, datasets
from bagging._paper import subset, theory, trees
from bagging._paper.data import splitter
from bagging._paper.neighbours import NearestNeighbour
from bagging._paper.study import bootstrapped, means


@pytest.mark.parametrize(
    ("name", "n_learn", "n_test"),
    [("waveform", 300, 1500), ("friedman2", 200, 1000), ("glass", 193, 21), ("dna", 2000, 1186)],
)
def test_sizes_of_the_splits(name, n_learn, n_test):
    assert list(map(len, splitter(name, None)(rng()))) == [n_learn, n_learn, n_test, n_test]


def test_a_random_split_keeps_rows_with_their_labels():
    X, y = datasets.load("glass")
    one, other = (splitter("glass", None)(rng(seed)) for seed in (0, 1))
    rows = zip(map(tuple, [*one.X, *one.X_test]), [*one.y, *one.y_test], strict=True)
    assert sorted(rows) == sorted(zip(X.rows(), y, strict=True))
    assert not np.array_equal(one.X_test, other.X_test)


def test_missing_cells_are_filled():
    assert np.isfinite(splitter("breast_cancer", None)(rng()).X).all()
    split, (X, _) = splitter("soybean", None)(rng()), datasets.load("soybean")
    filled, mode = pl.concat([split.X, split.X_test])["hail"], X["hail"].drop_nulls().mode()[0]
    assert (filled == mode).sum() == (X["hail"] == mode).sum() + X["hail"].null_count()


def test_one_pass_gives_the_bag_of_each_size():
    X, y, _ = datasets.make_subset_regression(random_state=0)
    single, bagged = subset.coefficients(X, y, seed=5)
    for size in (1, 12, 30):
        member = ForwardSelection(size, fit_intercept=False)
        bag = BaggingRegressor(member, 50, oob_score=False, random_state=5).fit(X, y)
        np.testing.assert_allclose(single[size - 1], member.fit(X, y).coef_, atol=1e-9)
        np.testing.assert_allclose(bagged[size - 1], bag.coef_, atol=1e-9)


def test_the_first_members_are_the_smaller_bag():
    X, y = blobs(80)
    small, large = (trees.bag(rng(), n_estimators=n).fit(X, y).predict_members(X) for n in (3, 8))
    assert np.array_equal(small, large[:3])


def test_the_nearest_neighbour_is_that_of_scikit_learn():
    (X, y), (new, _) = blobs(100), blobs(200, seed=1)
    expected = KNeighborsClassifier(1).fit(X, y).predict(new)
    assert np.array_equal(NearestNeighbour().fit(X, y).predict(new), expected)


def test_order_correctness_where_voting_helps_and_where_it_hurts():
    said = np.array([[0, 1]] * 6 + [[1, 0]] * 4)  # Q is (0.6, 0.4) at one input, and reversed at the other
    trials = np.stack([said, np.zeros_like(said)], axis=1)
    helps, hurts = theory.order_correctness(np.array([[0.9, 0.1]] * 2), trials).T
    assert helps == pytest.approx([60, 40, 100, 58, 90, 90, 90])
    assert hurts == pytest.approx([40, 60, 0, 42, 10, 90, 90])


def test_the_jensen_gap_is_the_variance_even_with_few_learning_sets():
    signal = rng().normal(size=20_000)
    trials = signal + 0.5 + np.array([[2], [1]]) * rng(1).normal(size=(3, 2, 20_000))
    assert theory.jensen(signal, trials).mean(axis=1) == pytest.approx([5.25, 1.25, 4, 2.25], abs=0.08)


def test_standard_errors():
    trials = rng().normal(5, [1, 3], size=(400, 2))
    for estimates in (means(trials), bootstrapped(lambda some: some.mean(axis=0), trials)):
        assert [estimate.value for estimate in estimates] == pytest.approx(trials.mean(axis=0))
        assert [estimate.error for estimate in estimates] == pytest.approx([0.05, 0.15], rel=0.2)
