"""The summary of each column: what it tells, what it does not hold, and where it survives."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import bagging
from bagging._data import Columns, StandIns, summarise


def table(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.lognormal(size=n_rows), "rooms": rng.integers(1, 5, n_rows)})
    X["job"] = rng.choice(["nurse", "clerk", None], n_rows, p=[0.6, 0.3, 0.1])
    X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, n_rows), "D")
    X.loc[rng.random(n_rows) < 0.2, "size"] = np.nan
    return X, X["rooms"] + (X["job"] == "nurse") + rng.normal(size=n_rows)


def summary_of(X, **options):
    return summarise(X, Columns.learn(X)[0], **options)


def forest(**options):
    return bagging.RandomForestRegressor(**{"n_estimators": 5, "random_state": 0} | options)


@pytest.mark.parametrize("n_rows", [3000, 40_000])
def test_quantiles_and_shares_are_those_of_the_table(n_rows):
    X, _ = table(n_rows)
    summary = summary_of(X)
    known = X["size"].dropna().to_numpy()
    assert np.allclose((known[:, None] < summary.quantiles[0]).mean(axis=0), summary.below[0], atol=0.015)
    assert np.allclose(summary.missing, X.isna().mean(), atol=0.015)
    assert summary.columns.levels[2] == ("clerk", "nurse")
    assert np.allclose(summary.shares[2], [1 / 3, 2 / 3, 0], atol=0.02)
    stand_ins = StandIns.of(summary).like(X)
    assert stand_ins["rooms"].mean() == pytest.approx(2.5, abs=0.1)
    assert np.allclose(stand_ins.isna().mean(), X.isna().mean(), atol=0.02)


def test_weights_count_as_repeats():
    X = np.random.default_rng(0).random((4000, 1))
    summary = summary_of(X, weights=np.where(X[:, 0] < 0.9, X[:, 0], 0))
    assert np.allclose((summary.quantiles[0] / 0.9) ** 2, summary.below[0], atol=0.02)
    assert summary.quantiles.max() < 0.9
    assert summary.design_effect[0] > 1.2


@pytest.mark.parametrize(
    ("n_rows", "n_copies"), [(1, 1), (3, 1), (9, 1), (14, 1), (60, 1), (500, 1), (50, 8)]
)
def test_no_value_of_a_row_is_kept(n_rows, n_copies):
    X = pd.DataFrame({"pay": np.random.default_rng(0).lognormal(size=n_rows), "name": "usual"})
    X.loc[0] = 1e9, "Zebedee"
    groups = np.arange(n_rows).repeat(n_copies)
    summary = summarise(X.iloc[groups], None, groups=groups)
    assert not np.isin(summary.quantiles, X["pay"]).any()
    assert not (summary.quantiles > 100).any()
    assert "Zebedee" not in summary.columns.levels[1]


def test_the_share_of_other_levels_is_that_of_new_rows():
    levels = np.char.add("s", np.random.default_rng(0).integers(0, 500, 42_000).astype(str))
    X = pd.DataFrame({"shop": levels})
    summary = summary_of(X[:2000])
    is_other = summary.read(X[2000:])[0] == len(summary.columns.levels[0])
    assert summary.shares[0][-1] == pytest.approx(is_other.mean(), abs=0.05)


def test_groups_lower_the_worth_of_only_the_columns_that_they_share():
    rng = np.random.default_rng(0)
    groups = np.arange(200).repeat(20)
    X = np.column_stack([rng.normal(size=200)[groups], rng.normal(size=4000)])
    shared, own = summary_of(X, groups=groups).design_effect
    assert shared == pytest.approx(20)
    assert own < 2


def test_it_survives_files_pickles_merging_and_warm_starts(tmp_path):
    X, y = table(400)
    model = forest().fit(X, y)
    bagging.save(model, tmp_path / "m.bag")
    others = [
        bagging.load(tmp_path / "m.bag"),
        pickle.loads(pickle.dumps(model)),
        bagging.merge([model, forest(random_state=1).fit(X, y)]),
        forest(warm_start=True).fit(X, y).set_params(n_estimators=7).fit(X, y),
        bagging.BaggingRegressor(bagging.LinearRegressor(), 2).fit(X, y),
    ]
    for other in others:
        summary = other._fitted().summary
        assert np.array_equal(summary.quantiles, summary_of(X).quantiles, equal_nan=True)
        assert np.array_equal(summary.shares[2], summary_of(X).shares[2])
    with zipfile.ZipFile(io.BytesIO((tmp_path / "m.bag").read_bytes())) as file:
        assert 0 < sum(part.file_size for part in file.infolist() if "summary" in part.filename) < 4000


def test_sparse_tables_and_other_libraries_members_have_one():
    X = np.random.default_rng(0).random((200, 3))
    for model in (
        forest().fit(sparse.csr_matrix(X), X[:, 0]),
        bagging.BaggingRegressor(Ridge()).fit(X, X[:, 0]),
    ):
        assert np.array_equal(model._fitted().summary.quantiles, summary_of(X).quantiles)
