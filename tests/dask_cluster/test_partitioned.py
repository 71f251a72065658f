"""A table in partitions. The oracle is the local fit to the same rows."""

import pickle
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from mishaps import Witness, unsteady_read
from samples import blobs, hills, rng
from sklearn import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import bagging
import bagging.dask
from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection, TreeClassifier, TreeRegressor
from bagging.dask import _budget, _survey
from bagging.dask._partitions import pair_partitions
from bagging.sampling import Stratified


def in_parts(*parts):
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=parts[0][:0], verify_meta=False)


def uneven(table):
    """Partitions of many sizes, one of them empty."""
    return in_parts(
        *(table[a:b] for a, b in pairwise([0, 3, 3, len(table) // 5, len(table) - 40, len(table)]))
    )


def fit(model, table, client):
    return bagging.dask.fit(model, table.drop(columns="y"), table["y"], client=client)


def sorted_classes(n_rows=900):
    X, y = blobs(n_rows)
    table = pd.DataFrame(X).add_prefix("x").assign(y=np.array(["c", "b", "a"])[y])
    return table.sort_values("y", ascending=False, ignore_index=True)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"max_samples": 0.2, "voting": "train_accuracy", "estimator": TreeClassifier(min_samples_leaf=0.02)},
        {"max_samples": 200, "bootstrap": False, "max_features": 3, "voting": "majority"},
        {"max_samples": 100, "estimator": KNeighborsClassifier()},
    ],
)
@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")
def test_sorted_and_uneven_partitions_give_the_local_classifier(client, arguments):
    table = sorted_classes()
    X, model = table.drop(columns="y"), BaggingClassifier(n_estimators=9, oob_score=True, random_state=0)
    local = clone(model.set_params(**arguments)).fit(X, table["y"])
    fit(model, uneven(table), client)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert np.array_equal(
        np.concatenate(model.estimators_samples_), np.concatenate(local.estimators_samples_)
    )
    assert model.predict_proba(X) == pytest.approx(local.predict_proba(X))
    assert model.member_weights_ == pytest.approx(local.member_weights_)
    assert model.oob_score_ == pytest.approx(local.oob_score_)
    assert model._fitted().fingerprint == local._fitted().fingerprint


@pytest.mark.parametrize("member", [TreeRegressor(min_samples_leaf=5), ForwardSelection(2)], ids=repr)
def test_an_array_with_two_targets_gives_the_local_regressor(client, member, monkeypatch):
    monkeypatch.setattr(_budget.Budget, "members_per_round", lambda *_: 4)
    X, y = hills(600)
    y = np.column_stack([y, 1e6 - y**2])
    model = BaggingRegressor(member, 7, max_samples=0.5, random_state=0)
    local = clone(model).fit(X, y)
    bagging.dask.fit(model, da.from_array(X, (170, 4)), da.from_array(y, (250, 1)), client=client)
    assert model.predict(X) == pytest.approx(local.predict(X))
    assert model.oob_score_ == pytest.approx(local.oob_score_)
    assert model._fitted().fingerprint == local._fitted().fingerprint


def test_levels_are_agreed_and_counted_over_all_partitions(client):
    def part(levels, note, day):
        kind = pd.Categorical(levels)
        return pd.DataFrame({"kind": kind, "note": note, "day": pd.Timestamp(day), "y": kind == "spread"})

    parts = [
        part(["z"] * 20 + ["spread"] * 3 + ["rare"], None, "2024-01-01"),
        part(["a"] * 20 + ["spread"] * 3, "text", "2024-01-02"),
    ]
    whole = pd.concat(parts, ignore_index=True)
    model = BaggingClassifier(n_estimators=5, random_state=0)
    local = clone(model).fit(whole.drop(columns="y"), whole["y"])
    columns = fit(model, in_parts(*parts), client)._fitted().members.columns
    assert columns.levels == (("a", "spread", "z"), ("text",), ())
    assert columns == local._fitted().members.columns
    assert model.score(whole, whole["y"]) == 1

    witnesses = fit(BaggingRegressor(Witness(), 2, max_samples=3), in_parts(*parts), client)
    assert all(m.X_["kind"].cat.categories.tolist() == ["a", "rare", "spread", "z"] for m in witnesses)
    assert all(m.counts_.sum() == 3 for m in witnesses)


