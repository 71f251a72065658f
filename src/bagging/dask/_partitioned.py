"""A table that no machine holds: survey it, fit the members in rounds, then score it."""

from collections.abc import Sequence
from typing import Any

import cloudpickle
import numpy as np
from sklearn import clone

from bagging._core import join_members
from bagging._data import Fingerprint, chain, checksum
from bagging._ensemble import Bag, DrawPlan, Setup, closing_time, plan_draws, progress_bar
from bagging._learners.adapter import is_pairwise
from bagging._learners.tree import TreeClassifier, TreeRegressor, count, read_rules
from bagging.dask._budget import Budget
from bagging.dask._cluster import Cluster, Parcel, Tasks
from bagging.dask._members import Checksums, Fitted, Recipe, fit_round
from bagging.dask._partitions import Partitions
from bagging.dask._scoring import Scored, score_partitions
from bagging.dask._survey import Reading, Survey, changed_error, survey

_IN_MEMORY = "or pass a table that is in memory"


class PartitionedFit(Setup):
    """It never writes to the estimator. `extras` names the arguments of `fit` beside X and y."""

    scored: Scored | None = None

    def __init__(self, model: Any, extras: Sequence[str] = ()) -> None:
        super().__init__(model)
        self._is_tree = type(self.estimator) in (TreeClassifier, TreeRegressor)
        self._checksums: Checksums = {}
        remedies = {
            **dict.fromkeys(extras, "Leave it out"),
            "A sampler": model.sampler is not None and "Leave it out and filter the rows beforehand",
            "n_estimators='auto'": model.n_estimators == "auto" and "Give a number",
            "voting='oob_accuracy'": self.voting == "oob_accuracy" and "Choose another voting",
            "A warm start": model.warm_start
            and model.__sklearn_is_fitted__()
            and "Fit a second bag with another random_state and join them with bagging.merge",
            "prune='learning_set'": self._is_tree
            and self.estimator.prune == "learning_set"
            and "Use prune='cv'",
            "A precomputed kernel": is_pairwise(self.estimator) and "Let the estimator compute it",
        }
        if option := next(filter(remedies.get, remedies), None):
            raise ValueError(
                f"{option} does not work on a table in partitions. {remedies[option]}, {_IN_MEMORY}."
            )

    def run(self, cluster: Cluster, partitions: Partitions) -> Bag:
        table = survey(cluster, partitions, self._reading())
        no_values = np.broadcast_to(0, (table.n_rows, table.n_outputs))
        plan = plan_draws(self.model, table.target(no_values), None, None, table.header.n_columns)
        self.check_conflicts(plan, {})
        budget = Budget(cluster.workers, table, plan)
        budget.check_draw()
        recipe = Recipe(self._template(plan), self.voting, table, plan, self._closings(cluster, plan))
        fitted, n_bytes = self._fit_members(cluster, recipe, partitions, budget)
        members, weights = (
            join_members([own.members for own in fitted]),
            np.array([own.weight for own in fitted]),
        )
        if self.wants_out_of_bag(plan):
            self.scored = score_partitions(cluster, recipe, partitions, members, weights, n_bytes)
            self._compare(self.scored.checksums)
        return Bag(
            estimator=self.estimator,
            members=members,
            plan=plan,
            header=table.header,
            classes=table.classes,
            n_outputs=table.n_outputs,
            voting=self.voting,
            member_weights=weights,
            prior=None,
            tally=None,
            fingerprint=self._fingerprint(table),
            spread=self.scored and self.scored.spread,
            partitioned=True,
            excerpt=self.scored and self.scored.excerpt,
        )

    def _reading(self) -> Reading:
        if not self._is_tree:
            return Reading(self.classify, self.adapted, None, 0)
        least = count("min_category_size", self.estimator.min_category_size, 0)
        return Reading(self.classify, False, self.estimator.categorical_features, least)

    def _template(self, plan: DrawPlan) -> Any:
        """A tree's shares of the rows are of the whole table, which a member never sees."""
        if not self._is_tree:
            return self.estimator
        rules = read_rules(self.estimator, plan.n_rows, plan.n_columns)
        counts = {"min_samples_leaf": rules.min_leaf, "min_samples_split": rules.min_split}
        shares = {name: n for name, n in counts.items() if not isinstance(getattr(self.estimator, name), int)}
        return clone(self.estimator).set_params(**shares)

    def _closings(self, cluster: Cluster, plan: DrawPlan) -> list[float | None]:
        n_members = self.model.n_estimators
        if plan.replace:
            return [None] * n_members
        tasks = Tasks([closing_time] * n_members, range(n_members))
        return [time for _, time in sorted(cluster.run("plan", Parcel(plan), tasks))]

    def _fit_members(
        self, cluster: Cluster, recipe: Recipe, partitions: Partitions, budget: Budget
    ) -> tuple[list[Fitted], int]:
        """The members in order, and about how many bytes they take."""
        n_members, member_bytes = self.model.n_estimators, 0
        fitted: dict[int, Fitted] = {}
        step = budget.members_per_round(n_members)
        with progress_bar(n_members, shown=bool(self.model.verbose)) as advance:
            for first in range(0, n_members, step):
                numbers = range(first, min(first + step, n_members))
                for group, own, checksums in fit_round(cluster, recipe, partitions, numbers):
                    self._compare(checksums)
                    fitted.update(zip(group, own, strict=True))
                    if not member_bytes and self.wants_out_of_bag(recipe.plan):
                        member_bytes = _member_bytes(own[0])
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
        X, y = 0, 0 if table.classes is None else checksum(table.classes)
        for number, rows in table.stretches.items():
            X = chain(X, self._checksums[number][0], len(rows) * (table.header.n_columns or 1))
            y = chain(
                y, self._checksums[number][1], len(rows) * (table.n_outputs if table.classes is None else 1)
            )
        return Fingerprint(X, y, None, None)


def _member_bytes(fitted: Fitted) -> int:
    """What one more member adds to a bag. The levels of the columns are there only once."""
    trees = getattr(fitted.members, "trees", None)
    return len(cloudpickle.dumps(fitted.members if trees is None else trees))
