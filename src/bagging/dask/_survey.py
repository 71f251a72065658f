"""The first pass over the partitions: their lengths, and the classes and levels that all must agree on."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from bagging._core import Target
from bagging._data import Columns, Header, Kind, Level, as_table, checksum, count_rows
from bagging._ensemble import read_bag_target
from bagging._util.types import Array, Table
from bagging.dask._cluster import Cluster, Parcel, Tasks
from bagging.dask._partitions import Partitions, in_partition

MAX_LEVELS = 100_000  # in a column; the client counts them all


class Reading(NamedTuple):
    """How the members read a table."""

    classify: bool
    adapted: bool  # they get the rows as they are, and the other fields do not apply
    categorical: Any
    min_category_size: int


class Rows(NamedTuple):
    """Rows as a learner takes them."""

    X: Table
    y: Array  # `Target.values`


@dataclass(frozen=True, eq=False)
class Survey:
    """What is true of the whole table."""

    stretches: dict[int, range]  # the rows of each partition that has any
    header: Header
    columns: Columns | None  # for the package's own learners
    classes: Array | None
    n_outputs: int
    row_bytes: float  # of `Rows`

    @property
    def n_rows(self) -> int:
        return sum(map(len, self.stretches.values()))

    def target(self, values: Array) -> Target:
        return Target(values, self.classes, flat=self.classes is not None or self.n_outputs == 1)

    def read(self, number: int, X: Table, y: Any) -> tuple[Rows, tuple[int, int]]:
        """A partition with the table's own numbers for classes and levels, and its checksums."""
        with in_partition(number):
            if count_rows(X) != len(self.stretches[number]):
                raise changed_error(number)
            own = read_bag_target(y, count_rows(X), classify=self.classes is not None)
            X = as_table(X) if self.columns is None else self.columns.encode(X)
        values = own.values
        if self.classes is not None and own.classes is not None:
            values = np.searchsorted(self.classes, own.classes).astype(np.int32)[values]
        return Rows(X, values), (checksum(X), checksum(values))


class _Look(NamedTuple):
    """What one partition shows."""

    n_rows: int
    header: Header
    classes: Array | None
    n_outputs: int
    rows_bytes: int  # as `Rows`
    kinds: list[Kind | None]  # None for a column without a value
    sizes: list[dict[Level, int]]


def changed_error(number: int) -> ValueError:
    return ValueError(
        f"Partition {number} held other rows when it was read again. If the table comes from a shuffle or a "
        "random sample, write it to Parquet files or persist it first."
    )


def survey(cluster: Cluster, partitions: Partitions, reading: Reading) -> Survey:
    calls = [partial(_look, number) for number in range(len(partitions.keys))]
    found: dict[int, _Look] = {}
    sizes: dict[int, Counter[Level]] = {}
    for number, look in cluster.run(
        "survey", Parcel(reading), Tasks(calls, partitions.keys, lambda _: partitions.graph)
    ):
        if look is not None:
            found[number] = look._replace(sizes=[])
            for column, own in enumerate(look.sizes):
                sizes.setdefault(column, Counter()).update(own)
                _check_levels(look.header, column, len(sizes[column]))
    if not found:
        raise ValueError("X has no rows.")
    looks = dict(sorted(found.items()))
    first, *others = looks.values()
    if any(look.header != first.header for look in others):
        raise ValueError("The partitions of X do not all have the same columns in the same order.")
    columns = None
    if not reading.adapted:
        kinds = [_agree_on_kind(looks, column) for column in range(len(first.kinds))]
        columns = Columns.from_sizes(
            first.header.names, kinds, list(sizes.values()), reading.min_category_size
        )
    labels = [look.classes for look in looks.values() if look.classes is not None]
    classes = np.unique(np.concatenate(labels)) if labels else None
    edges = [0, *accumulate(look.n_rows for look in looks.values())]
    return Survey(
        stretches={number: range(*ends) for number, ends in zip(looks, pairwise(edges), strict=True)},
        header=first.header,
        columns=columns,
        classes=classes,
        n_outputs=first.n_outputs if classes is None else len(classes),
        row_bytes=sum(look.rows_bytes for look in looks.values()) / edges[-1],
    )


def _look(number: int, reading: Reading, pair: tuple[Table, Any]) -> _Look | None:
    X, y = pair
    if not (n_rows := count_rows(X)):
        return None
    kinds: list[Kind | None] = []
    sizes = []
    with in_partition(number), warnings.catch_warnings(action="ignore", category=UserWarning):
        X = data = as_table(X)
        header, target = Header.of(X), read_bag_target(y, n_rows, classify=reading.classify)
        if not reading.adapted:
            columns, data = Columns.learn(X, categorical=reading.categorical, min_category_size=0)
            is_empty: Any = (
                np.isnan(data).all(axis=0) if isinstance(data, np.ndarray) else [False] * data.shape[1]
            )
            kinds = [
                None if empty and kind == "number" else kind
                for kind, empty in zip(columns.kinds, is_empty, strict=True)
            ]
            for column, levels in enumerate(columns.levels):
                _check_levels(header, column, len(levels))
                sizes.append(_count_levels(levels, data[:, column]) if levels else {})
    rows_bytes = _bytes(data) + target.values.nbytes
    return _Look(n_rows, header, target.classes, target.n_outputs, rows_bytes, kinds, sizes)


def _bytes(table: Table) -> int:
    return int(table.estimated_size() if hasattr(table, "estimated_size") else sizeof(table))


def _count_levels(levels: tuple[Level, ...], codes: Array) -> dict[Level, int]:
    return dict(zip(levels, np.bincount(codes[~np.isnan(codes)].astype(np.intp)).tolist(), strict=True))


def _label(header: Header, column: int) -> str:
    return repr(header.names[column] if header.names else column)


def _check_levels(header: Header, column: int, n_levels: int) -> None:
    if n_levels > MAX_LEVELS:
        raise ValueError(
            f"Column {_label(header, column)} has over {MAX_LEVELS:,} different values, too many for a "
            "category in a partitioned table. If they are ids or free text, drop the column."
        )


def _agree_on_kind(looks: dict[int, _Look], column: int) -> Kind:
    places = {kind: number for number, look in looks.items() if (kind := look.kinds[column])}
    if len(places) > 1:
        (a, here), (b, there), *_ = places.items()
        raise ValueError(
            f"Column {_label(looks[here].header, column)} is a {a} in partition {here} and a {b} in "
            f"partition {there}. Give it one type with astype."
        )
    return next(iter(places), "number")
