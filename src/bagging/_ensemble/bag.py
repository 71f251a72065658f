"""A fitted bag: all that `fit` leaves behind, and the predictions made from it."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from bagging._core import Members, Target
from bagging._data import (
    Fingerprint,
    Header,
    as_table,
    count_rows,
    read_target,
    read_weights,
    take_params,
    take_rows,
)
from bagging._ensemble.arguments import as_chances, read_groups
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.out_of_bag import Excerpt, Tally, says, score
from bagging._ensemble.uncertainty import Jackknife, Scores, Spread
from bagging._learners.adapter import AdaptedMembers, Query
from bagging._util.threads import thread_count
from bagging._util.types import Array, Floats, Table

_CHUNK_CELLS = 2**23
_CHUNK_ROWS = (256, 2**17)  # least and most


def count_threads(n_jobs: int | None, *, adapted: bool) -> int:
    """Threads for work done in this process."""
    return min(joblib.effective_n_jobs(n_jobs), thread_count(-1)) if adapted else thread_count(n_jobs)


@dataclass(frozen=True, eq=False)
class Bag:
    """Its fields are the whole fitted state. It never changes: a fit or a merge makes a new one."""

    estimator: Any  # unfitted
    members: Members
    plan: DrawPlan
    header: Header
    classes: Array | None
    n_outputs: int  # classes, or targets
    voting: str  # "soft" for regression
    member_weights: Floats
    prior: Floats | None  # class shares by which the combined probabilities are multiplied
    tally: Tally | None  # None without out-of-bag results
    fingerprint: Fingerprint
    spread: Spread | None = None  # for the intervals of a regression with out-of-bag results
    partitioned: bool = False  # fitted to a table that no machine held, so nothing here is as long as it
    excerpt: Excerpt | None = None  # which then stands in for `tally`

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def estimators(self) -> list[Any]:
        return [self.members.estimator(member) for member in range(len(self.members))]

    @cached_property
    def hard(self) -> bool:
        """Whether a member's say is its label, and not its probabilities."""
        return self.voting != "soft"

    @cached_property
    def adapted(self) -> bool:
        return isinstance(self.members, AdaptedMembers)

    @cached_property
    def oob_outputs(self) -> Floats:
        """(rows, outputs), NaN where a row was never out-of-bag."""
        return self.corrected(self.out_of_bag().mean())

    @cached_property
    def oob_score(self) -> float:
        if self.excerpt is not None:
            return self.excerpt.score
        return score(self.oob_outputs, self.out_of_bag().target, self.plan.weights)

    @cached_property
    def scores(self) -> Scores:
        """What intervals and sets are calibrated on."""
        if self.excerpt is not None:
            tally = self.excerpt.tally
            return Scores.of(self.plan.for_rows(len(tally.count)), tally, tally.mean(), self.spread)
        if self.tally is None:
            raise ValueError(
                "Intervals and sets are calibrated on out-of-bag results, and this bag has none. "
                "Fit it with oob_score=True."
            )
        return Scores.of(self.plan, self.tally, self.oob_outputs, self.spread)

    @cached_property
    def jackknife(self) -> Jackknife:
        if self.partitioned:
            raise ValueError(
                "Standard errors need every member's count of every row, which a bag fitted to a Dask "
                "collection does not hold. Use predict_interval or predict_set, or fit to data in memory."
            )
        return Jackknife.of(self.plan, len(self.members))

    @cached_property
    def _says(self) -> tuple[Floats, float]:
        weights = says(self.member_weights)
        return weights, float(np.cumsum(weights)[-1])  # added in the order of the votes, so no share passes 1

    def out_of_bag(self) -> Tally:
        if self.excerpt is not None:
            raise AttributeError(
                "A bag fitted to a Dask collection keeps oob_score_, but no result for each row. If the "
                "table fits in memory, pass it to bagging.out_of_bag(model, X, y)."
            )
        if self.tally is None:
            raise AttributeError("This bag has no out-of-bag results. Fit it with oob_score=True.")
        return self.tally

    def corrected(self, outputs: Floats) -> Floats:
        """Combined outputs, mapped back to the real class shares if the sampler asks for that."""
        if self.prior is None:
            return outputs
        scaled = outputs * self.prior
        return scaled / scaled.sum(axis=-1, keepdims=True)

    def squeezed(self, outputs: Floats) -> Floats:
        """Drop the last axis if it holds a single regression target."""
        return outputs[..., 0] if self.classes is None and self.n_outputs == 1 else outputs

    def outputs(self, data: Any, n_jobs: int | None = None) -> Floats:
        """The bag's (rows, outputs) for encoded data."""
        total = np.zeros((data.shape[0], self.n_outputs))
        threads = 1 if len(total) == 1 else count_threads(n_jobs, adapted=self.adapted)
        weights, weight = self._says
        self.members.add_up(data, total, weights, hard=self.hard, threads=threads)
        total /= weight
        return self.corrected(total)

    def member_outputs(self, data: Any) -> Floats:
        """(members, rows, outputs) for encoded data."""
        outputs = np.empty((len(self.members), data.shape[0], self.n_outputs))
        for member in range(len(outputs)):
            outputs[member] = self.members.predict(member, data)
        return outputs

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
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            data = self.members.encode(X)
        target = read_bag_target(y, n_rows, classify=self.classes is not None)
        chances = (
            self.plan.weights if sample_weight is None else as_chances(read_weights(sample_weight, n_rows))
        )
        groups = self.plan.groups if groups is None else read_groups(groups, n_rows)
        if names := self.fingerprint.differences(Fingerprint.of(data, target, chances, groups)):
            raise ValueError(
                "This is not the data that the bag was fitted on: "
                f"there is a change in {' and '.join(names)}. Pass the same rows in the same order."
            )
        return data, target

    def _chunk_rows(self, X: Table) -> int:
        width = 1 if sparse.issparse(X) else self.header.n_columns or 1
        return min(max(_CHUNK_CELLS // (width + self.n_outputs), _CHUNK_ROWS[0]), _CHUNK_ROWS[1])

    def _encode(self, X: Table, params: Mapping[str, Any] | None) -> Any:
        data = self.members.encode(X)
        if not params:
            return data
        if not isinstance(data, Query):
            raise TypeError(f"{type(self.estimator).__name__} takes no arguments {sorted(params)}.")
        return replace(data, params=params)


def read_bag_target(y: Any, n_rows: int, *, classify: bool) -> Target:
    """As in scikit-learn's bags, a y of one column is a flat y."""
    target = read_target(y, n_rows, classify=classify)
    return replace(target, flat=True) if target.n_outputs == 1 else target
