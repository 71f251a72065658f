"""A table in pieces that only the workers read, such as the command's folder of Parquet files."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bagging._ensemble import Bag
from bagging.dask._cluster import Broadcast, Cluster, Tasks, unique
from bagging.dask._partitioned import PartitionedFit
from bagging.dask._partitions import Partitions
from bagging.dask._scoring import Scored


def map_pieces(cluster: Cluster, calls: Sequence[Any], shared: Any, pieces: Sequence[Any]) -> Iterator[Any]:
    """Yield `call(shared, piece)` for each call and its piece, as the workers finish."""
    return (result for _, result in cluster.run("sample", Broadcast(shared), Tasks(calls, pieces)))


def fit_pieces(cluster: Cluster, model: Any, read: Callable, pieces: Sequence[Any]) -> tuple[Bag, Scored]:
    """Fit and score the model's bag. `read` turns a piece into X and y."""
    job = PartitionedFit(model)
    name = unique("read")
    graph = {(name, k): (read, piece) for k, piece in enumerate(pieces)}
    bag = job.run(cluster, Partitions.of(graph, list(graph)))
    assert job.scored
    return bag, job.scored
