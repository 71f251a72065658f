"""The last pass over the partitions: each row is predicted by the members that did not draw it."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from bagging._analysis import TRIED_MEMBERS
from bagging._core import Members
from bagging._data import take_rows
from bagging._ensemble import DrawPlan, Excerpt, Spread, Tally, fit_spread, masks_at_once
from bagging._learners.adapter import Query
from bagging._util.types import Floats, Ints, Table
from bagging.dask._cluster import Cluster, Parcel, Tasks, task, unique
from bagging.dask._errors import Errors
from bagging.dask._members import Checksums, Recipe
from bagging.dask._partitions import Partitions
from bagging.dask._survey import Rows

_SAMPLE_ROWS = (2**11, 2**16)  # least and most; in between, as many as a draw has


class Scored(NamedTuple):
    excerpt: Excerpt
    spread: Spread | None
    bag_errors: Errors  # on all rows
    member_errors: Errors  # of single members, on the sample
    checksums: Checksums


@dataclass(frozen=True, eq=False)
class _Jury:
    recipe: Recipe
    members: Members
    weights: Floats


class _Verdict(NamedTuple):
    """Of one partition. The tally and X are those of its rows in the sample."""

    bag_errors: Errors
    member_errors: Errors
    checksums: tuple[int, int]
    tally: Tally
    X: Table  # only for regression, whose intervals need it


def sample_rows(plan: DrawPlan) -> Ints:
    """One row from each of many equal stretches. Bags that can be merged have the same sample."""
    size = min(int(np.clip(plan.n_draws, *_SAMPLE_ROWS)), plan.n_rows)
    edges = np.arange(size + 1) * plan.n_rows // size
    return edges[:-1] + (np.random.default_rng(0).random(size) * np.diff(edges)).astype(np.intp)


def score_partitions(
    cluster: Cluster, recipe: Recipe, partitions: Partitions, members: Members, weights: Floats, n_bytes: int
) -> Scored:
    judging, numbers = unique("score"), list(recipe.survey.stretches)

    def graph(sent: Any) -> dict[Any, Any]:
        own = {
            (judging, number): task(partial(_judge, number), sent, partitions.keys[number])
            for number in numbers
        }
        return {**partitions.graph, **own}

    tasks = Tasks([_pool], [[(judging, number) for number in numbers]], graph)
    [(_, scored)] = cluster.run("pool", Parcel(_Jury(recipe, members, weights), n_bytes), tasks)
    return scored


def _judge(number: int, jury: _Jury, pair: tuple[Table, Any]) -> _Verdict:
    recipe, stretch = jury.recipe, jury.recipe.survey.stretches[number]
    rows, checksums = recipe.survey.read(number, *pair)
    data = rows.X if recipe.survey.columns else Query(rows.X, {})
    tally = Tally.empty(recipe.survey.target(rows.y))
    sample = sample_rows(recipe.plan)
    sample = sample[(sample >= stretch.start) & (sample < stretch.stop)] - stretch.start
    member_errors = Errors.of(tally.total[:0], recipe.survey.target(rows.y[:0]))
    for first in range(0, len(jury.members), step := masks_at_once(8 * len(stretch))):
        weights = jury.weights[first : first + step]
        mask = np.ones((len(weights), len(stretch)), bool)
        for member, own in enumerate(mask, first):
            own[recipe.drawn(member, number)] = False
            if member < TRIED_MEMBERS and len(unseen := sample[own[sample]]):
                outputs = jury.members.predict(member, data, unseen)
                member_errors += Errors.of(outputs, recipe.survey.target(rows.y[unseen]))
        tally.hear(jury.members, data, first, weights, mask, recipe.voting, 1)
    target = recipe.survey.target(rows.y[sample])
    kept = Tally(tally.total[sample], tally.weight[sample], tally.count[sample], target)
    X = take_rows(rows.X, sample) if recipe.survey.classes is None else None
    return _Verdict(Errors.of(tally.mean(), tally.target), member_errors, checksums, kept, X)


def _pool(jury: _Jury, verdicts: list[_Verdict]) -> Scored:
    recipe, tallies = jury.recipe, [verdict.tally for verdict in verdicts]
    tally = Tally(
        np.concatenate([own.total for own in tallies]),
        np.concatenate([own.weight for own in tallies]),
        np.concatenate([own.count for own in tallies]),
        recipe.survey.target(np.concatenate([own.target.values for own in tallies])),
    )
    spread = None
    if recipe.survey.classes is None:
        learner, _ = recipe.prepare([Rows(verdict.X, verdict.tally.target.values) for verdict in verdicts])
        spread = fit_spread(learner, recipe.plan.for_rows(len(tally.count)), tally, 1)
    bag_errors = reduce(add, (verdict.bag_errors for verdict in verdicts))
    member_errors = reduce(add, (verdict.member_errors for verdict in verdicts))
    checksums = dict(zip(recipe.survey.stretches, (verdict.checksums for verdict in verdicts), strict=True))
    return Scored(Excerpt(bag_errors.score(), tally), spread, bag_errors, member_errors, checksums)
