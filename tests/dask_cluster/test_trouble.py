"""Workers that die, members that fail, and schedulers that are not there."""

import os
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from mishaps import DeadlyOnArrival, DeadlySampler, Failing, deadly_read
from samples import hills
from sklearn import clone
from sklearn.linear_model import Ridge

import bagging.dask
from bagging import BaggingRegressor
from bagging.dask import _cluster


def processes(client):
    client.wait_for_workers(2, timeout=120)
    return set(client.run(os.getpid).values())


@pytest.mark.parametrize("container", [np.asarray, da.from_array])
def test_a_members_error_reaches_the_caller_and_the_workers_forget_the_fit(client, container):
    X, y = hills(50)
    model = BaggingRegressor(Failing(), 30)
    with pytest.raises(ZeroDivisionError, match=r"(?s)a member's own error.*Raised by a member") as failure:
        bagging.dask.fit(model, container(X), y, client=client)
    assert failure.traceback[-1].name == "fit"
    assert not model.__sklearn_is_fitted__()
    deadline = time.monotonic() + 60
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_unreachable_scheduler_is_named(dead_address):
    with pytest.raises(ConnectionError, match=f"No Dask scheduler answers at {dead_address}"):
        bagging.dask.fit(BaggingRegressor(), *hills(20), client=dead_address)


@pytest.mark.filterwarnings("ignore:Port 8787 is already in use")
def test_a_cluster_without_workers_and_a_closed_client_are_errors():
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        with (
            Client(cluster, set_as_default=False) as client,
            dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
            pytest.raises(TimeoutError, match=r"no worker .* dask worker tcp://127"),
        ):
            bagging.dask.fit(BaggingRegressor(), *hills(20), client=client)
        with pytest.raises(ConnectionError, match="client is closed"):
            bagging.dask.fit(BaggingRegressor(), *hills(20), client=client)


def test_a_worker_with_another_version_is_named(client, monkeypatch):
    own = os.getpid()
    monkeypatch.setattr(_cluster, "version", lambda _: "2.0" if os.getpid() == own else "1.0")
    with pytest.raises(ImportError, match=r"has bagging 1\.0\. Install bagging 2\.0"):
        bagging.dask.fit(BaggingRegressor(), *hills(20), client=client)


def test_a_worker_killed_while_partitions_are_drawn_from_changes_nothing(client, tmp_path):
    X, y = hills(600)
    table, before = pd.DataFrame(X).add_prefix("x").assign(y=y), processes(client)
    calm = dd.from_pandas(table, npartitions=6)
    deadly = calm.map_partitions(deadly_read, str(tmp_path), [9], meta=table[:0])
    model = BaggingRegressor(n_estimators=20, max_samples=0.5, random_state=0)
    a, b = (
        bagging.dask.fit(clone(model), t.drop(columns="y"), t["y"], client=client) for t in (calm, deadly)
    )
    assert len(before - processes(client)) == 1
    assert np.array_equal(a.predict_interval(table), b.predict_interval(table))
    assert a.oob_score_ == b.oob_score_


@pytest.mark.parametrize("n_killed", [1, 2])
def test_killed_workers_change_nothing_even_if_the_data_dies_with_them(client, tmp_path, n_killed):
    (X, y), before = hills(300), processes(client)
    model = BaggingRegressor(Ridge(), 30, sampler=DeadlySampler(), oob_score=True, random_state=0)
    local = clone(model).fit(X, y)
    model.set_params(sampler=DeadlySampler(str(tmp_path), tuple(before) if n_killed == 2 else ()))
    bagging.dask.fit(model, X, y, client=client)
    assert len(before - processes(client)) == n_killed
    assert np.array_equal(model.predict(X), local.predict(X))
    assert np.array_equal(model.oob_prediction_, local.oob_prediction_)


@pytest.mark.parametrize("turn", [0, 1], ids=["first receiver", "second receiver"])
def test_a_worker_killed_while_the_table_is_sent_changes_nothing(client, tmp_path, turn):
    (X, y), before = hills(300), processes(client)
    model = BaggingRegressor(Ridge(), 30, sampler=DeadlyOnArrival(), random_state=0)
    local = clone(model).fit(X, y)
    model.set_params(sampler=DeadlyOnArrival(str(tmp_path), tuple(before), turn))
    bagging.dask.fit(model, X, y, client=client)
    assert len(before - processes(client)) == 1
    assert np.array_equal(model.predict(X), local.predict(X))