def test_x_and_y_of_a_parquet_table_stay_paired(client, tmp_path):
    table = pd.DataFrame(rng().random((400, 12))).add_prefix("x").eval("y = x0")
    dd.from_pandas(table, npartitions=8).to_parquet(tmp_path)
    stored = dd.read_parquet(tmp_path)
    stored = stored[stored["x1"] > 0.2]
    model = bagging.dask.fit(BaggingRegressor(Witness(), 2), stored[["x0", "x2"]], stored["y"], client=client)
    assert all(np.array_equal(member.X_["x0"], member.y_) for member in model)


def test_files_are_read_by_the_task_that_uses_them_and_shared_or_held_data_is_not(client, tmp_path):
    table = sorted_classes(300)
    parts = dd.from_pandas(table, npartitions=3)
    parts.to_parquet(tmp_path)
    model = BaggingClassifier(n_estimators=3, random_state=0)
    local = clone(model).fit(table.drop(columns="y"), table["y"])
    stored = dd.read_parquet(tmp_path)
    with client.as_current():
        held = dask.delayed(pd.DataFrame.copy)(client.scatter(table))
        others = [client.persist(parts), dd.from_delayed([held], meta=table[:0], verify_meta=False)]
        for source in (stored, stored.repartition(npartitions=5), *others):
            assert bool(pair_partitions(source[["x0"]], source["y"]).graph) == (source is not stored)
            assert fit(model, source, client).oob_score_ == local.oob_score_


@pytest.fixture(scope="module")
def two_regressors(shared_client):
    X, y = hills(12_000)
    models = [BaggingRegressor(n_estimators=10, max_samples=0.1, random_state=seed) for seed in (0, 1)]
    order = np.argsort(y)
    return [
        bagging.dask.fit(model, da.from_array(X[order], (size, -1)), y[order], client=shared_client)
        for model, size in zip(models, (5000, 3500), strict=True)
    ]


def test_intervals_cover_although_only_a_sample_is_kept(two_regressors):
    Q, truth = hills(4000, 1)
    for model in (*two_regressors, bagging.merge(two_regressors)):
        low, high = model.predict_interval(Q, 0.8).T
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(0.8, abs=0.035)
        assert model.oob_score_ == pytest.approx(model.score(Q, truth), abs=0.01)
        assert len(model._fitted().sample.accumulator.count) == 2048


def test_it_saves_pickles_and_says_what_it_cannot_do(two_regressors, tmp_path):
    model, Q = two_regressors[0], hills(20, 1)[0]
    bagging.save(model, tmp_path / "model.bag")
    for twin in (bagging.load(tmp_path / "model.bag"), pickle.loads(pickle.dumps(model))):
        assert twin.oob_score_ == model.oob_score_
        assert np.array_equal(twin.predict_interval(Q), model.predict_interval(Q))
        with pytest.raises(AttributeError, match="no result for each row"):
            _ = twin.oob_prediction_
        with pytest.raises(ValueError, match="Use predict_interval"):
            twin.predict_std(Q)


def test_the_same_rows_in_memory_go_on_from_it_and_others_do_not(client):
    table = sorted_classes(300)
    X, y = table.drop(columns="y"), table["y"]
    model = fit(BaggingClassifier(n_estimators=4, warm_start=True, random_state=0), uneven(table), client)
    with pytest.raises(ValueError, match=r"the data \(y\)"):
        bagging.merge([model, BaggingClassifier(n_estimators=2, random_state=1).fit(X, y[::-1])])
    with pytest.raises(ValueError, match=r"bagging\.merge"):
        fit(model.set_params(n_estimators=8), uneven(table), client)
    local = clone(model).fit(X, y)
    assert np.array_equal(
        model.fit(X, y).oob_decision_function_, local.oob_decision_function_, equal_nan=True
    )


@pytest.mark.parametrize(
    ("arguments", "extras", "words"),
    [
        ({"sampler": Stratified()}, {}, "A sampler"),
        ({"n_estimators": "auto"}, {}, "Give a number"),
        ({"voting": "oob_accuracy"}, {}, "another voting"),
        ({"estimator": TreeClassifier(prune="learning_set")}, {}, "prune='cv'"),
        ({"estimator": SVC(kernel="precomputed")}, {}, "precomputed kernel"),
        ({}, {"groups": np.arange(10)}, "groups does not work"),
        ({"max_samples": -1}, {}, "max_samples"),
    ],
)
def test_options_it_cannot_honour_are_refused_before_the_cluster_is_asked(arguments, extras, words):
    with pytest.raises(ValueError, match=words):
        bagging.dask.fit(BaggingClassifier(**arguments), da.ones((10, 2)), da.ones(10), **extras)


