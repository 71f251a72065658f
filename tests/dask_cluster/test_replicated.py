"""A table in memory."""

import os
import pickle

import dask.array as da
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mishaps import Tracer, Witness
from samples import blobs, hills, rng
from scipy import sparse
from sklearn import clone, config_context
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import bagging
import bagging.dask
from bagging import BaggingClassifier, BaggingRegressor, ForwardSelection, TreeClassifier
from bagging._core import Regression
from bagging._data.prepared import PreparedData
from bagging._ensemble.fit.local import Fit
from bagging._learners.tree.learner import TreeLearner
from bagging.dask._replicated import Replica
from bagging.sampling import Balanced


def frame(X):
    return pd.DataFrame(X).add_prefix("x").assign(kind=np.where(X[:, 0] > 0, "high", "low"))


@pytest.mark.parametrize(
    ("arguments", "container"),
    [
        ({}, np.asfortranarray),
        ({"voting": "oob_accuracy", "max_features": 3}, frame),
        ({"voting": "train_accuracy", "sampler": Balanced(correct_prior=True)}, pl.DataFrame),
        ({"estimator": TreeClassifier(prune="cv"), "bootstrap": False, "max_samples": 0.5}, np.asarray),
        ({"estimator": LogisticRegression()}, sparse.csr_array),
        ({"estimator": KNeighborsClassifier(), "voting": "majority"}, np.asarray),
        ({"estimator": KNeighborsClassifier(), "voting": "oob_accuracy"}, np.asarray),
        ({"estimator": KNeighborsClassifier(), "voting": "train_accuracy"}, np.asarray),
        ({"estimator": TreeClassifier(max_depth=2), "n_estimators": "auto"}, np.asarray),
    ],
)
def test_a_classifier_has_the_bits_of_the_local_one(client, arguments, container):
    (X, y), Q = blobs(400), container(blobs(50, 1)[0])
    model = BaggingClassifier(n_estimators=25, oob_score=True, random_state=1).set_params(**arguments)
    local = clone(model).fit(container(X), y)
    assert bagging.dask.fit(model, container(X), y, client=client) is model
    assert np.array_equal(model.predict_proba(Q), local.predict_proba(Q))
    assert np.array_equal(model.oob_decision_function_, local.oob_decision_function_)
    assert np.array_equal(model.member_weights_, local.member_weights_)


@pytest.mark.parametrize("member", [None, ForwardSelection(), Ridge()], ids=repr)
def test_a_regressor_with_weights_and_groups_is_the_local_one_after_saving(client, member, tmp_path):
    (X, y), (Q, _) = hills(500), hills(50, 1)
    extras = {"sample_weight": rng().random(500), "groups": np.arange(500) // 4}
    model = BaggingRegressor(member, 30, oob_score=True, random_state=2)
    local = clone(model).fit(X, y, **extras)
    bagging.save(
        bagging.dask.fit(model, X, y, client=client, **extras), tmp_path / "model.bag", with_rows=True
    )
    for twin in (model, bagging.load(tmp_path / "model.bag"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(twin.predict_interval(Q), local.predict_interval(Q))
        assert np.array_equal(twin.oob_prediction_, local.oob_prediction_)


def test_a_warm_start_goes_on_at_an_address(client):
    X, y = hills(300)
    model = BaggingRegressor(n_estimators=5, warm_start=True, random_state=0).fit(X, y)
    bagging.dask.fit(model.set_params(n_estimators=12, verbose=1), X, y, client=client.scheduler.address)
    local = BaggingRegressor(n_estimators=12, random_state=0).fit(X, y)
    assert np.array_equal(model.oob_prediction_, local.oob_prediction_, equal_nan=True)


def test_the_data_reaches_each_worker_once(client, tmp_path):
    tracer = Tracer(str(tmp_path))
    with client.as_current():
        model = bagging.dask.fit(BaggingRegressor(Witness(), 40), *hills(100), note=tracer)
    workers = set(client.run(os.getpid).values())
    assert {member.process_ for member in model} == workers
    assert [tracer.arrivals()[worker] for worker in workers] == [1, 1]


def test_a_worker_prepares_the_data_once(monkeypatch):
    local = Fit(BaggingRegressor()._settings(), PreparedData.read(*hills(50), task_type=Regression))
    replica = Replica(local.estimator, local.learner.prepared, local.plan, True, 1)
    job = replica.job()
    monkeypatch.delattr(TreeLearner, "__init__")
    assert replica.job() is job
    assert len(pickle.dumps(replica)) < len(pickle.dumps(job))


def test_workers_follow_metadata_routing(client):
    with config_context(enable_metadata_routing=True):
        member = make_pipeline(Witness().set_fit_request(sample_weight=True, note=True))
        model = bagging.dask.fit(BaggingRegressor(member, 2), *hills(50), client=client, note="routed")
    assert [member[0].note_ for member in model] == ["routed"] * 2


def test_other_learners_run_on_the_dask_back_end_of_joblib(client):
    X, y = hills(200)
    model = BaggingRegressor(Witness(), 8, random_state=0)
    local = clone(model).fit(X, y)
    with joblib.parallel_config(backend="dask", client=client):
        model.fit(X, y)
    assert {member.process_ for member in model} <= set(client.run(os.getpid).values())
    assert np.array_equal(model.predict(X), local.predict(X))


def test_what_is_no_bag_or_no_client_is_refused(client):
    X, y = hills(30)
    with pytest.raises(TypeError, match="pass it as their estimator"):
        bagging.dask.fit(Ridge(), X, y, client=client)
    with pytest.raises(TypeError, match="Client or an address"):
        bagging.dask.fit(BaggingRegressor(), X, y, client=client.cluster)
    with pytest.raises(ValueError, match="no Dask client"):
        bagging.dask.fit(BaggingRegressor(), X, y)


def test_a_survival_forest_is_the_local_one(client):
    X, numbers = hills(300)
    y = np.rec.fromarrays([X[:, 1] > X[:, 2], np.exp(numbers)])
    weights = 1 + np.arange(300) % 3
    local = bagging.SurvivalForest(12, random_state=0).fit(frame(X), y, weights)
    model = bagging.dask.fit(clone(local), frame(X), y, weights, client=client)
    times = np.quantile(y["f1"], [0.2, 0.7])
    assert np.array_equal(model.predict_survival(frame(X), times), local.predict_survival(frame(X), times))
    assert model.oob_score_ == local.oob_score_
    with pytest.raises(ValueError, match="Survival does not work on a table in partitions"):
        bagging.dask.fit(clone(local), da.from_array(X), da.from_array(X[:, :2]), client=client)
