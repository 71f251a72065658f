"""What a bag is asked to be, wherever its data is, and the draws that follow from that."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging._core import Survival, Task, is_pairwise, traits_of
from bagging._data import PreparedData
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.fit.arguments import MAX_DRAWS, read_seed
from bagging._ensemble.fit.record import record_of_rows
from bagging._learners import learner_for
from bagging._learners.base import Learner
from bagging._state import is_public
from bagging._util.arguments import is_whole
from bagging._util.messages import remedy
from bagging._util.types import Floats, Ints
from bagging._vote_rules import Voting


@dataclass(frozen=True)
class Settings:
    """A model's arguments, each checked by itself. `BaggingClassifier` documents them."""

    name: str  # of the model's class, for messages
    task_type: type[Task]
    estimator: Any
    n_estimators: Any = 100
    sampler: Any = None
    voting: Voting = Voting.SOFT
    max_samples: Any = None
    max_features: Any = 1.0
    bootstrap: bool = True
    bootstrap_features: bool = False
    oob_score: bool | str = "auto"
    warm_start: bool = False
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0

    @property
    def learner(self) -> type[Learner]:
        return learner_for(self.estimator)

    def wants_out_of_bag(self, plan: DrawPlan) -> bool:
        if self.oob_score != "auto":
            return bool(self.oob_score)
        is_honest = not self.learner.sees_all_rows(self.estimator)
        return self.learner.predicts_quickly and is_honest and plan.leaves_rows_out

    def plan_draws(self, data: PreparedData, n_columns: int | None) -> DrawPlan:
        """The draws on this learning set. Arguments that do not suit it, or each other, are refused."""
        if not self.learner.takes_several_labels:
            data.target.task.refuse_several_labels(f"A bag of {type(self.estimator).__name__}")
        self._check_sampler(data)
        n_rows = len(data.target)
        record = record_of_rows(self.sampler, data)
        groups = record["groups"]
        n_units = n_rows if groups is None else int(groups.max()) + 1
        max_samples = self.max_samples
        if data.copies is not None and is_whole(max_samples):  # it still counts rows
            max_samples = max(round(max_samples * n_units / n_rows), 1)
        plan = DrawPlan(
            seeds=(read_seed(self.random_state),),
            starts=(0,),
            n_rows=n_rows,
            n_units=n_units,
            n_draws=self._count_draws(max_samples, n_units, data.weights, groups),
            replace=bool(self.bootstrap),
            sampler=copy.deepcopy(self.sampler),
            n_columns=n_columns or 1,
            n_features=self._count_features(n_columns),
            replace_features=bool(self.bootstrap_features),
            **record,
            n_copies=0 if data.copies is None else n_rows - int(data.copies.max()) - 1,
        )
        self._check_conflicts(plan, data.fit_params)
        return plan

    def _check_conflicts(self, plan: DrawPlan, fit_params: Mapping[str, Any]) -> None:
        name = type(self.estimator).__name__
        if plan.n_features is not None and is_pairwise(self.estimator):
            raise ValueError("max_features and bootstrap_features do not combine with a precomputed kernel.")
        if fit_params and not self.learner.takes_params:
            raise TypeError(f"fit got arguments that {name} does not take: {sorted(fit_params)}.")
        if is_public(type(self.estimator)) and self.estimator._task_type is not self.task_type:
            raise ValueError(f"{name} cannot be the estimator of this {self.name}: it is for the other task.")
        if self.n_estimators == "auto" and self.task_type is Survival:
            raise ValueError(
                "A survival forest has no squared error to size it by. "
                + remedy("Give `n_estimators` a number.")
            )
        needs = {
            "oob_score=True": self.oob_score != "auto" and self.oob_score,
            f"voting='{self.voting}'": self.voting.needs_out_of_bag,
            "n_estimators='auto'": self.n_estimators == "auto",
        }
        if (argument := next(filter(needs.get, needs), None)) and not plan.leaves_rows_out:
            raise ValueError(
                f"{argument} needs out-of-bag rows, but every draw holds all rows. "
                "Set bootstrap=True, or lower max_samples."
            )

    def _check_sampler(self, data: PreparedData) -> None:
        traits, name = traits_of(self.sampler), type(self.sampler).__name__
        if traits.by_class and not self.task_type.classify:
            raise ValueError(
                f"The sampler {name} draws by class, so it does not work for {self.task_type.name}."
            )
        if traits.by_class:
            data.target.task.refuse_several_labels(f"The sampler {name}")
        if not self.bootstrap and not traits.can_draw_distinct:
            raise ValueError(f"The sampler {name} does not combine with bootstrap=False.")
        if traits.block_length and data.given_groups is not None:
            raise ValueError("The sampler Blocks does not combine with groups. Use one of them.")

    def _count_draws(self, size: Any, n_units: int, weights: Floats | None, groups: Ints | None) -> int:
        if self.bootstrap:
            limit, reason = MAX_DRAWS, "the most that a draw can hold"
        elif weights is None:
            limit, reason = n_units, "all there are, and bootstrap=False draws none twice"
        else:
            limit = int(np.count_nonzero(weights if groups is None else np.bincount(groups, weights)))
            reason = "all that have a non-zero sample_weight, and bootstrap=False draws none twice"
        if size is None:
            return n_units if traits_of(self.sampler).balances else min(n_units, limit)
        n_draws = int(size) if is_whole(size) else max(int(size * n_units), 1)
        if n_draws > limit:
            unit = "rows" if groups is None else "groups"
            raise ValueError(f"max_samples={size} asks for {n_draws} {unit}, but {limit} are {reason}.")
        return n_draws

    def _count_features(self, n_columns: int | None) -> int | None:
        size = self.max_features
        if n_columns is None:
            if size != 1 or self.bootstrap_features:
                raise ValueError("max_features and bootstrap_features choose columns, but X has none.")
            return None
        n_features = int(size) if is_whole(size) else max(int(size * n_columns), 1)
        if n_features > n_columns:
            raise ValueError(
                f"max_features must be <= n_features, but is {size} and X has {n_columns} columns."
            )
        return n_features if n_features < n_columns or self.bootstrap_features else None
