"""A fitted bag: all that `fit` leaves behind, and the predictions made from it."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from bagging._core import Learner, Members, Target, Task, vote_weights
from bagging._data import (
    Columns,
    Fingerprint,
    Header,
    PreparedData,
    as_chances,
    as_table,
    count_rows,
    read_groups,
    read_target,
    read_weights,
    take_params,
    take_rows,
)
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.out_of_bag import Accumulator, CalibrationSample, Unjudged, find_unjudged
from bagging._ensemble.uncertainty import ConformalScores, Jackknife, ResidualScale
from bagging._export import Graph
from bagging._learners import learner_for
from bagging._util.types import Array, Floats, Table
from bagging._vote_rules import Voting

_CHUNK_CELLS = 2**23
_CHUNK_ROWS = (256, 2**17)  # least and most


@dataclass(frozen=True, eq=False)
class Bag:
    """Its fields are the whole fitted state. It never changes: a fit or a merge makes a new one."""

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

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def task(self) -> Task:
        return self.members.task

    @property
    def header(self) -> Header:
        return self.members.header

    @property
    def columns(self) -> Columns | None:
        return self.members.columns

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
        """(rows, outputs), NaN where a row was never out-of-bag."""
        return self.corrected(self.out_of_bag().mean())

    @cached_property
    def unjudged(self) -> Unjudged | None:
        sums = self.accumulator
        return None if sums is None else find_unjudged(sums.count, self.plan.weights, sums.target)

    @property
    def is_judged(self) -> bool:
        """Whether the rows that were out-of-bag can stand for all."""
        return self.unjudged is None or not self.unjudged.is_serious

    @cached_property
    def oob_score(self) -> float:
        if self.sample is not None:
            return self.sample.score
        if not self.is_judged:
            return math.nan
        return self.out_of_bag().target.summary(self.oob_outputs, self.plan.weights).score()

    @cached_property
    def scores(self) -> ConformalScores:
        """What intervals and sets are calibrated on."""
        if self.sample is not None:
            sums = self.sample.accumulator
            plan = self.plan.for_rows(len(sums.count))
            return ConformalScores.of(plan, sums.target, sums.mean(), sums.count, self.residual_scale)
        if self.accumulator is None:
            raise ValueError(
                "Intervals and sets are calibrated on out-of-bag results, and this bag has none. "
                "Fit it with oob_score=True."
            )
        sums = self.accumulator
        return ConformalScores.of(self.plan, sums.target, self.oob_outputs, sums.count, self.residual_scale)

    @cached_property
    def jackknife(self) -> Jackknife:
        if self.partitioned:
            raise ValueError(
                "Standard errors need every member's count of every row, which a bag fitted to a Dask "
                "collection does not hold. Use predict_interval or predict_set, or fit to data in memory."
            )
        return Jackknife.of(self.plan, len(self.members))

    @cached_property
    def _votes(self) -> tuple[Floats, float]:
        weights = vote_weights(self.member_weights)
        return weights, float(np.cumsum(weights)[-1])  # added in the order of the votes, so no share passes 1

    def out_of_bag(self) -> Accumulator:
        if self.sample is not None:
            raise AttributeError(
                "A bag fitted to a Dask collection keeps oob_score_, but no result for each row. If the "
                "table fits in memory, pass it to bagging.out_of_bag(model, X, y)."
            )
        if self.accumulator is None:
            raise AttributeError("This bag has no out-of-bag results. Fit it with oob_score=True.")
        return self.accumulator

    def corrected(self, outputs: Floats) -> Floats:
        """Combined outputs, mapped back to the real class shares if the sampler asks for that."""
        if self.prior is None:
            return outputs
        scaled = outputs * self.prior
        return scaled / scaled.sum(axis=-1, keepdims=True)

    def outputs(self, data: Any, n_jobs: int | None = None) -> Floats:
        """The bag's (rows, outputs) for encoded data."""
        total = np.zeros((count_rows(data), self.task.n_outputs))
        threads = 1 if len(total) == 1 else self.learner.count_threads(n_jobs)
        weights, weight = self._votes
        self.members.add_up(data, total, weights, hard=self.hard, threads=threads)
        total /= weight
        return self.corrected(total)

    def member_outputs(self, data: Any) -> Floats:
        """(members, rows, outputs) for encoded data."""
        return self.members.predict_each(data, count_rows(data))

    def add_to_graph(self, graph: Graph) -> str:
        """`outputs` as ONNX operators."""
        outputs = self.members.add_to_graph(graph, self._votes[0], hard=self.hard)
        if self.prior is None:
            return outputs
        scaled = graph.add("Mul", outputs, self.prior)
        return graph.add("Div", scaled, graph.add("ReduceSum", scaled, np.array([1])))

    def in_chunks(
        self, job: Callable[[Any], Array], X: Table, params: Mapping[str, Any] | None = None, axis: int = 0
    ) -> Array:
        """`job(encoded X)`, a chunk of rows at a time. The rows are `axis` of its result."""
        n_rows = len(X) if isinstance(X, list) else (getattr(X, "shape", None) or (0,))[0]
        if n_rows <= _CHUNK_ROWS[0] or n_rows <= (step := self._chunk_rows(X)):
            return job(self._encode(X, params))
        table, result = as_table(X), None
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            part = job(self._encode(take_rows(table, rows), take_params(params or {}, n_rows, rows)))
            if result is None:
                result = np.empty((*part.shape[:axis], n_rows, *part.shape[axis + 1 :]), part.dtype)
            result[(slice(None),) * axis + (rows,)] = part
        assert result is not None
        return result

    def learning_set(
        self, X: Table, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> tuple[Any, Target]:
        """Encode the data of the fit, and refuse any other. Weights and groups need not be given again."""
        if (n_rows := count_rows(X := as_table(X))) != self.plan.n_rows:
            raise ValueError(f"The bag was fitted on {self.plan.n_rows} rows, and this data has {n_rows}.")
        target = read_target(y, n_rows, classify=self.task.classify)
        chances = (
            self.plan.weights if sample_weight is None else as_chances(read_weights(sample_weight, n_rows))
        )
        groups = self.plan.groups if groups is None else read_groups(groups, n_rows)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            data = self.members.encode(X)
            if self.columns and self.columns.means:  # in learning rows they are cross-fitted
                plan, encoding = self.plan, self.learner.encoding(self.estimator)
                assert encoding
                blocks = plan.traits.block_length
                again = PreparedData(self.header.align(X), target, plan.weights, plan.groups, {}, blocks)
                data = again.encoded(encoding).matrix
        if names := self.fingerprint.differences(Fingerprint.of(data, target, chances, groups)):
            raise ValueError(
                "This is not the data that the bag was fitted on: "
                f"there is a change in {' and '.join(names)}. Pass the same rows in the same order."
            )
        return data, target

    def _chunk_rows(self, X: Table) -> int:
        width = 1 if sparse.issparse(X) else self.header.n_columns or 1
        return min(max(_CHUNK_CELLS // (width + self.task.n_outputs), _CHUNK_ROWS[0]), _CHUNK_ROWS[1])

    def _encode(self, X: Table, params: Mapping[str, Any] | None) -> Any:
        data = self.members.encode(X)
        if not params:
            return data
        if not self.learner.takes_params:
            raise TypeError(f"{type(self.estimator).__name__} takes no arguments {sorted(params)}.")
        return self.members.with_params(data, params)
