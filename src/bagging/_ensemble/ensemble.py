"""What a fitted bag and a blend of bags have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from bagging._core import ErrorSummary, Target, Task
from bagging._data import (
    Columns,
    Encoded,
    Fingerprint,
    Header,
    PreparedData,
    Summary,
    as_table,
    count_rows,
    read_groups,
    read_target,
    read_weights,
    relative_weights,
    take_params,
    take_rows,
)
from bagging._ensemble.digest import Digest, attempted, obtained
from bagging._ensemble.draws import DrawPlan, NoRowsError
from bagging._ensemble.out_of_bag import Accumulator, NeverOutOfBag, find_never_out_of_bag
from bagging._ensemble.uncertainty import ConformalScores, ResidualScale, fit_residual_scale
from bagging._ensemble.watch import MANY_ROWS, Watch
from bagging._export import Graph
from bagging._learners.base import Members
from bagging._state import KeepsLayout, Writer
from bagging._util.caches import state_without_caches
from bagging._util.types import Array, Floats, Ints, Table

PARTS = 4  # of an ensemble; over all of them, each member votes equally often
_CHUNK_CELLS = 2**23
_CHUNK_ROWS = (256, 2**17)  # least and most


@dataclass(frozen=True, eq=False)
class _MayLackRows(KeepsLayout):
    digest: Digest | None = field(default=None, kw_only=True)  # in place of the record of each row
    summary: Summary | None = field(default=None, kw_only=True)  # of each column; older files have none


class Ensemble(_MayLackRows, ABC):
    """A frozen dataclass that predicts, and that knows how well it does so out-of-bag."""

    noun: ClassVar[str]  # in messages
    is_calibrated: ClassVar[bool]  # on out-of-bag rows, whatever its draws were
    members: Members | None  # None if they are unlike, so that none is typical
    prior: Floats | None
    partitioned: bool
    plan: DrawPlan  # which has the weights, groups and blocks of the fit
    fingerprint: Fingerprint
    accumulator: Accumulator | None
    residual_scale: ResidualScale | None

    __getstate__ = state_without_caches

    @property
    @abstractmethod
    def task(self) -> Task: ...

    @property
    @abstractmethod
    def header(self) -> Header: ...

    @property
    @abstractmethod
    def columns(self) -> Columns | None:
        """By which `encode` makes a matrix. None if it leaves the table in its container."""

    @property
    @abstractmethod
    def n_members(self) -> int: ...

    @abstractmethod
    def describe(self) -> str:
        """The start of a sentence, such as "A bag of 100 trees"."""

    @abstractmethod
    def encode(self, X: Table, params: Mapping[str, Any] | None = None) -> Any:
        """Check the user's table, and give it the form that `outputs` reads. `params` are for the members."""

    @abstractmethod
    def learning_set(
        self, X: Table, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> tuple[Any, Target]:
        """Encode the data of the fit, and refuse any other. Weights and groups need not be given again."""

    @abstractmethod
    def outputs(self, data: Any, n_jobs: int | None = None, part: int | None = None) -> Floats:
        """(rows, outputs) for encoded data. In a `part`, only a share of the members votes."""

    @property
    @abstractmethod
    def has_parts(self) -> bool:
        """Whether a part has fewer members than the whole."""

    @abstractmethod
    def add_to_graph(self, graph: Graph) -> str:
        """`outputs` as ONNX operators."""

    @abstractmethod
    def count_threads(self, n_jobs: int | None) -> int: ...

    @abstractmethod
    def out_of_bag(self) -> Accumulator: ...

    @property
    @abstractmethod
    def oob_outputs(self) -> Floats:
        """(rows, outputs), NaN where a row was never out-of-bag."""

    @abstractmethod
    def with_out_of_bag(self, data: Any, target: Target, threads: int) -> Self:
        """The same with an `accumulator`, worked out from its `learning_set` if it has none."""

    @abstractmethod
    def with_bags(self, change: Callable[[Any], Any]) -> Self:
        """Apply `change` to each bag in it."""

    @abstractmethod
    def without_rows(self) -> Self:
        """Replace the record of each row by a `digest`."""

    def predictions(self, outputs: Floats) -> Array:
        """Turn outputs into numbers or labels, by the threshold if there is one."""
        if self.threshold is None:
            return self.task.predictions(outputs)
        return self.task.classes[self.threshold.choose(outputs)]

    def to_write(self, out: Writer) -> Self:
        """Give the ensemble with its rows or without, as the writer asks."""
        if out.with_rows and self.digest:
            raise NoRowsError.of("A file with rows needs")
        return self.without_rows() if out.with_rows is False and not self.digest else self

    def checked_rows(
        self, X: Table, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[Target, Floats | None, Ints | None]:
        """Read the learning set's target, weights and groups. The last two default to the plan's."""
        n_rows = count_rows(X)
        if n_rows != self.plan.n_rows:
            raise ValueError(f"The bag was fitted on {self.plan.n_rows} rows, and this data has {n_rows}.")
        target = read_target(y, n_rows, type(self.task), multi_output=self.task.n_targets > 1)
        weights = self.plan.weights
        if sample_weight is not None:
            weights = relative_weights(read_weights(sample_weight, n_rows))
        groups = self.plan.given_groups if groups is None else read_groups(groups, n_rows)
        return target.weighted(weights), weights, groups

    def _digested(self, **parts: Any) -> Digest:
        score = self.oob_score if hasattr(self, "oob_score") else None
        return Digest(score, attempted(lambda: self.conformal_scores), **parts)

    def _check_rows(self) -> None:
        if self.accumulator is None and self.digest and self.digest.score is not None:
            raise NoRowsError.of("Out-of-bag results by row need")

    def _scale_of_rows(self, data: PreparedData, sums: Accumulator, threads: int) -> ResidualScale | None:
        """Fit the residual scale again if it has lost its rows. `data.X` is as `learning_set` gives it."""
        scale = self.residual_scale
        if scale is None or len(scale.out_of_bag) or self.partitioned:
            return scale
        forms = {"table": data.X, "prediction": None}
        X = Encoded(self.columns, data.X) if scale.reads == "encoded" else forms[scale.reads]
        return fit_residual_scale(replace(data, X=X, target=sums.target), self.plan, sums.mean(), threads)

    @property
    def member_noun(self) -> str:
        return Members.noun

    def member_errors(self, data: Any, target: Target, n_members: int) -> ErrorSummary:
        """Try the first members on the rows that they left out. It is empty if no member is typical."""
        return target[:0].constant_summary(None)

    @property
    def is_optimistic(self) -> bool:
        """Whether the members were shaped by the rows that they left out."""
        return False

    @property
    def has_columns(self) -> bool:
        """Whether it reads a table with a column for each input, and not texts, records or a kernel."""
        return self.header.n_columns is not None

    def check_columns(self) -> None:
        if not self.has_columns:
            raise ValueError(
                "This needs a table with a column for each input, and the bag was fitted on texts, records "
                "or a precomputed kernel. Turn them into columns before the bag."
            )

    @cached_property
    def never_out_of_bag(self) -> NeverOutOfBag | None:
        sums = self.accumulator
        return None if sums is None else find_never_out_of_bag(sums.count, self.plan.weights, sums.target)

    @property
    def is_judged(self) -> bool:
        """Whether the rows that were out-of-bag can stand for all."""
        return self.never_out_of_bag is None or not self.never_out_of_bag.is_serious

    @cached_property
    def oob_score(self) -> float:
        if self.digest and self.digest.score is not None:
            return self.digest.score
        if not self.is_judged:
            return math.nan
        return self.out_of_bag().target.summary(self.oob_outputs, self.plan.weights).score()

    @cached_property
    def conformal_scores(self) -> ConformalScores:
        """What intervals and sets are calibrated on."""
        if self.digest and self.digest.conformal_scores:
            return obtained(self.digest.conformal_scores)
        return self._calibrate()

    def _calibrate(self) -> ConformalScores:
        sums = self.out_of_bag()
        return ConformalScores.of(self.plan, sums.target, self.oob_outputs, sums.count, self.residual_scale)

    @cached_property
    def watch(self) -> Watch | None:
        return Watch(self.summary, self.columns) if self.summary else None

    def in_chunks(
        self, job: Callable[[Any], Array], X: Table, params: Mapping[str, Any] | None = None, axis: int = 0
    ) -> Array:
        """`job(encoded X)`, a chunk of rows at a time. The rows are `axis` of its result."""
        n_rows = len(X) if isinstance(X, list) else (getattr(X, "shape", None) or (0,))[0]
        if n_rows <= _CHUNK_ROWS[0] or n_rows <= (step := self._chunk_rows(X)):
            data = self.encode(X, params)
            if n_rows >= MANY_ROWS and self.watch:
                self.watch.check(data, self.outputs)
            return job(data)
        table, result = as_table(X), None
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            data = self.encode(take_rows(table, rows), take_params(params or {}, n_rows, rows))
            if start <= n_rows // 2 < rows.stop and self.watch:  # the middle is typical of a sorted table too
                self.watch.check(data, self.outputs)
            part = job(data)
            if result is None:
                result = np.empty((*part.shape[:axis], n_rows, *part.shape[axis + 1 :]), part.dtype)
            result[(slice(None),) * axis + (rows,)] = part
        assert result is not None
        return result

    def _chunk_rows(self, X: Table) -> int:
        n_columns = self.columns.width if self.columns else self.header.n_columns or 1
        width = 1 if sparse.issparse(X) else n_columns
        return min(max(_CHUNK_CELLS // (width + self.task.n_outputs), _CHUNK_ROWS[0]), _CHUNK_ROWS[1])
