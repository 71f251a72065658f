"""Copies of rows are found and left out together. Rows that coincide by chance are not."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

import bagging
from bagging._core import Target
from bagging._data import find_copies
from bagging._data.copies import count_neighbours
from bagging._data.row_hashes import RowHashes
from bagging.sampling import Blocks, Stratified


def numbers(y):
    return Target.of_numbers(np.asarray(y, float)[:, None])


def with_copies(n_rows, n_copies, seed=0):
    """The original behind each row of a shuffled table."""
    rng = np.random.default_rng(seed)
    return rng.permutation(np.r_[np.arange(n_rows), rng.integers(n_rows, size=n_copies)])


def as_records(X):
    return [dict(enumerate(row)) for row in X.tolist()]


def as_mixed_frame(X):
    return pd.DataFrame(X).add_prefix("x").assign(x0=X[:, 0].astype(str), tags=[[1]] * len(X))


@pytest.mark.parametrize("n_columns", [1, 5, 150])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pl.DataFrame, as_records])
def test_copies_are_found_in_any_container(form, n_columns):
    X = np.random.default_rng(0).normal(size=(200, n_columns)) / 1000
    X = np.c_[X, X] if form is as_records else X
    rows = with_copies(200, 40)
    found = find_copies(form(X[rows]), numbers(X[rows, 0] > 0))
    assert found.tolist() == pd.factorize(rows)[0].tolist()


def test_gaps_zeros_lists_and_ids_do_not_hide_copies():
    X = np.random.default_rng(0).normal(size=(200, 4))
    X[::3, 1] = np.nan
    rows = with_copies(200, 40)
    table = as_mixed_frame(X[rows]).assign(zero=np.resize([0.0, -0.0], 240), id=np.arange(240)[::-1])
    table["key"] = "k" + table["id"].astype(str)
    assert find_copies(table, numbers(X[rows, 0])).tolist() == pd.factorize(rows)[0].tolist()


def test_neighbours_match_brute_force():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(150, 5))
    y = rng.integers(2, size=150)
    rows = np.unique(np.c_[X, y], axis=0, return_index=True)[1]
    hashes = RowHashes(X, y)
    assert hashes.has_repeats()
    expected = ((X[rows, None] != X[rows]).sum(axis=2) <= 1).sum(axis=1) - 1
    assert count_neighbours(*hashes.of_inputs(rows)).tolist() == expected.tolist()


@pytest.mark.parametrize(("n_columns", "n_values"), [(1, 300), (2, 40), (3, 3), (4, 12), (8, 4), (16, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_coincide_by_chance_are_no_copies(n_columns, n_values, seed):
    rng = np.random.default_rng(seed)
    X = rng.choice(n_values, (2000, n_columns), p=rng.dirichlet(np.full(n_values, 5)))
    y = rng.integers(2, size=2000)
    assert len(np.unique(np.c_[X, y], axis=0)) < 2000
    assert find_copies(X, numbers(y)) is None


def test_a_balanced_experiment_and_a_short_list_of_kinds_have_no_copies():
    settings = np.tile(np.indices((4, 4, 4)).reshape(3, -1).T, (3, 1))
    assert find_copies(settings, numbers(settings.sum(axis=1))) is None
    shop = np.random.default_rng(0).integers(30, size=1000)
    assert find_copies(np.c_[shop, 7 * shop], numbers(shop % 2)) is None


def test_a_tripled_table_of_few_values_is_cut_into_threes():
    X = np.random.default_rng(0).integers(6, size=(400, 3))
    found = find_copies(np.tile(X, (3, 1)), numbers(np.tile(X[:, 0] > 2, 3)))
    assert np.bincount(found).tolist() == [3] * 400


class EveryOther:
    def draw(self, rng, n_rows, n_draws, y, weights):
        assert n_rows == 400  # rows, whatever copies there are
        return rng.integers(2, size=n_rows)


@pytest.mark.parametrize(
    "model",
    [
        bagging.RandomForestClassifier(60, class_weight="balanced"),
        bagging.ExtraTreesClassifier(60, bootstrap=True),
        bagging.BaggingClassifier(n_estimators=60, sampler=Stratified(), voting="oob_accuracy"),
        bagging.BaggingClassifier(n_estimators=60, sampler=Blocks(5, gap=0)),
        bagging.BaggingClassifier(n_estimators=60, sampler=EveryOther()),
        bagging.BaggingClassifier(bagging.NeighborsClassifier(1), 30, bootstrap=False, max_samples=200),
        bagging.AutoBaggingClassifier(effort="fast"),
    ],
)
def test_doubled_noise_scores_as_noise(model, tmp_path):
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(200, 4)), (2, 1))
    y = np.tile(rng.integers(2, size=200), 2)
    assert model.set_params(random_state=0).fit(X, y).oob_score_ < 0.6
    bagging.save(model, tmp_path / "m.bag")
    loaded = bagging.load(tmp_path / "m.bag", trusted=[EveryOther])
    assert bagging.out_of_bag(loaded, X, y).score() < 0.6


def test_a_tripled_table_keeps_its_score_and_coverage():
    X, y = make_friedman1(2400, noise=3, random_state=0)
    rows = np.tile(np.arange(400), 3)
    model = bagging.RandomForestRegressor(60, random_state=0).fit(X[rows], y[rows])
    low, high = model.predict_interval(X[400:]).T
    assert model.oob_score_ == pytest.approx(model.score(X[400:], y[400:]), abs=0.06)
    assert np.mean((low <= y[400:]) & (y[400:] <= high)) == pytest.approx(0.9, abs=0.04)
    assert "Copies of earlier rows make up 800 rows" in bagging.report(model, X[rows], y[rows])._repr_html_()
    assert model.fit(X[rows], y[rows], groups=np.arange(1200)).oob_score_ > 0.9


def test_copies_do_not_give_a_level_its_own_target():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=600), "code": rng.integers(200, size=600).astype(str)})
    table["code"] = "c" + table["code"]
    rows = np.tile(np.arange(600), 3)
    y = table["x"].to_numpy() + rng.normal(size=600)
    model = bagging.LinearRegressor().fit(table.iloc[rows], y[rows])
    assert np.std(model.predict(table) - table["x"]) < 0.2


def test_max_samples_still_counts_rows_and_a_warm_start_goes_on():
    X, y = make_friedman1(100, random_state=0)
    X, y = np.tile(X, (2, 1)), np.tile(y, 2)
    options = {"max_samples": 50, "random_state": 0, "oob_score": True, "warm_start": True}
    model = bagging.BaggingRegressor(DecisionTreeRegressor(), 10, **options).fit(X, y)
    model.set_params(n_estimators=20).fit(X, y)
    assert {len(rows) for rows in model.estimators_samples_} == {50}
    direct = bagging.BaggingRegressor(DecisionTreeRegressor(), 20, **options).fit(X, y)
    assert model.oob_score_ == direct.oob_score_


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_one_repeat_in_an_array_is_seen_wherever_it_stands(order, dtype):
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(67), 1000 * rng.normal(size=(67, 9))]
    X[20:29, 1:] = np.where(np.eye(9), X[30, 1:], X[20:29, 1:])  # so that only column 0 numbers the rows
    y = np.zeros(67)
    assert not RowHashes(np.array(X, dtype, order=order), y).has_repeats()
    for row in range(1, 67):
        table = np.array(X, dtype, order=order)
        table[row, 1:] = table[0, 1:]
        assert RowHashes(table, y).has_repeats()


def test_an_id_with_a_space_hides_no_copies():
    rows = with_copies(300, 100)
    values = np.random.default_rng(0).normal(size=(300, 2))[rows]
    X = pd.DataFrame({"x": values[:, 0], "id": [f"order {k}" for k in range(400)]})
    np.testing.assert_array_equal(find_copies(X, numbers(values[:, 1])), pd.factorize(rows)[0])


def test_copies_of_short_sentences_are_found():
    rng = np.random.default_rng(0)
    rows = with_copies(300, 100)
    words = rng.choice(list("abcdefghijklmnop"), (300, 6))[rows]
    X = pd.DataFrame({"review": list(map(" ".join, words))})
    np.testing.assert_array_equal(find_copies(X, numbers(rng.random(300)[rows])), pd.factorize(rows)[0])
