"""One round of members: each partition gives up the rows that they drew, and each is fitted to its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from bagging._core import Draw, Learner, Members
from bagging._data import Encoded, take_rows
from bagging._ensemble import DrawPlan, LearningSet, cut, drawn_rows, train_accuracy
from bagging._util.types import Array, Ints, Table
from bagging.dask._cluster import Cluster, Parcel, Tasks, task, unique
from bagging.dask._partitions import Partitions, stack
from bagging.dask._survey import Rows, Survey

Checksums = dict[int, tuple[int, int]]
"""Of X and y, by partition."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """How any member is drawn and fitted."""

    estimator: Any
    voting: str
    survey: Survey
    plan: DrawPlan
    closings: Sequence[float | None]  # each member's `closing_time`, for draws without replacement

    def drawn(self, member: int, partition: int) -> Ints:
        return drawn_rows(self.plan, member, self.survey.stretches[partition], self.closings[member])

    def prepare(self, parts: Sequence[Rows]) -> tuple[Learner, Any]:
        """A learner for these rows alone, and their `Target`."""
        X, target = stack([part.X for part in parts]), self.survey.target(stack([part.y for part in parts]))
        table = X if self.survey.columns is None else Encoded(self.survey.columns, X)
        return LearningSet(self.estimator, table, target, None, None, {}).prepare(1), target


class Fitted(NamedTuple):
    members: Members  # just one
    weight: float


class _Piece(NamedTuple):
    """The rows of one partition that one member drew."""

    X: Table
    y: Array
    counts: Ints


def fit_round(
    cluster: Cluster, recipe: Recipe, partitions: Partitions, numbers: range
) -> Iterator[tuple[range, list[Fitted], Checksums]]:
    """The members `numbers`, a group at a time, as they are done."""
    groups = cut(numbers, cluster.threads)
    drawing, passing = unique("draw"), unique("piece")

    def graph(sent: Any) -> dict[Any, Any]:
        tasks = dict(partitions.graph)
        for number in recipe.survey.stretches:
            tasks[drawing, number] = task(partial(_draw, number, groups), sent, partitions.keys[number])
            tasks.update(
                {(passing, k, number): (itemgetter(k), (drawing, number)) for k in range(len(groups))}
            )
        return tasks

    inputs = [[(passing, k, number) for number in recipe.survey.stretches] for k in range(len(groups))]
    tasks = Tasks([partial(_fit_group, group) for group in groups], inputs, graph)
    for position, (fitted, checksums) in cluster.run("fit", Parcel(recipe), tasks):
        yield groups[position], fitted, checksums


def _draw(number: int, groups: list[range], recipe: Recipe, pair: tuple[Table, Any]) -> list[Any]:
    rows, checksums = recipe.survey.read(number, *pair)

    def piece(member: int) -> _Piece:
        distinct, counts = np.unique(recipe.drawn(member, number), return_counts=True)
        return _Piece(take_rows(rows.X, distinct), rows.y[distinct], counts.astype(np.int32))

    return [(checksums, [piece(member) for member in group]) for group in groups]


def _fit_group(group: range, recipe: Recipe, parts: list[Any]) -> tuple[list[Fitted], Checksums]:
    fitted = [_fit(recipe, member, [pieces[k] for _, pieces in parts]) for k, member in enumerate(group)]
    return fitted, dict(zip(recipe.survey.stretches, (checksums for checksums, _ in parts), strict=True))


def _fit(recipe: Recipe, member: int, pieces: list[_Piece]) -> Fitted:
    learner, target = recipe.prepare([Rows(piece.X, piece.y) for piece in pieces])
    counts = np.concatenate([piece.counts for piece in pieces], dtype=np.intp)
    members = learner.fit([Draw(counts, *recipe.plan.begin(member)[1:])])
    if recipe.voting != "train_accuracy":
        return Fitted(members, 1.0)
    return Fitted(members, train_accuracy(members, 0, learner.data, target, counts))
