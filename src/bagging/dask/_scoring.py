"""The last pass over the partitions: each row is predicted by the members that did not draw it."""

from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from bagging._analysis import TRIED_MEMBERS, Baselines
from bagging._core import ErrorSummary
from bagging._data import take_rows
from bagging._ensemble import (
    Accumulator,
    Bag,
    CalibrationSample,
    DrawPlan,
    ResidualScale,
    fit_residual_scale,
    masks_at_once,
    readable_data,
)
from bagging._util.types import Ints, Table
from bagging.dask._cluster import Broadcast, Cluster, Tasks, task, unique
from bagging.dask._copies import Kin, choose_kin, score_without_copies
from bagging.dask._members import Checksums, MemberRecipe
from bagging.dask._partitions import Partitions
from bagging.dask._survey import LearningRows

_SAMPLE_ROWS = (2**11, 2**16)  # least and most; in between, as many as a draw has


class Scored(NamedTuple):
    sample: CalibrationSample
    residual_scale: ResidualScale | None
    baselines: Baselines
    summary: ErrorSummary  # of the bag, on all rows that were out-of-bag
    checksums: Checksums
    n_copies: int  # rows that are copies of earlier ones, by a sample


class _PartitionScore(NamedTuple):
    bag_errors: ErrorSummary
    member_errors: ErrorSummary  # of single members, on the partition's rows in the sample
    checksums: tuple[int, int]
    sums: Accumulator  # of those rows
    X: Table  # likewise; only for regression, whose intervals need it
    kin: Kin


def sample_rows(plan: DrawPlan) -> Ints:
    """One row from each of many equal ranges. Bags that can be merged have the same sample."""
    size = min(int(np.clip(plan.n_draws, *_SAMPLE_ROWS)), plan.n_rows)
    edges = np.arange(size + 1) * plan.n_rows // size
    return edges[:-1] + (np.random.default_rng(0).random(size) * np.diff(edges)).astype(np.intp)


def score_partitions(
    cluster: Cluster, recipe: MemberRecipe, partitions: Partitions, bag: Bag, n_bytes: int
) -> Scored:
    name, numbers = unique("score"), list(recipe.survey.partition_rows)

    def graph(sent: Any) -> dict[Any, Any]:
        own = {
            (name, number): task(partial(_score, number), sent, partitions.keys[number]) for number in numbers
        }
        return {**partitions.graph, **own}

    tasks = Tasks([_pool], [[(name, number) for number in numbers]], graph)
    [(_, scored)] = cluster.run("pool", Broadcast((recipe, bag), n_bytes), tasks)
    return scored


def _score(number: int, fitted: tuple[MemberRecipe, Bag], pair: tuple[Table, Any]) -> _PartitionScore:
    recipe, bag = fitted
    (rows, checksums), span = recipe.survey.read(number, *pair), recipe.survey.partition_rows[number]
    sums, sample = Accumulator.empty(recipe.survey.target(rows.y)), sample_rows(recipe.plan)
    kin = choose_kin(bag, rows.X, len(sample) / recipe.plan.n_rows)
    is_drawn = np.empty((len(bag.members), len(kin)), bool)
    sample = sample[(sample >= span.start) & (sample < span.stop)] - span.start
    member_errors = sums.target[:0].constant_summary(None)
    for first in range(0, len(bag.members), step := masks_at_once(8 * len(span))):
        weights = bag.member_weights[first : first + step]
        mask = np.ones((len(weights), len(span)), bool)
        for member, own in enumerate(mask, first):
            own[recipe.drawn(member, number)] = False
            is_drawn[member] = ~own[kin]
            if member < TRIED_MEMBERS and len(unseen := sample[own[sample]]):
                member_errors += sums.target[unseen].summary(bag.members.predict(member, rows.X, unseen))
        sums.add(bag.members, rows.X, first, weights, mask, hard=bag.hard, threads=1)
    X = take_rows(rows.X, sample) if bag.task.has_residuals else None
    own_kin = Kin(take_rows(rows.X, kin), rows.y[kin], np.packbits(is_drawn, axis=0))
    errors = sums.target.summary(sums.mean())
    return _PartitionScore(errors, member_errors, checksums, sums.take(sample), X, own_kin)


def _pool(fitted: tuple[MemberRecipe, Bag], parts: list[_PartitionScore]) -> Scored:
    recipe, bag = fitted
    sums = Accumulator.stack([part.sums for part in parts])
    sampled = [LearningRows(part.X, part.sums.target.values) for part in parts]
    errors = reduce(add, (part.bag_errors for part in parts))
    member_errors = reduce(add, (part.member_errors for part in parts))
    n_copies = 0
    rescored = score_without_copies(bag, [part.kin for part in parts])
    if rescored is not None:
        sums = rescored.sums
        sampled = [LearningRows(rescored.X, sums.target.values)]
        errors = sums.target.summary(sums.mean())
        member_errors = rescored.member_errors
        n_copies = round(rescored.share * recipe.plan.n_rows)
    scale = None
    if bag.task.has_residuals:
        learner = recipe.prepare(sampled)
        scale = fit_residual_scale(
            readable_data(learner), recipe.plan.for_rows(len(sums.count)), sums.mean(), 1
        )
    baselines = Baselines.of(errors, member_errors, errors)
    checksums = dict(zip(recipe.survey.partition_rows, (part.checksums for part in parts), strict=True))
    return Scored(CalibrationSample(errors.score(), sums), scale, baselines, errors, checksums, n_copies)
