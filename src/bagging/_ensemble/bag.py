"""A fitted bag: all that `fit` leaves behind, and the predictions made from it."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bagging._core import ErrorSummary, Target, Task, is_pairwise, vote_weights
from bagging._data import (
    Columns,
    Encoded,
    Fingerprint,
    Header,
    PreparedData,
    as_table,
    count_rows,
    find_copies,
)
from bagging._ensemble.digest import attempted, obtained
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.ensemble import PARTS, Ensemble
from bagging._ensemble.out_of_bag import Accumulator, CalibrationSample, Evaluation
from bagging._ensemble.transform import TargetTransform
from bagging._ensemble.uncertainty import ConformalScores, Jackknife, ResidualScale
from bagging._export import Graph
from bagging._learners import learner_for
from bagging._learners.base import Learner, Members
from bagging._util.types import Floats, Ints, Table
from bagging._util.words import counted
from bagging._vote_rules import Voting


@dataclass(frozen=True, eq=False)
class Bag(Ensemble):
    """Its fields are the whole fitted state. It never changes: a fit or a merge makes a new one."""

    noun = "bag"
    is_calibrated = False

    estimator: Any  # unfitted
    members: Members
    plan: DrawPlan
    voting: Voting
    member_weights: Floats
    fingerprint: Fingerprint
    prior: Floats | None = None  # class shares by which the combined probabilities are multiplied
    accumulator: Accumulator | None = None  # None without out-of-bag results
    residual_scale: ResidualScale | None = None  # for the intervals of a regression that has them
    partitioned: bool = False  # fitted to a table that no machine held, so nothing here is as long as it
    sample: CalibrationSample | None = None  # which then stands in for `accumulator`
    transform: TargetTransform | None = None  # of the target, before the members learned it

    @cached_property
    def task(self) -> Task:
        return self.members.task

    @property
    def header(self) -> Header:
        return self.members.header

    @property
    def columns(self) -> Columns | None:
        return self.members.columns

    @property
    def has_columns(self) -> bool:
        return super().has_columns and not is_pairwise(self.estimator)

    @property
    def is_optimistic(self) -> bool:
        return self.learner.sees_all_rows(self.estimator)

    @property
    def is_linked(self) -> bool:
        """Whether the members predict scores, so that the bag's outputs are not their plain mean."""
        return self.transform is not None and self.transform.is_linked

    @property
    def n_members(self) -> int:
        return len(self.members)

    @property
    def member_noun(self) -> str:
        return self.members.noun

    @cached_property
    def learner(self) -> type[Learner]:
        return learner_for(self.estimator)

    @cached_property
    def estimators(self) -> list[Any]:
        return [self.members.estimator(member) for member in range(len(self.members))]

    @cached_property
    def hard(self) -> bool:
        return self.voting.is_hard

    @cached_property
    def oob_outputs(self) -> Floats:
        return self.corrected(self.out_of_bag().mean())

    @cached_property
    def oob_score(self) -> float:
        return super().oob_score if self.sample is None else self.sample.score

    def _calibrate(self) -> ConformalScores:
        self.task.refuse_several_labels("predict_set")
        if self.sample is not None:
            sums = self.sample.accumulator
            plan = self.plan.for_rows(len(sums.count))
            return ConformalScores.of(plan, sums.target, sums.mean(), sums.count, self.residual_scale)
        if self.accumulator is None:
            raise ValueError(
                "Intervals, quantiles and sets rest on out-of-bag results, and this bag has none. "
                + self._remedy
            )
        if self.plan.traits.round_length and self.residual_scale is None and self.task.has_residuals:
            raise ValueError("This bag is a part of an automatic bag, which has the intervals. Ask that one.")
        return super()._calibrate()

    @cached_property
    def jackknife(self) -> Jackknife:
        if self.partitioned:
            raise ValueError(
                "Standard errors need every member's count of every row, which a bag fitted to a Dask "
                "collection does not hold. Use predict_interval or predict_set, or fit to data in memory."
            )
        if self.plan.traits.round_length:
            raise ValueError("Standard errors need independent draws, which an automatic bag does not make.")
        if self.digest and self.digest.jackknife:
            return obtained(self.digest.jackknife)
        plan = self.plan.for_rows(self.plan.n_units) if self.plan.withheld else self.plan
        return Jackknife.of(plan, len(self.members))

    @cached_property
    def _votes(self) -> tuple[Floats, float]:
        weights = vote_weights(self.member_weights)
        return weights, float(np.cumsum(weights)[-1])  # added in the order of the votes, so no share passes 1

    @property
    def _remedy(self) -> str:
        return f"Fit it with {'' if self.plan.leaves_rows_out else 'bootstrap=True and '}oob_score=True."

    def describe(self) -> str:
        kind = f" ({type(self.estimator).__name__})" if self.members.noun == Members.noun else ""
        return f"A bag of {counted(self.n_members, self.members.noun)}{kind}"

    def with_out_of_bag(self, data: Any, target: Target, threads: int) -> Self:
        if self.accumulator is not None:
            return self
        plan = self.plan
        if self.partitioned:  # its draws knew of no copies
            plan = replace(plan, copies=find_copies(Encoded(self.columns, data).checked, target))
        sums = Evaluation(plan, data, target, self.voting, threads).accumulate(self.members)
        scale = self._scale_of_rows(self.prepared(data, target), sums, threads)
        return replace(self, accumulator=sums, residual_scale=scale, sample=None, digest=None)

    def with_bags(self, change: Callable[[Any], Any]) -> Self:
        return change(self)

    def without_rows(self) -> Self:
        plan = self.plan.without_rows()
        if self.accumulator is None and self.sample is None and not plan.withheld:
            return self
        jackknife = attempted(lambda: self.jackknife) if self.plan.is_shaped_by_rows else None
        return replace(
            self,
            plan=plan,
            accumulator=None,
            residual_scale=self.residual_scale and self.residual_scale.without_rows(),
            sample=None,
            digest=self._digested(jackknife=jackknife),
        )

    def for_target(self, target: Target, transform: TargetTransform) -> "Bag":
        """Make this a bag of `target`, which its members have learned after `transform`."""
        y = Fingerprint.of(np.empty((0, 1)), target, None, None).y
        sums = replace(self.out_of_bag(), target=Target(target.task, target.values.copy()))
        return replace(
            self, accumulator=sums, fingerprint=replace(self.fingerprint, y=y), transform=transform
        )

    def out_of_bag(self) -> Accumulator:
        if self.partitioned and self.accumulator is None and (self.sample or self.digest):
            raise AttributeError(
                "A bag fitted to a Dask collection keeps oob_score_, but no result for each row. If the "
                "table fits in memory, pass it to bagging.out_of_bag(model, X, y)."
            )
        self._check_rows()
        if self.accumulator is None:
            raise AttributeError("This bag has no out-of-bag results. " + self._remedy)
        return self.accumulator

    def corrected(self, outputs: Floats) -> Floats:
        """Map combined outputs back to the target's unit, or to the real class shares if the sampler asks."""
        outputs = self._restored(outputs)
        if self.prior is None:
            return outputs
        scaled = outputs * self.prior
        return scaled / scaled.sum(axis=-1, keepdims=True)

    def count_threads(self, n_jobs: int | None) -> int:
        return self.learner.count_threads(n_jobs)

    def outputs(self, data: Any, n_jobs: int | None = None, part: int | None = None) -> Floats:
        total = np.zeros((count_rows(data), self.task.n_outputs))
        threads = 1 if len(total) == 1 else self.count_threads(n_jobs)
        weights, weight = self._votes
        first = 0
        if part is not None:
            weights = weights[: len(weights) // self._n_parts]
            weight = weights.sum()
            first = part % self._n_parts * len(weights)
        self.members.add_up(data, total, weights, hard=self.hard, first=first, threads=threads)
        total /= weight
        return self.corrected(total)

    @property
    def has_parts(self) -> bool:
        return self._n_parts > 1

    @cached_property
    def _n_parts(self) -> int:
        """The most equal shares of the members that can each stand in for all."""
        fewest = self.members.fewest_to_stand_in
        if fewest is None or self.hard or self.prior is not None or np.ptp(self.member_weights):
            return 1
        common = math.gcd(self.n_members, PARTS)
        return max(
            n for n in range(1, common + 1) if not common % n and (n == 1 or n * fewest <= self.n_members)
        )

    def member_outputs(self, data: Any) -> Floats:
        """(members, rows, outputs) for encoded data."""
        return self._restored(self.members.predict_each(data, count_rows(data)))

    def predict_member(self, member: int, data: Any, rows: Ints, *, hard: bool = False) -> Floats:
        """Give one member's outputs for some of the encoded rows, in the target's unit."""
        return self._restored(self.members.predict(member, data, rows, hard=hard))

    def member_errors(self, data: Any, target: Target, n_members: int) -> ErrorSummary:
        errors = super().member_errors(data, target, n_members)
        weights = self.plan.row_weights()
        for member, unseen in self.plan.left_out(range(min(self.n_members, n_members))):
            errors += target[unseen].summary(self.predict_member(member, data, unseen), weights[unseen])
        return errors

    def _restored(self, outputs: Floats) -> Floats:
        return self.transform.restore(outputs, self.task) if self.transform else outputs

    def add_to_graph(self, graph: Graph) -> str:
        outputs = self.members.add_to_graph(graph, self._votes[0], hard=self.hard)
        if self.is_linked:
            return self.task.loss.add_inverse_link(graph, outputs)
        if self.prior is None:
            return outputs
        scaled = graph.add("Mul", outputs, self.prior)
        return graph.add("Div", scaled, graph.add("ReduceSum", scaled, np.array([1])))

    def learning_set(
        self, X: Table, y: Any, sample_weight: Any = None, groups: Any = None, columns: Columns | None = None
    ) -> tuple[Any, Target]:
        """`columns` asks for a matrix that covers the members'."""
        columns = columns or self.columns
        X = as_table(X)
        target, weights, groups = self.checked_rows(X, y, sample_weight, groups)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if columns and columns.derived:
                data = self.prepared(X, target).encoded_by(columns).matrix
            else:
                data = self.members.encode(X)
        found = Fingerprint.of(Encoded(columns, data).checked, target, weights, groups)
        if names := self.fingerprint.differences(found):
            raise ValueError(
                "This is not the data that the bag was fitted on: "
                f"there is a change in {' and '.join(names)}. Pass the same rows in the same order."
            )
        return data, target

    def prepared(self, X: Table, target: Target) -> PreparedData:
        """The learning set with the weights, groups, blocks and copies that the fit gave it."""
        plan = self.plan
        groups = plan.groups if plan.copies is None else plan.copies
        blocks = plan.traits.block_length
        if self.transform:
            target = self.transform.apply(Target(self.task, target.values))
        return PreparedData(X, target, plan.weights, groups, block_length=blocks, copies=plan.copies)

    def encode(self, X: Table, params: Mapping[str, Any] | None = None) -> Any:
        data = self.members.encode(X)
        if not params:
            return data
        if not self.learner.takes_params:
            raise TypeError(f"{type(self.estimator).__name__} takes no arguments {sorted(params)}.")
        return self.members.with_params(data, params)
