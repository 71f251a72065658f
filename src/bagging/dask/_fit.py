"""The way in for both kinds of data."""

from functools import partial
from typing import Any, TypeVar

from dask import is_dask_collection
from distributed import Client

from bagging._data import PreparedData
from bagging._ensemble import Fit, Settings
from bagging._estimators import BaseAutoBagging, BaseBagging
from bagging._util.types import Table
from bagging.dask._cluster import Cluster, connect
from bagging.dask._partitioned import PartitionedFit
from bagging.dask._partitions import pair_partitions
from bagging.dask._replicated import ClusterRunner

AnyBag = TypeVar("AnyBag", bound=BaseBagging | BaseAutoBagging)


def fit(
    estimator: AnyBag, X: Table, y: Any, sample_weight: Any = None, *, client: Client | str | None = None,
    groups: Any = None, **fit_params: Any,
) -> AnyBag:  # fmt: skip
    """Fit a bag's members on a Dask cluster. If this fails or is interrupted, the bag stays as it was.

    Parameters
    ----------
    estimator : bag, forest or automatic bag
        The model to fit. An automatic bag needs a table in memory.
    X : table in memory, Dask DataFrame or Dask Array
        A table in memory goes to every worker, and gives the same bits as `estimator.fit`. A Dask collection
        stays in its partitions, and each member gets only the `max_samples` rows that it draws from them.
    y : array-like, or a Dask collection with the partitions of X
        Labels or targets.
    sample_weight : array-like of shape (rows,), optional
        As in `estimator.fit`. Only for a table in memory.
    client : distributed.Client or str, optional
        A client, or the address of a scheduler. By default, the current client.
    groups : array-like of shape (rows,), optional
        As in `estimator.fit`. Only for a table in memory.
    **fit_params
        Passed to each member's `fit`. Only for a table in memory.

    Returns
    -------
    estimator
        `estimator` itself, fitted. It no longer needs the cluster.

    Raises
    ------
    ValueError
        If a draw is too large for a worker, or an option does not work on a Dask collection.
    ConnectionError
        If the scheduler cannot be reached.

    Examples
    --------
    >>> from distributed import Client
    >>> from bagging import RandomForestClassifier
    >>> from bagging.datasets import make_waveform
    >>> X, y = make_waveform(random_state=0)
    >>> with Client(processes=False, host="tcp://127.0.0.1", dashboard_address=None) as client:
    ...     model = fit(RandomForestClassifier(20, random_state=0), X, y, client=client)
    >>> len(model.estimators_)
    20
    """
    if not isinstance(estimator, BaseBagging | BaseAutoBagging):
        raise TypeError(
            f"bagging.dask.fit takes a bag or a forest of this package, not {estimator!r}. "
            "To bag a learner or a pipeline, pass it as their estimator."
        )
    if isinstance(estimator, BaseAutoBagging) and (fit_params or is_dask_collection(X)):
        raise ValueError(
            "An automatic bag takes a table in memory, and no arguments for its members. For a Dask "
            "collection, call its compute(), or fit a forest or a bag of one learner."
        )
    if is_dask_collection(X):
        extras = {"sample_weight": sample_weight, "groups": groups, **fit_params}
        job = PartitionedFit(estimator, [name for name, value in extras.items() if value is not None])
        partitions = pair_partitions(X, y)
        with connect(client) as cluster:
            return estimator._adopt(job.run(cluster, partitions))
    if any(map(is_dask_collection, (y, sample_weight, groups))):
        raise TypeError("X is in memory, so y, sample_weight and groups must be too. Call their compute().")
    with connect(client) as cluster:
        if isinstance(estimator, BaseAutoBagging):
            return estimator._fit_by(partial(_spread, cluster), X, y, sample_weight, groups)
        settings = estimator._settings()
        data = estimator._prepare(X, y, sample_weight, groups, fit_params)
        local = _spread(cluster, settings, data, estimator._fit_type)
        return estimator._adopt(local.run(getattr(estimator, "_bag", None)))


def _spread(cluster: Cluster, settings: Settings, data: PreparedData, fit_type: type[Fit] = Fit) -> Fit:
    """A fit whose members are fitted on the cluster, if that is worth sending the table."""
    local = fit_type(settings, data)
    if local.learner.gains_from_cluster:
        local.runner = ClusterRunner(cluster)
    return local
