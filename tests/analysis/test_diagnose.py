import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

from bagging import ForwardSelection, TreeRegressor, diagnose


def test_the_three_verdicts():
    X, y = hills(400)
    tree, line = (
        diagnose(learner, X, y, random_state=0) for learner in (TreeRegressor(), ForwardSelection(6))
    )
    assert (tree.verdict, line.verdict) == ("helps", "no effect")
    assert tree.instability > 0.4 > 0.05 > line.instability
    wide = rng().normal(size=(100, 46))  # a draw holds barely as many distinct rows as there are inputs
    assert (
        diagnose(LinearRegression(), wide, wide[:, 0] + rng(1).normal(size=100), random_state=0).verdict
        == "hurts"
    )


@pytest.mark.parametrize("weights", [None, np.array([1.0, 2, 3, 4, 5])])
def test_five_rows_are_left_out_one_at_a_time(weights):
    X, y, mass = np.zeros((5, 1)), np.array([0.0, 1, 3, 7, 20]), np.ones(5) if weights is None else weights
    others = (mass @ y - mass * y) / (mass.sum() - mass)
    found = diagnose(DummyRegressor(), X, y, weights, n_estimators=2, random_state=0)
    assert found.single_error == pytest.approx(np.average((y - others) ** 2, weights=mass))


def test_the_standard_error_is_that_of_paired_differences():
    class Memory:
        """Says 0 alone, and 1 as a member, whose draw has repeats."""

        def fit(self, X, y):
            self.says = float(len(np.unique(X)) < len(X))
            return self

        def predict(self, X):
            return np.full(len(X), self.says)

    y = rng().normal(0.9, 1, 200)
    found, gains = diagnose(Memory(), np.arange(200.0)[:, None], y, n_estimators=3), y**2 - (y - 1) ** 2
    assert (found.single_error, found.bagged_error) == pytest.approx((np.mean(y**2), np.mean((y - 1) ** 2)))
    assert found.standard_error == pytest.approx(gains.std(ddof=1) / 200**0.5)
    assert (found.verdict, found.instability) == ("helps", pytest.approx(0))


def test_groups_are_held_out_whole():
    groups = np.arange(200) // 4
    X, y = rng().normal(size=(50, 3))[groups], rng(1).normal(size=50)[groups]
    leaky, whole = (
        diagnose(KNeighborsRegressor(1), X, y, groups=given, n_estimators=3, random_state=0)
        for given in (np.arange(200), groups)
    )
    assert leaky.single_error < 0.2 < 1 < whole.single_error
    assert diagnose(KNeighborsRegressor(1), X, y, n_estimators=3, random_state=0).single_error > 1  # copies


def test_rows_of_no_weight_play_no_part():
    X, y = blobs(200)
    weights = 1.0 * (np.arange(200) < 150)
    clean, spoilt = (
        diagnose(KNeighborsClassifier(), X, labels, weights, n_estimators=3, random_state=0)
        for labels in (y, np.where(weights > 0, y, 0))
    )
    assert clean == spoilt


def test_a_kernel_and_a_class_of_one_row():
    X, y = blobs(100)
    y[0] = 7
    kernel, plain = (
        diagnose(SVC(kernel=name), table, y, n_estimators=3, random_state=0)
        for name, table in [("precomputed", X @ X.T), ("linear", X)]
    )
    assert kernel == plain


def test_rounding_is_no_effect():
    X = rng().normal(size=(100, 3))
    for y in (X @ [1.0, 2, 3], np.full(100, 0.1)):
        found = diagnose(LinearRegression(), X, y, n_estimators=5, random_state=0)
        assert (found.verdict, found.instability) == ("no effect", 0)


def test_refusals():
    X, y = hills(20)
    with pytest.raises(ValueError, match="at least 5 groups"):
        diagnose(None, X, y, groups=np.arange(20) % 3)
    with pytest.raises(ValueError, match="classes or amounts"):
        diagnose(None, X, np.arange(20))
    with pytest.raises(ValueError, match="fit and predict"):
        diagnose(LinearRegression, X, y)


def test_a_single_tree_is_scored_on_all_its_targets():
    X, y = hills(200)
    one, two = (diagnose(TreeRegressor(), X, t, n_estimators=3, random_state=0) for t in (y, np.c_[y, y]))
    assert two.single_error == pytest.approx(one.single_error, rel=0.1)
