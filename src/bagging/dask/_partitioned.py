"""A table that no machine holds: survey it, fit the members in rounds, then score it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np

from bagging._core import is_pairwise
from bagging._data import Fingerprint, PreparedData, chain, checksum
from bagging._ensemble import Bag, DrawPlan, cutoff_key
from bagging._learners.base import join_members
from bagging._util.progress import progress_bar
from bagging.dask._budget import Budget
from bagging.dask._cluster import Broadcast, Cluster, Tasks
from bagging.dask._members import Checksums, Fitted, MemberRecipe, fit_round
from bagging.dask._partitions import Partitions
from bagging.dask._scoring import Scored, score_partitions
from bagging.dask._survey import Reading, Survey, changed_error, survey

_IN_MEMORY = "or pass a table that is in memory"


class PartitionedFit:
    """It never writes to the estimator. `extras` names the arguments of `fit` beside X and y."""

    scored: Scored | None = None

    def __init__(self, model: Any, extras: Sequence[str] = ()) -> None:
        self.settings = settings = model._settings()
        self._checksums: Checksums = {}
        remedies = {
            **dict.fromkeys(extras, "Leave it out"),
            "Survival": settings.task_type.name == "survival" and "Fit a sample of the rows",
            "A sampler": settings.sampler is not None and "Leave it out and filter the rows beforehand",
            "n_estimators='auto'": settings.n_estimators == "auto" and "Give a number",
            f"voting='{settings.voting}'": settings.voting.needs_out_of_bag and "Choose another voting",
            "A function as oob_score": callable(model.oob_score) and "Set oob_score=True",
            "A warm start": model.warm_start
            and model.__sklearn_is_fitted__()
            and "Fit a second bag with another random_state and join them with bagging.merge",
            "prune='learning_set'": settings.learner.sees_all_rows(settings.estimator) and "Use prune='cv'",
            "A precomputed kernel": is_pairwise(settings.estimator) and "Let the estimator compute it",
        }
        if option := next(filter(remedies.get, remedies), None):
            raise ValueError(
                f"{option} does not work on a table in partitions. {remedies[option]}, {_IN_MEMORY}."
            )

    def run(self, cluster: Cluster, partitions: Partitions) -> Bag:
        settings, learner = self.settings, self.settings.learner
        table = survey(cluster, partitions, Reading(settings.task_type, learner.encoding(settings.estimator)))
        no_rows = PreparedData(None, table.target(np.broadcast_to(0, (table.n_rows, 1))))
        plan = settings.plan_draws(no_rows, table.header.n_columns)
        budget = Budget(cluster.workers, table, plan)
        budget.check_draw()
        template = learner.for_partitions(settings.estimator, plan.n_rows, plan.n_columns)
        recipe = MemberRecipe(template, settings.voting, table, plan, self._cutoffs(cluster, plan))
        fitted, n_bytes = self._fit_members(cluster, recipe, partitions, budget)
        members, weights = (
            join_members([own.members for own in fitted]),
            np.array([own.weight for own in fitted]),
        )
        bag = Bag(
            settings.estimator,
            members,
            plan,
            settings.voting,
            weights,
            self._fingerprint(table),
            partitioned=True,
            summary=table.summary,
        )
        if not settings.wants_out_of_bag(plan):
            return bag
        self.scored = score_partitions(cluster, recipe, partitions, bag, n_bytes)
        self._compare(self.scored.checksums)
        return replace(bag, residual_scale=self.scored.residual_scale, sample=self.scored.sample)

    def _cutoffs(self, cluster: Cluster, plan: DrawPlan) -> list[float | None]:
        n_members = self.settings.n_estimators
        if plan.replace:
            return [None] * n_members
        tasks = Tasks([cutoff_key] * n_members, range(n_members))
        return [key for _, key in sorted(cluster.run("plan", Broadcast(plan), tasks))]

    def _fit_members(
        self, cluster: Cluster, recipe: MemberRecipe, partitions: Partitions, budget: Budget
    ) -> tuple[list[Fitted], int]:
        """The members in order, and about how many bytes they take."""
        n_members, member_bytes = self.settings.n_estimators, 0
        fitted: dict[int, Fitted] = {}
        step = budget.members_per_round(n_members)
        with progress_bar(n_members, shown=bool(self.settings.verbose)) as advance:
            for first in range(0, n_members, step):
                numbers = range(first, min(first + step, n_members))
                for group, own, checksums in fit_round(cluster, recipe, partitions, numbers):
                    self._compare(checksums)
                    fitted.update(zip(group, own, strict=True))
                    if not member_bytes and self.settings.wants_out_of_bag(recipe.plan):
                        member_bytes = own[0].members.member_bytes() or len(cloudpickle.dumps(own[0].members))
                        budget.check_model(member_bytes, n_members)
                    if advance:
                        advance(len(group))
        return [fitted[member] for member in range(n_members)], member_bytes * n_members

    def _compare(self, checksums: Checksums) -> None:
        """A row that moved between passes would be scored by members that saw it."""
        for number, own in checksums.items():
            if self._checksums.setdefault(number, own) != own:
                raise changed_error(number)

    def _fingerprint(self, table: Survey) -> Fingerprint:
        """That of the same table in memory."""
        X, y = 0, sum(map(checksum, table.task.label_sets))
        for number, rows in table.partition_rows.items():
            X = chain(X, self._checksums[number][0], len(rows) * (table.header.n_columns or 1))
            y = chain(y, self._checksums[number][1], len(rows) * table.task.n_targets)
        return Fingerprint(X, y, None, None)
