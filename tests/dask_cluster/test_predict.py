import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from mishaps import Tracer, Witness, deadly_read
from samples import blobs, hills
from sklearn.exceptions import NotFittedError

import bagging.dask
from bagging import BaggingClassifier, BaggingRegressor


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame(blobs(200)[0], index=np.arange(200) * 3).add_prefix("x")


@pytest.fixture(scope="module")
def classifier(table):
    return BaggingClassifier(n_estimators=20, random_state=0).fit(table, np.array(list("abc"))[blobs(200)[1]])


@pytest.mark.parametrize("method", ["predict", "predict_proba", "predict_set"])
def test_a_frame_keeps_its_index_and_may_have_empty_partitions(table, classifier, method):
    parts = dd.from_pandas(table.iloc[:, ::-1].assign(extra=1), npartitions=4)
    lazy = bagging.dask.predict(classifier, parts.query("index >= 300"), method=method)
    result = lazy.compute(scheduler="sync")
    assert np.array_equal(result, getattr(classifier, method)(table[100:]))
    assert result.index.equals(table.index[100:])
    assert (lazy.name == "prediction") if method == "predict" else (list(result) == list(lazy) == list("abc"))


@pytest.mark.parametrize("n_targets", [1, 2])
def test_arrays_and_intervals(n_targets):
    X, y = hills(200)
    model = BaggingRegressor(n_estimators=20).fit(X, np.column_stack([y, -y])[:, :n_targets])
    parts = da.from_array(X, ((0, 120, 80), 4))
    for method, arguments in [("predict", {}), ("predict_interval", {"level": 0.5})]:
        lazy, wanted = bagging.dask.predict(model, parts, method=method, **arguments), getattr(model, method)
        assert lazy.shape == wanted(X, **arguments).shape
        assert np.array_equal(lazy.compute(scheduler="sync"), wanted(X, **arguments))
    if n_targets == 1:
        frame = dd.from_pandas(pd.DataFrame(X), npartitions=2)
        bounds = bagging.dask.predict(model, frame, method="predict_interval").compute(scheduler="sync")
        assert np.array_equal(bounds[["lower", "upper"]], model.predict_interval(X))


def test_no_partition_is_read_before_the_result_is_asked_for(table, classifier, tmp_path):
    parts = dd.from_pandas(table, npartitions=3).map_partitions(
        deadly_read, str(tmp_path), [], meta=table[:0]
    )
    lazy = bagging.dask.predict(classifier, parts)
    assert not list(tmp_path.iterdir())
    assert len(lazy.compute(scheduler="sync")) == 200


def test_the_model_reaches_a_worker_at_most_once(client, table, tmp_path):
    tracer = Tracer(str(tmp_path))
    model = BaggingRegressor(Witness(), 1).fit(table, table["x0"], note=tracer)
    with client.as_current():
        lazy = bagging.dask.predict(model, dd.from_pandas(table, npartitions=20))
        assert np.array_equal(client.compute(lazy).result(), model.predict(table))
    assert max(tracer.arrivals()[worker] for worker in client.run(os.getpid).values()) == 1


def test_mistakes_are_refused_at_once(table, classifier):
    parts = dd.from_pandas(table, npartitions=2)
    with pytest.raises(ValueError, match=r"lacks the column 'x3'"):
        bagging.dask.predict(classifier, parts.drop(columns="x3"))
    with pytest.raises(ValueError, match="X has 2 features"):
        bagging.dask.predict(classifier, da.ones((5, 2)))
    with pytest.raises(ValueError, match="method must be one of"):
        bagging.dask.predict(classifier, parts, method="predict_interval")
    with pytest.raises(ValueError, match="level must be"):
        bagging.dask.predict(classifier, parts, method="predict_set", level=90)
    with pytest.raises(TypeError, match=r"model\.predict\(X\)"):
        bagging.dask.predict(classifier, table)
    with pytest.raises(NotFittedError):
        bagging.dask.predict(BaggingClassifier(), parts)
