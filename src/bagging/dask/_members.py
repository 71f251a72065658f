"""One round of members: each partition gives up the rows that they drew, and each is fitted to its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from bagging._data import Encoded, PreparedData, take_rows
from bagging._ensemble import DrawPlan, cut, drawn_rows, train_accuracy
from bagging._learners import learner_for
from bagging._learners.base import Draw, Learner, Members
from bagging._util.types import Array, Ints, Table
from bagging._vote_rules import Voting
from bagging.dask._cluster import Broadcast, Cluster, Tasks, task, unique
from bagging.dask._partitions import Partitions, stack
from bagging.dask._survey import LearningRows, Survey

Checksums = dict[int, tuple[int, int]]
"""Of X and y, by partition."""


@dataclass(frozen=True, eq=False)
class MemberRecipe:
    """How any member is drawn and fitted."""

    estimator: Any
    voting: Voting
    survey: Survey
    plan: DrawPlan
    cutoffs: Sequence[float | None]  # each member's `cutoff_key`, for draws without replacement

    def drawn(self, member: int, partition: int) -> Ints:
        return drawn_rows(self.plan, member, self.survey.partition_rows[partition], self.cutoffs[member])

    def prepare(self, parts: Sequence[LearningRows]) -> Learner:
        """A learner for these rows alone."""
        X, target = stack([part.X for part in parts]), self.survey.target(stack([part.y for part in parts]))
        table = X if self.survey.columns is None else Encoded(self.survey.columns, X)
        return learner_for(self.estimator)(self.estimator, PreparedData(table, target), 1)


class Fitted(NamedTuple):
    members: Members  # just one
    weight: float


class _Piece(NamedTuple):
    """The rows of one partition that one member drew."""

    X: Table
    y: Array
    counts: Ints


def fit_round(
    cluster: Cluster, recipe: MemberRecipe, partitions: Partitions, numbers: range
) -> Iterator[tuple[range, list[Fitted], Checksums]]:
    """The members `numbers`, a group at a time, as they are done."""
    groups = cut(numbers, cluster.threads)
    drawing, passing = unique("draw"), unique("piece")

    def graph(sent: Any) -> dict[Any, Any]:
        tasks = dict(partitions.graph)
        for number in recipe.survey.partition_rows:
            tasks[drawing, number] = task(partial(_draw, number, groups), sent, partitions.keys[number])
            tasks.update(
                {(passing, k, number): (itemgetter(k), (drawing, number)) for k in range(len(groups))}
            )
        return tasks

    inputs = [[(passing, k, number) for number in recipe.survey.partition_rows] for k in range(len(groups))]
    tasks = Tasks([partial(_fit_group, group) for group in groups], inputs, graph)
    for position, (fitted, checksums) in cluster.run("fit", Broadcast(recipe), tasks):
        yield groups[position], fitted, checksums


def _draw(number: int, groups: list[range], recipe: MemberRecipe, pair: tuple[Table, Any]) -> list[Any]:
    rows, checksums = recipe.survey.read(number, *pair)

    def piece(member: int) -> _Piece:
        distinct, counts = np.unique(recipe.drawn(member, number), return_counts=True)
        return _Piece(take_rows(rows.X, distinct), rows.y[distinct], counts.astype(np.int32))

    return [(checksums, [piece(member) for member in group]) for group in groups]


def _fit_group(group: range, recipe: MemberRecipe, parts: list[Any]) -> tuple[list[Fitted], Checksums]:
    fitted = [_fit(recipe, member, [pieces[k] for _, pieces in parts]) for k, member in enumerate(group)]
    return fitted, dict(zip(recipe.survey.partition_rows, (checksums for checksums, _ in parts), strict=True))


def _fit(recipe: MemberRecipe, member: int, pieces: list[_Piece]) -> Fitted:
    learner = recipe.prepare([LearningRows(piece.X, piece.y) for piece in pieces])
    counts = np.concatenate([piece.counts for piece in pieces], dtype=np.intp)
    members = learner.fit([Draw(counts, *recipe.plan.begin(member)[1:])])
    if recipe.voting is not Voting.TRAIN_ACCURACY:
        return Fitted(members, 1.0)
    return Fitted(members, train_accuracy(members, 0, learner.data, learner.prepared.target, counts))
