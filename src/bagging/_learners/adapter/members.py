"""Other libraries' fitted estimators, as `Members`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn import config_context, get_config

from bagging._core import Members
from bagging._data import Header, as_table, copy_of, count_rows, take_columns, take_params, take_rows
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Bools, Floats, Ints, Table

_CELLS_AT_ONCE = 2**22  # of the outputs that wait for their turn to be added


@dataclass(frozen=True, eq=False)
class Query:
    """A checked table, and further arguments for the members' methods."""

    table: Table
    params: Mapping[str, Any]

    @property
    def shape(self) -> tuple[int]:
        return (count_rows(self.table),)

    def take(self, rows: Ints) -> "Query":
        return Query(take_rows(self.table, rows), take_params(self.params, self.shape[0], rows))


class Member(NamedTuple):
    estimator: Any
    columns: Ints | None  # of X; for a precomputed kernel, the member's learning rows
    seen: Ints | None  # the positions of the classes in its draw

    def call(self, method: str, query: Query) -> Array:
        is_constant = self.seen is not None and len(self.seen) == 1
        params = {} if is_constant else query.params
        # A step that works in place must change neither the caller's table nor the next member's.
        X = copy_of(query.table) if self.columns is None else take_columns(query.table, self.columns)
        return np.asarray(getattr(self.estimator, method)(X, **params))


@dataclass(frozen=True, eq=False)
class AdaptedMembers(Members):
    members: tuple[Member, ...]
    header: Header
    classes: Array | None
    n_outputs: int

    def __len__(self) -> int:
        return len(self.members)

    def estimator(self, member: int) -> Any:
        return self.members[member].estimator

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return replace(parts[0], members=tuple(member for part in parts for member in part.members))

    def encode(self, X: Table) -> Query:
        return Query(self.header.align(as_table(X)), {})

    def predict(self, member: int, data: Query, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        fitted, query = self.members[member], data if rows is None else data.take(rows)
        shape = (query.shape[0], self.n_outputs)
        if self.classes is None:
            return fitted.call("predict", query).astype(np.float64, copy=False).reshape(shape)
        if hard or not hasattr(fitted.estimator, "predict_proba"):
            outputs = np.zeros(shape)
            outputs[np.arange(shape[0]), self._positions(fitted.call("predict", query).ravel())] = 1
            return outputs
        says = fitted.call("predict_proba", query)
        labels = getattr(fitted.estimator, "classes_", None)
        assert fitted.seen is not None
        if says.shape != (expected := (shape[0], len(fitted.seen if labels is None else labels))):
            raise ValueError(
                f"A member's predict_proba returned the shape {says.shape}. It must be {expected}: "
                "a column for each of its classes."
            )
        if labels is not None and np.array_equal(labels, self.classes):
            return says.astype(np.float64, copy=False)
        outputs = np.zeros(shape)
        outputs[:, fitted.seen if labels is None else self._positions(np.asarray(labels))] = says
        return outputs

    def add_up(
        self, data: Query, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        def term(k: int) -> tuple[Any, Any]:
            if mask is None:
                return slice(None), self.predict(first + k, data, hard=hard)
            rows = np.flatnonzero(mask[k])
            return rows, self.predict(first + k, data, rows, hard=hard) if len(rows) else 0.0

        step = 1 if threads == 1 else max(_CELLS_AT_ONCE // total.size // threads, 1) * threads
        for start in range(0, len(weights), step):
            turn = range(start, min(start + step, len(weights)))
            for k, (rows, outputs) in zip(turn, in_threads(term, turn, threads), strict=True):
                total[rows] += outputs if weights[k] == 1 else weights[k] * outputs

    def decision_function(self, data: Query) -> Floats:
        """The members' mean decision function."""
        return np.divide(sum(self._decide(member, data) for member in self.members), len(self))

    def _decide(self, member: Member, query: Query) -> Any:
        """A class that the member never saw scores as low as any other, and at most -1."""
        assert member.seen is not None
        n_seen = len(member.seen)
        scores = np.ones(query.shape) if n_seen == 1 else member.call("decision_function", query)
        if n_seen == self.n_outputs:
            return scores
        if self.n_outputs == 2:
            return scores if member.seen[0] else -scores
        if getattr(member.estimator, "decision_function_shape", None) == "ovo":
            raise ValueError("A draw lacks a class, so decision_function_shape must be 'ovr', not 'ovo'.")
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores][-n_seen:])
        outputs = np.repeat(np.minimum(scores.min(axis=1, keepdims=True), -1), self.n_outputs, axis=1)
        outputs[:, member.seen] = scores
        return outputs

    def _positions(self, labels: Array) -> Ints:
        assert self.classes is not None
        positions = np.minimum(np.searchsorted(self.classes, labels), len(self.classes) - 1)
        if (strange := self.classes[positions] != labels).any():
            raise ValueError(
                f"A member predicted {labels[strange][0]}, which is not among the labels of y. "
                "The estimator of a BaggingClassifier must be a classifier."
            )
        return positions


def in_threads(job: Callable[[int], Any], items: range, threads: int) -> list[Any]:
    """scikit-learn's settings belong to a thread, so new threads are given the caller's."""
    if threads == 1:
        return [job(item) for item in items]
    settings = get_config()

    def configured(item: int) -> Any:
        with config_context(**settings):
            return job(item)

    return map_in_threads(configured, items, threads)
