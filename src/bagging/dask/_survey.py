"""The first pass over the partitions: their lengths, and the classes and levels that all must agree on."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from bagging._core import Classification, Target, Task
from bagging._data import (
    Columns,
    Encoded,
    Encoding,
    Form,
    Header,
    Kind,
    Level,
    Sample,
    Summary,
    as_table,
    checksum,
    count_rows,
    is_looked_at,
    is_scale,
    open_source,
    read_target,
    summarise,
    take_rows,
)
from bagging._util.phrases import MIN_LEVEL_ROWS, Wording
from bagging._util.types import Array, Table
from bagging._util.words import column_label, listing
from bagging.dask._cluster import Broadcast, Cluster, Tasks
from bagging.dask._derived import sample_rows, with_derived
from bagging.dask._partitions import Partitions, in_partition, stack

_SUMMARISED = (2**14, 2**20)  # rows and cells of all partitions, at most
_FEWEST_SUMMARISED = 8  # rows of each
_MAX_LEVELS = 100_000  # in a column; the client counts them all


class Reading(NamedTuple):
    """How the members read a table."""

    task_type: type[Task]
    encoding: Encoding | None


class LearningRows(NamedTuple):
    """Rows as a learner takes them."""

    X: Table
    y: Array  # `Target.values`


@dataclass(frozen=True, eq=False)
class Survey:
    """What is true of the whole table."""

    partition_rows: dict[int, range]  # the rows of each partition that has any
    header: Header
    columns: Columns | None  # for the package's own learners
    task: Task
    row_bytes: float  # of `LearningRows`
    summary: Summary | None = None

    @property
    def n_rows(self) -> int:
        return sum(map(len, self.partition_rows.values()))

    def target(self, values: Array) -> Target:
        return Target(self.task, values)

    def read(self, number: int, X: Table, y: Any) -> tuple[LearningRows, tuple[int, int]]:
        """A partition with the table's own numbers for classes and levels, and its checksums."""
        with in_partition(number):
            if count_rows(X) != len(self.partition_rows[number]):
                raise changed_error(number)
            own = read_target(y, count_rows(X), type(self.task))
            X = as_table(X) if self.columns is None else self.columns.encode(X)
        values = own.values
        if self.task.classify:
            values = np.searchsorted(self.task.classes, own.task.classes).astype(np.int32)[values]
        return LearningRows(X, values), (checksum(Encoded(self.columns, X).checked), checksum(values))


class _PartitionSurvey(NamedTuple):
    """What one partition shows."""

    n_rows: int
    header: Header
    task: Task
    rows_bytes: int  # as `LearningRows`
    kinds: list[Kind | None]  # None for a column without a value
    forms: list[Form]
    sizes: list[dict[Level, int]]
    sample: Table | None  # some rows, if anything may be derived from them
    summarised: Table  # some rows at random


def changed_error(number: int) -> ValueError:
    return ValueError(
        f"Partition {number} held other rows when it was read again. If the table comes from a shuffle or a "
        "random sample, write it to Parquet files or persist it first."
    )


def survey(cluster: Cluster, partitions: Partitions, reading: Reading) -> Survey:
    calls = [
        partial(_survey_partition, number, len(partitions.keys)) for number in range(len(partitions.keys))
    ]
    found: dict[int, _PartitionSurvey] = {}
    sizes: dict[int, Counter[Level]] = {}
    texts: set[int] = set()  # the columns of free text
    for number, part in cluster.run(
        "survey", Broadcast(reading), Tasks(calls, partitions.keys, lambda _: partitions.graph)
    ):
        if part is not None:
            found[number] = part._replace(sizes=[])
            for column, own in enumerate(part.sizes):
                sizes.setdefault(column, Counter()).update({} if column in texts else own)
                if _is_too_varied(part.header, column, sizes[column]):
                    texts.add(column)
                    sizes[column].clear()
    if not found:
        raise ValueError("X has no rows.")
    surveys = dict(sorted(found.items()))
    first, *others = surveys.values()
    if any(part.header != first.header for part in others):
        raise ValueError("The partitions of X do not all have the same columns in the same order.")
    columns = None
    if reading.encoding:
        if labels := _labels_in_doubt(list(surveys.values())):
            return survey(
                cluster, partitions, reading._replace(encoding=reading.encoding._replace(categorical=labels))
            )
        kinds = [_agree_on_kind(surveys, column) for column in range(len(first.kinds))]
        least = reading.encoding.min_category_size
        least = MIN_LEVEL_ROWS if isinstance(least, str) else least
        for column in [j for j, own in sizes.items() if _is_free_text(own)]:
            texts.add(column)
            sizes[column] = Counter({text: size for text, size in sizes[column].items() if size >= least})
        columns = Columns.from_sizes(first.header.names, kinds, list(sizes.values()), least)
        columns = replace(columns, forms=tuple(_agree_on_form(surveys, j) for j in range(len(kinds))))
        _warn_of_many_levels(columns, reading.encoding)
        samples = [part.sample for part in surveys.values() if part.sample is not None]
        columns = with_derived(columns, reading.encoding, samples, texts)
    task = first.task
    if task.classify:
        task = Classification.of(np.unique(np.concatenate([part.task.classes for part in surveys.values()])))
    edges = [0, *accumulate(part.n_rows for part in surveys.values())]
    return Survey(
        partition_rows={number: range(*ends) for number, ends in zip(surveys, pairwise(edges), strict=True)},
        header=first.header,
        columns=columns,
        task=task,
        row_bytes=sum(part.rows_bytes for part in surveys.values()) / edges[-1],
        summary=_summarise(list(surveys.values()), columns),
    )