def test_a_draw_or_a_bag_too_large_for_a_worker_is_refused_with_a_size_that_fits(client, monkeypatch):
    monkeypatch.setattr(_budget, "room", lambda worker: 200_000)
    table, model = uneven(sorted_classes()), BaggingClassifier(n_estimators=3)
    with pytest.raises(ValueError, match=r"A draw of 900 rows .* Lower max_samples to \d+,") as refusal:
        fit(model, table, client)
    with pytest.raises(NotFittedError):
        model.predict([[0] * 6])
    size = int(str(refusal.value).partition("max_samples to ")[2].partition(",")[0])
    assert len(fit(model.set_params(max_samples=size), table, client)) == 3
    with pytest.raises(ValueError, match=r"500 members will take .* oob_score=False"):
        fit(model.set_params(n_estimators=500), table, client)


def test_x_and_y_that_do_not_match_are_refused(client):
    table = sorted_classes(100)
    X, y = dd.from_pandas(table.drop(columns="y"), npartitions=2), dd.from_pandas(table["y"], npartitions=2)
    cases = [
        (X, table["y"], "must be one too"),
        (table.drop(columns="y"), y, "X is in memory"),
        (X, y.repartition(npartitions=3), "2 partitions and y has 3"),
        (X, y[y != "a"], "Partition 1 has 50 rows in X"),
        (X, y.map_partitions(lambda part: part[::-1]), "different indexes"),
        (X[X["x0"] > 99], y[X["x0"] > 99], "no rows"),
        (da.ones((10, 2)), da.ones(11), "inconsistent numbers"),
    ]
    for inputs, target, words in cases:
        with pytest.raises((TypeError, ValueError), match=words):
            bagging.dask.fit(BaggingClassifier(), inputs, target, client=client)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"x": ["a", "b"], "y": [0, 1]}, "'x' is a number in partition 0 and a category in partition 1"),
        ({"x": [1, np.inf], "y": [0, 1]}, "(?s)infinity in column 'x', row 1.*partition 1. Rows are counted"),
        ({"x": [1, 2], "y": [0, np.nan]}, "(?s)y contains NaN.*partition 1"),
    ],
)
def test_a_fault_in_one_partition_is_named(client, second, words):
    table = in_parts(pd.DataFrame({"x": [1, 2], "y": [0, 1]}), pd.DataFrame(second))
    with pytest.raises(ValueError, match=words):
        fit(BaggingClassifier(), table, client)


def test_a_column_of_ids_is_refused_before_it_fills_the_client(client, monkeypatch):
    monkeypatch.setattr(_survey, "_MAX_LEVELS", 50)
    table = sorted_classes(100).assign(id=[f"row {k}" for k in range(100)])
    with pytest.raises(ValueError, match="'id' has over 50 different values"):
        fit(BaggingClassifier(), dd.from_pandas(table, npartitions=4), client)


def test_rows_that_move_between_passes_are_noticed(client, tmp_path):
    table = dd.from_pandas(sorted_classes(100), npartitions=1)
    table = table.map_partitions(unsteady_read, str(tmp_path), meta=sorted_classes(1)[:0])
    with pytest.raises(ValueError, match="other rows when it was read again"):
        fit(BaggingClassifier(n_estimators=2), table, client)


def test_a_category_of_many_levels_stays_one_and_says_so(client):
    table = pd.DataFrame(
        {"shop": np.char.add("s", rng().integers(0, 30, 600).astype(str)), "y": rng(1).random(600)}
    )
    with pytest.warns(UserWarning, match="'shop' has over 8 levels, but target means need"):
        model = fit(
            BaggingRegressor(TreeRegressor(max_categories=8), 5, random_state=0), uneven(table), client
        )
    local = BaggingRegressor(n_estimators=5, random_state=0).fit(table[["shop"]], table["y"])
    assert bagging.out_of_bag(model, table[["shop"]], table["y"]).score() == pytest.approx(local.oob_score_)


