"""Lazy predictions, partition by partition."""

import copy
import warnings
from typing import Any

import cloudpickle
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask import delayed, is_dask_collection

from bagging._data import count_rows
from bagging._estimators import EnsembleModel
from bagging._util.types import Array, Table
from bagging.dask._cluster import current_client, unique
from bagging.dask._partitions import whole_rows

_METHODS = ("predict", "predict_proba", "predict_log_proba", "predict_interval", "predict_set")


def predict(model: EnsembleModel, X: Any, *, method: str = "predict", level: float = 0.9) -> Any:
    """Predictions for a Dask collection, which are computed when they are asked for.

    If there is a current client, the model goes to its cluster now, and only once.

    Parameters
    ----------
    model : bag, forest or automatic bag
        Fitted, on a cluster or not.
    X : Dask DataFrame or Dask Array
        With the columns of the fit.
    method : str, default="predict"
        Or "predict_proba", "predict_log_proba", "predict_interval" or "predict_set".
    level : float, default=0.9
        The share of new rows that intervals and sets cover.

    Returns
    -------
    Dask Series, DataFrame or Array
        For an array, an array. For a frame, with its index: a series named "prediction", or a frame with a
        column for each class or target, or with "lower" and "upper".

    Examples
    --------
    >>> import dask.array
    >>> from bagging import RandomForestClassifier
    >>> from bagging.datasets import make_waveform
    >>> X, y = make_waveform(random_state=0)
    >>> model = RandomForestClassifier(20, random_state=0).fit(X, y)
    >>> lazy = predict(model, dask.array.from_array(X, chunks=100), method="predict_proba")
    >>> lazy.compute().shape
    (300, 3)
    """
    if not isinstance(model, EnsembleModel):
        raise TypeError(
            f"bagging.dask.predict takes a fitted bag of this package, not {type(model).__name__}."
        )
    if not is_dask_collection(X):
        raise TypeError(f"X is not a Dask collection. For a table in memory, call model.{method}(X).")
    if method not in (methods := [name for name in _METHODS if hasattr(model, name)]):
        raise ValueError(f"method must be one of {methods}, not {method!r}.")
    X, bag = whole_rows(X), model._fitted()
    is_array = isinstance(X, da.Array)
    bag.header.align(
        np.empty((0, *X.shape[1:])) if is_array else pd.DataFrame(columns=X.columns) if X.ndim > 1 else []
    )
    arguments = {"level": level} if method in ("predict_interval", "predict_set") else {}
    if arguments:  # what they refuse or warn of should not wait for the workers
        (bag.conformal_scores.sets if method == "predict_set" else bag.conformal_scores.intervals)(level)
    call = _Call(method, arguments, _empty_result(model, method))
    if is_array:
        return _for_array(call, _sent(model), X)
    if call.empty.ndim > 2:
        raise ValueError("Intervals for several targets do not fit in a frame. Pass X.to_dask_array().")
    names = ["lower", "upper"] if method == "predict_interval" else getattr(model, "classes_", None)
    meta = (
        pd.Series(call.empty, name="prediction")
        if call.empty.ndim == 1
        else pd.DataFrame(call.empty, columns=names)
    )
    return dd.map_partitions(_Framed(call, meta), X, _sent(model), meta=meta, enforce_metadata=False)


class _Call:
    """One of the model's methods, for partitions of any length."""

    def __init__(self, method: str, arguments: dict[str, Any], empty: Array) -> None:
        self.method, self.arguments, self.empty = method, arguments, empty

    def __call__(self, X: Table, model: EnsembleModel) -> Array:
        return getattr(model, self.method)(X, **self.arguments) if count_rows(X) else self.empty


class _Framed:
    def __init__(self, call: _Call, meta: Any) -> None:
        self.call, self.meta = call, meta

    def __call__(self, X: Any, model: EnsembleModel) -> Any:
        values = self.call(X, model)
        if values.ndim == 1:
            return pd.Series(values, X.index, self.meta.dtype, self.meta.name)
        return pd.DataFrame(values, X.index, self.meta.columns)


def _for_array(call: _Call, model: Any, X: Any) -> Any:
    sizes = {f"output{axis}": size for axis, size in enumerate(call.empty.shape[1:])}
    axes = ("row", *(f"input{axis}" for axis in range(1, X.ndim)))
    return da.blockwise(
        call, ("row", *sizes), X, axes, model, None, new_axes=sizes, concatenate=True, meta=call.empty
    )


def _empty_result(model: EnsembleModel, method: str) -> Array:
    bag = model._fitted()
    if method == "predict":
        return bag.task.predictions(np.empty((0, bag.task.n_outputs)))
    bag.task.refuse_several_labels(f"{method} on a Dask collection")
    outputs = bag.task.squeezed(
        np.empty((0, bag.task.n_outputs), bool if method == "predict_set" else np.float64)
    )
    return np.stack([outputs, outputs], axis=-1) if method == "predict_interval" else outputs


def _sent(model: EnsembleModel) -> Any:
    """The model as one task. The scheduler keeps its bytes, so it outlives the workers that hold it."""
    single = copy.copy(model)
    single.n_jobs = 1
    task = delayed(_Packed(cloudpickle.dumps(single)), name=unique("model"))(dask_key_name=unique("model"))
    if client := current_client():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.persist(task)
    return task


class _Packed:
    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled

    def __call__(self) -> Any:
        return cloudpickle.loads(self.pickled)
