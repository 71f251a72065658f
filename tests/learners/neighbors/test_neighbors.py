import numpy as np
import pytest
from samples import blobs, hills, rng
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import bagging
from bagging import BaggingClassifier, BaggingRegressor, NeighborsClassifier, NeighborsRegressor
from bagging._learners.neighbors.search import Index

pytestmark = pytest.mark.filterwarnings("error")

DRAWS = [
    {},
    {"max_samples": 0.02},
    {"max_samples": 0.5, "bootstrap": False},
    {"max_features": 0.5},
    {"bootstrap_features": True},
]


def each_member(bag, peer, X, y, method, queries):
    draws = zip(bag.estimators_samples_, bag.estimators_features_, strict=True)
    return np.array([getattr(peer.fit(X[rows][:, j], y[rows]), method)(queries[:, j]) for rows, j in draws])


@pytest.mark.parametrize("draws", DRAWS, ids=str)
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("n_columns", [3, 12])
def test_members_are_k_nn_on_their_draws(draws, weights, n_columns):
    X, y = hills(700, columns=n_columns)
    queries, X, y = X[500:], X[:600], np.c_[y, X[:, 0]][:600]
    bag = BaggingRegressor(NeighborsRegressor(weights=weights, scale=False), 9, random_state=0, **draws)
    peer = KNeighborsRegressor(weights=weights, algorithm="ball_tree")
    expected = each_member(bag.fit(X, y), peer, X, y, "predict", queries)
    np.testing.assert_allclose(bag.predict_members(queries), expected)
    np.testing.assert_allclose(bag.predict(queries), expected.mean(axis=0))
    np.testing.assert_allclose(
        bag.estimators_[3].predict(queries[:, bag.estimators_features_[3]]), expected[3]
    )


@pytest.mark.parametrize("k", [1, 4, 300])
def test_classes(k):
    (X, y), (queries, _) = blobs(400), blobs(100, 1)
    bag = BaggingClassifier(NeighborsClassifier(k, scale=False), 7, random_state=0).fit(X, y)
    expected = each_member(bag, KNeighborsClassifier(k), X, y, "predict_proba", queries)
    np.testing.assert_allclose(bag.predict_members(queries), expected)
    votes = bag.set_params(voting="majority").fit(X, y).predict_proba(queries)
    np.testing.assert_allclose(votes, np.eye(3)[expected.argmax(axis=2)].mean(axis=0))


@pytest.mark.parametrize("size", [5, 400])
def test_out_of_bag_rows_look_past_their_own_group(size):
    """A large group is deeper than the members search together."""
    groups = np.arange(2000) // size
    X, y = (
        rng().normal(size=(400, 9))[groups] + 1e-3 * rng(1).normal(size=(2000, 9)),
        rng(2).normal(size=2000),
    )
    bag = BaggingRegressor(NeighborsRegressor(1, scale=False), 20, random_state=0).fit(X, y, groups=groups)
    each = each_member(bag, KNeighborsRegressor(1, algorithm="ball_tree"), X, y, "predict", X)
    left_out = np.array([~np.isin(groups, groups[rows]) for rows in bag.estimators_samples_])
    scored = left_out.any(axis=0)
    expected = np.average(each[:, scored], axis=0, weights=left_out[:, scored])
    np.testing.assert_allclose(bag.oob_prediction_[scored], expected)


TABLES = {
    "ties": lambda draw, shape: draw.integers(0, 2, shape) * 1.0,
    "far from zero": lambda draw, shape: 1e9 + draw.random(shape),
    "tight clusters": lambda draw, shape: draw.integers(0, 3, (shape[0], 1)) + 1e-7 * draw.random(shape),
    "wild tails": lambda draw, shape: draw.standard_cauchy(shape) ** 9,
    "tiny": lambda draw, shape: 1e-150 * draw.random(shape),
    "constant": lambda draw, shape: np.ones(shape),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("n_columns", [2, 10])
def test_whatever_a_search_finds_begins_the_whole_list(table, n_columns):
    X, queries = TABLES[table](rng(), (500, n_columns)), TABLES[table](rng(1), (60, n_columns))
    index = Index(X, np.arange(500))
    whole = index.nearest(queries, 500, precise=False)
    squares = ((queries[:, None] - X) ** 2).sum(axis=2)
    np.testing.assert_allclose(whole.squares, np.sort(squares), rtol=1e-12)
    np.testing.assert_allclose(whole.squares, np.take_along_axis(squares, whole.rows, 1), rtol=1e-12)
    assert (np.sort(whole.rows) == np.arange(500)).all()
    for depth, precise in (1, False), (12, False), (12, True), (300, True):
        rows, squares = index.nearest(queries, depth, precise=precise)
        assert (rows == whole.rows[:, :depth])[squares < np.inf].all()
    assert (squares < np.inf).any()


def test_ties_do_not_favour_the_first_rows():
    X, y = np.zeros((1000, 2)), np.repeat([0, 1], 500)
    assert NeighborsClassifier(50).fit(X, y).predict_proba(X[:1])[0, 1] == pytest.approx(0.5, abs=0.15)


def test_a_member_alone_breaks_ties_as_in_its_bag():
    X, y = rng().integers(0, 3, (300, 4)), rng(1).normal(size=300)
    bag = BaggingRegressor(NeighborsRegressor(), 5, random_state=0).fit(X, y)
    np.testing.assert_array_equal(bag.predict_members(X), [own.predict(X) for own in bag.estimators_])


def test_fewer_rows_than_neighbours():
    assert NeighborsRegressor(9).fit([[0], [1], [5]], [1, 2, 6]).predict([[0]]) == [3]


def test_weights_are_copies_whatever_their_unit():
    X, y = [[0], [1], [2], [3]], [10, 20, 30, 40]
    assert NeighborsRegressor(3).fit(X, y, [2, 0, 4, 1]).predict([[0]]) == pytest.approx(50 / 3)
    for unit in 1e-3, 1, 1e3:
        model = NeighborsRegressor(2).fit(X, y, unit * np.array([0.5, 1, 1, 1.5]))
        assert model.predict([[0]]) == pytest.approx((5 + 20 + 15) / 2)


def test_a_file_holds_the_rows_once_and_none_without_weight(tmp_path):
    X, y = hills(2000, columns=30)
    bag = BaggingRegressor(NeighborsRegressor(), 50, oob_score=False, random_state=0)
    bagging.save(bag.fit(X, y, np.arange(2000) % 2), tmp_path / "m.bag")
    assert (tmp_path / "m.bag").stat().st_size < 0.7 * X.nbytes


@pytest.mark.parametrize("wrong", [{"n_neighbors": 0}, {"weights": "near"}, {"scale": None}], ids=str)
def test_wrong_arguments_are_named(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} must be"):
        BaggingRegressor(NeighborsRegressor(**wrong)).fit(*hills(30))