def test_a_forest_in_partitions_is_the_local_one(client):
    table = sorted_classes()
    model = bagging.RandomForestClassifier(
        5, max_samples=0.5, class_weight="balanced_subsample", random_state=0
    )
    X, local = table.drop(columns="y"), clone(model).fit(table.drop(columns="y"), table["y"])
    assert fit(model, uneven(table), client).predict_proba(X) == pytest.approx(local.predict_proba(X))
    with pytest.raises(ValueError, match="function as oob_score"):
        fit(model.set_params(oob_score=np.equal), uneven(table), client)


@pytest.mark.parametrize("bootstrap", [True, False])
def test_a_forests_weights_reach_the_workers(client, bootstrap):
    (X, y), weights = blobs(200), rng().random(200)
    model = bagging.ExtraTreesClassifier(
        4, bootstrap=bootstrap, max_depth=3, class_weight="balanced", random_state=0
    )
    local = clone(model).fit(X, y, weights)
    assert np.array_equal(
        bagging.dask.fit(model, X, y, weights, client=client).predict_proba(X), local.predict_proba(X)
    )


def test_text_is_read_as_in_memory_whatever_each_partition_shows(client):
    amounts = [None] * 50 + [f"{v:.2f}" for v in rng().random(150)]
    children = ["0", "1", "2"] * 50 + ["3+", "0"] * 25
    table = pd.DataFrame({"amount": amounts, "children": children, "y": rng(1).random(200)})
    model = fit(
        BaggingRegressor(n_estimators=5, random_state=0), dd.from_pandas(table, npartitions=4), client
    )
    local = BaggingRegressor(n_estimators=5, random_state=0).fit(table.drop(columns="y"), table["y"])
    assert model._fitted().columns.kinds == ("number", "category")
    assert model._fitted().fingerprint == local._fitted().fingerprint


@pytest.mark.parametrize("most_levels", [50, 1000])
def test_text_and_dates_give_what_needs_no_target(client, monkeypatch, most_levels):
    monkeypatch.setattr(_survey, "_MAX_LEVELS", most_levels)
    at = pd.date_range("2024-01-01", periods=400, freq="h", tz="Asia/Tokyo")
    notes = [f"note {row} is {'very ' * (row % 3)}long" for row in range(100, 500)]
    table = pd.DataFrame({"at": at, "note": notes, "y": (at.hour < 12) & (np.arange(100, 500) % 3 > 0)})
    with pytest.warns(UserWarning, match="need a table in memory") as said:
        model = fit(BaggingClassifier(n_estimators=20, random_state=0), dd.from_pandas(table, 4), client)
    assert ["'note'" in str(one.message) for one in said] == [True, False]
    assert model.derived_columns_ == ["length(note)", "hour(at)", "weekday(at)"]
    assert model.oob_score_ > 0.95


@pytest.mark.parametrize("member", [None, KNeighborsClassifier(1)])
def test_copies_in_other_partitions_do_not_judge_each_other(client, member):
    noise = pd.DataFrame(rng().normal(size=(4000, 4))).add_prefix("x").assign(y=rng(1).integers(2, size=4000))
    model = BaggingClassifier(member, 12, max_samples=4000, oob_score=True, random_state=0)
    assert fit(model, in_parts(noise, noise), client).oob_score_ == pytest.approx(0.5, abs=0.05)
    assert bagging.out_of_bag(model, *pd.concat([noise, noise]).pipe(split)).score() < 0.55


def split(table):
    return table.drop(columns="y"), table["y"]


def test_the_summary_weighs_each_partition_by_its_rows(client, monkeypatch):
    monkeypatch.setattr(_survey, "_SUMMARISED", (2000, 2**20))
    table = sorted_classes(6000).sort_values("x0", ignore_index=True)
    table["side"] = np.where(np.arange(6000) < 1500, "left", "right")
    summary = fit(bagging.RandomForestClassifier(2, oob_score=False), uneven(table), client)._fitted().summary
    assert np.allclose(np.searchsorted(table["x0"], summary.quantiles[0]) / 6000, summary.below[0], atol=0.02)
    assert np.allclose(summary.shares[table.shape[1] - 2], [0.25, 0.75, 0], atol=0.02)
