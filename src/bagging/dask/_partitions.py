"""Dask collections as a list of partitions, each with its rows of X and y."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask import is_dask_collection
from dask.optimization import cull
from distributed import futures_of
from scipy import sparse

from bagging._data import count_rows, is_frame
from bagging._util.types import Table
from bagging.dask._cluster import Inline, unique

_ALIGN = "Take both from one DataFrame, as in table[columns] and table[target]."


class Partitions(NamedTuple):
    """Each of `keys` computes a pair of X and y. They are computed again for every pass over the table."""

    keys: Sequence[Any]  # of the graph, or `Inline`
    graph: Mapping[Any, Any]

    @classmethod
    def of(cls, graph: dict[Any, Any], keys: Sequence[Any]) -> "Partitions":
        """Inline, unless the partitions share tasks or come from data on the workers."""
        inlined, seen = [], set[Any]()
        for key in keys:
            own, _ = cull(graph, [key])
            # A future among the arguments of a task is a dependency that the graph lacks.
            needed = {name for entry in own.values() for name in getattr(entry, "dependencies", ())}
            if not seen.isdisjoint(own) or not needed <= own.keys() or futures_of(own):
                return cls(keys, graph)
            seen.update(own)
            inlined.append(Inline(own, key))
        return cls(inlined, {})


def pair_partitions(X: Any, y: Any) -> Partitions:
    X = whole_rows(X)
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if isinstance(X, da.Array) and not np.isnan(X.shape[0]) and not isinstance(y, dd.Series | dd.DataFrame):
        y = y if is_dask_collection(y) else da.from_array(np.asarray(y))
        if not y.ndim or abs(y.shape[0] - X.shape[0]) > 0:
            raise ValueError(
                f"X has {X.shape[0]} rows and y has shape {y.shape}: inconsistent numbers of samples."
            )
        y = y if np.isnan(y.shape[0]) else y.rechunk({0: X.chunks[0]})
    if not is_dask_collection(y):
        raise TypeError(f"X is a Dask collection, so y must be one too, not {type(y).__name__}. {_ALIGN}")
    # Dask's optimiser joins the partitions of narrow selections, which would pair X and y wrongly.
    inputs, targets = (np.ravel(part.to_delayed(optimize_graph=False)) for part in (X, whole_rows(y)))
    if len(inputs) != len(targets):
        raise ValueError(f"X has {len(inputs)} partitions and y has {len(targets)}. {_ALIGN}")
    name = unique("pair")
    pairs = {
        (name, k): (partial(_pair, k), a.key, b.key)
        for k, (a, b) in enumerate(zip(inputs, targets, strict=True))
    }
    return Partitions.of({**inputs[0].__dask_graph__(), **targets[0].__dask_graph__(), **pairs}, list(pairs))


def whole_rows(table: Any) -> Any:
    """The collection, cut only between rows."""
    if isinstance(table, da.Array):
        return table.rechunk(dict.fromkeys(range(1, table.ndim), -1))
    if not isinstance(table, dd.DataFrame | dd.Series):
        raise TypeError(f"Expected a Dask DataFrame, Series or Array, not {type(table).__name__}.")
    return table


def _pair(number: int, X: Table, y: Any) -> tuple[Table, Any]:
    if count_rows(X) != len(y):
        raise ValueError(f"Partition {number} has {count_rows(X)} rows in X and {len(y)} in y. {_ALIGN}")
    if all(isinstance(part, pd.DataFrame | pd.Series) for part in (X, y)) and not X.index.equals(y.index):
        raise ValueError(f"In partition {number}, X and y have different indexes. {_ALIGN}")
    return X, y


@contextmanager
def in_partition(number: int) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"This is in partition {number}. Rows are counted from its start.")
        raise


def stack(parts: Sequence[Table]) -> Table:
    """The rows of all parts. A category column gets the levels of all of them."""
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    if not isinstance(parts[0], pd.DataFrame | pd.Series):
        import polars as pl

        return pl.concat(parts, how="vertical_relaxed")
    table = pd.concat(parts)
    for name, dtype in parts[0].dtypes.items() if is_frame(table) else ():
        if isinstance(dtype, pd.CategoricalDtype) and table[name].dtype != dtype:
            levels = dtype.categories.append([part[name].cat.categories for part in parts]).unique()
            table[name] = pd.Categorical(table[name], levels.sort_values())
    return table