def _summarise(parts: list[_PartitionSurvey], columns: Columns | None) -> Summary | None:
    """Weigh each partition's sample by the rows that it stands for."""
    sizes = np.array([count_rows(part.summarised) for part in parts])
    weights = np.array([part.n_rows for part in parts]) / sizes
    X = stack([part.summarised for part in parts])
    return summarise(X, columns, np.repeat(weights, sizes) if np.ptp(weights) else None)


def _warn_of_many_levels(columns: Columns, encoding: Encoding) -> None:
    most = encoding.max_indicators
    outcome = f"only the {most} commonest are told apart. Use trees, or join its levels."
    if isinstance(encoding.max_categories, int):
        most = encoding.max_categories
        outcome = "it stays a category, which may fit the noise. Drop it, or join its levels."
    names = columns.with_more_levels(most) if most else []
    if names:
        warnings.warn(
            f"Column {listing(names)} has over {most} levels, but target means need a table in memory. "
            f"In partitions {outcome}",
            stacklevel=5,
        )


def _survey_partition(
    number: int, n_partitions: int, reading: Reading, pair: tuple[Table, Any]
) -> _PartitionSurvey | None:
    X, y = pair
    if not (n_rows := count_rows(X)):
        return None
    kinds: list[Kind | None] = []
    forms: list[Form] = []
    sizes = []
    sample = None
    with in_partition(number), warnings.catch_warnings(action="ignore", category=UserWarning):
        X = data = as_table(X)
        header, target = Header.of(X), read_target(y, n_rows, reading.task_type)
        if reading.encoding:
            columns, data = Columns.learn(X, categorical=reading.encoding.categorical, min_category_size=0)
            is_empty: Any = (
                np.isnan(data).all(axis=0) if isinstance(data, np.ndarray) else [False] * data.shape[1]
            )
            kinds = [
                None if empty and kind != "date" else kind
                for kind, empty in zip(columns.kinds, is_empty, strict=True)
            ]
            for column, levels in enumerate(columns.levels):
                forms.append(columns.form(column))
                own = _count_levels(levels, data[:, column]) if levels else {}
                is_cut = _is_too_varied(header, column, own)
                sizes.append(dict(islice(own.items(), _MAX_LEVELS + 1)) if is_cut else own)
                if levels and reading.encoding.min_category_size == "auto":
                    order = open_source(X).order(column)
                    sizes[-1] |= dict.fromkeys(order if is_scale(order) else (), MIN_LEVEL_ROWS)
            if (
                reading.encoding.derives
                and isinstance(data, np.ndarray)
                and is_looked_at(columns.kinds, in_memory=False)
            ):
                sample = take_rows(X, sample_rows(number, data, columns))
    rows_bytes = _bytes(data) + target.values.nbytes
    most = min(_SUMMARISED[0], _SUMMARISED[1] // (header.n_columns or 1)) // n_partitions
    summarised = take_rows(X, Sample.draw(n_rows, max(most, _FEWEST_SUMMARISED), None, None).rows)
    return _PartitionSurvey(n_rows, header, target.task, rows_bytes, kinds, forms, sizes, sample, summarised)


def _bytes(table: Table) -> int:
    return int(table.estimated_size() if hasattr(table, "estimated_size") else sizeof(table))


def _count_levels(levels: tuple[Level, ...], codes: Array) -> dict[Level, int]:
    return dict(zip(levels, np.bincount(codes[~np.isnan(codes)].astype(np.intp)).tolist(), strict=True))


def _is_free_text(sizes: dict[Level, int]) -> bool:
    return Wording.of(list(sizes), sizes.values()).is_free_text


def _is_too_varied(header: Header, column: int, sizes: dict[Level, int]) -> bool:
    """Tell whether free text has too many values to count. Refuse any other column that has."""
    if len(sizes) > _MAX_LEVELS and not _is_free_text(sizes):
        raise ValueError(
            f"Column {column_label(header.names, column)} has over {_MAX_LEVELS:,} different values, too "
            "many for a category in a partitioned table. If they are ids, drop the column."
        )
    return len(sizes) > _MAX_LEVELS


def _labels_in_doubt(parts: list[_PartitionSurvey]) -> list[int]:
    """List all categories, if the text of one spells numbers or dates in some partitions."""
    labels = sorted({j for part in parts for j, kind in enumerate(part.kinds) if kind == "category"})
    return labels if any(part.forms[j].held == "text" for part in parts for j in labels) else []


def _agree_on_form(surveys: dict[int, _PartitionSurvey], column: int) -> Form:
    """Take the first form that is not empty, with the rules for text that any partition showed."""
    forms = [part.forms[column] for part in surveys.values() if part.kinds[column]] or [Form("empty")]
    first = next((form for form in forms if form.held != "empty"), forms[0])
    rules = dict(rule for form in reversed(forms) for rule in form.rules)
    return first._replace(rules=tuple(rules.items()))


def _agree_on_kind(surveys: dict[int, _PartitionSurvey], column: int) -> Kind:
    places = {kind: number for number, part in surveys.items() if (kind := part.kinds[column])}
    if len(places) > 1:
        (a, here), (b, there), *_ = places.items()
        raise ValueError(
            f"Column {column_label(surveys[here].header.names, column)} is a {a} in partition {here} and a "
            f"{b} in partition {there}. Give it one type with astype."
        )
    return next(iter(places), "number")
