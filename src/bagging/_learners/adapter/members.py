"""Other libraries' fitted estimators, as `Members`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from scipy import sparse

from bagging._core import Task, is_pairwise
from bagging._data import Header, as_table, copy_of, count_rows, take_columns, take_rows
from bagging._learners.adapter.input_forms import TableForm, in_form
from bagging._learners.base import Members
from bagging._state import Field, Writer, read_value, write_value
from bagging._util.graph import Graph
from bagging._util.threads import in_threads
from bagging._util.types import Array, Bools, Floats, Ints, Table

_CELLS_AT_ONCE = 2**22  # of the outputs that wait for their turn to be added


@dataclass(frozen=True, eq=False)
class Query:
    """A checked table with further arguments for the members' methods. Without any, a table serves."""

    table: Table
    params: Mapping[str, Any]

    @property
    def shape(self) -> tuple[int]:
        return (count_rows(self.table),)


class Member(NamedTuple):
    estimator: Any
    columns: Ints | None  # of X; for a precomputed kernel, the member's learning rows
    seen: Ints | None  # the positions of the classes in its draw
    table: TableForm = "given"
    numbered: bool = False  # its labels are positions in `seen`

    def call(self, method: str, data: Any) -> Array:
        query = data if isinstance(data, Query) else Query(data, {})
        is_constant = self.seen is not None and len(self.seen) == 1
        params = {} if is_constant else query.params
        # A step that works in place must change neither the caller's table nor the next member's.
        X = copy_of(query.table) if self.columns is None else take_columns(query.table, self.columns)
        return np.asarray(getattr(self.estimator, method)(in_form(X, self.table), **params))


@dataclass(frozen=True, eq=False)
class AdaptedMembers(Members):
    members: tuple[Member, ...]
    fitted_header: Header
    task: Task
    columns = None

    @property
    def header(self) -> Header:
        return self.fitted_header

    def __len__(self) -> int:
        return len(self.members)

    def estimator(self, member: int) -> Any:
        return self.members[member].estimator

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return replace(parts[0], members=tuple(member for part in parts for member in part.members))

    def encode(self, X: Table) -> Table:
        return self.header.align(as_table(X))

    def with_params(self, data: Table, params: Mapping[str, Any]) -> Query:
        return Query(data, params)

    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        fitted, query = self.members[member], data if rows is None else take_rows(data, rows)
        shape = (count_rows(query), self.task.n_outputs)
        if self.task.has_residuals:
            return fitted.call("predict", query).astype(np.float64, copy=False).reshape(shape)
        if hard or not hasattr(fitted.estimator, "predict_proba"):
            outputs = np.zeros(shape)
            outputs[np.arange(shape[0]), self._positions(fitted, fitted.call("predict", query).ravel())] = 1
            return outputs
        probabilities = fitted.call("predict_proba", query)
        labels = getattr(fitted.estimator, "classes_", None)
        assert fitted.seen is not None
        if probabilities.shape != (expected := (shape[0], len(fitted.seen if labels is None else labels))):
            raise ValueError(
                f"A member's predict_proba returned the shape {probabilities.shape}. It must be {expected}: "
                "a column for each of its classes."
            )
        if labels is not None and not fitted.numbered and np.array_equal(labels, self.task.classes):
            return probabilities.astype(np.float64, copy=False)
        outputs = np.zeros(shape)
        outputs[:, fitted.seen if labels is None else self._positions(fitted, np.asarray(labels))] = (
            probabilities
        )
        return outputs

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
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

    def write(self, out: Writer) -> dict[str, Any]:
        each = [
            {
                "estimator": write_value(out, estimator),
                "columns": out.whole("columns", columns),
                "seen": out.whole("seen", seen),
                "table": table,
                "numbered": numbered,
            }
            for estimator, columns, seen, table, numbered in self.members
        ]
        return {"each": each}

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Header | None) -> Self:
        if header is None:
            field.fail("is not in a bag")
        members = []
        for each in field["each"].items(count):
            estimator = read_value(each["estimator"])
            each["estimator"].require(hasattr(estimator, "predict"), "cannot predict")
            columns = each["columns"].optional(Field.whole, (None,), header.n_columns or 0)
            seen = each["seen"].whole((None,), task.n_outputs) if task.classify else None
            each["seen"].require(seen is None or (len(seen) and (np.diff(seen) > 0).all()), "does not rise")
            table: Any = each["table"].choice(get_args(TableForm))
            members.append(Member(estimator, columns, seen, table, each["numbered"].flag()))
        return cls(tuple(members), header, task)

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        if self.is_additive and (terms := self.linear_terms()):
            return graph.linear(*terms)
        first = self.estimator(0)
        steps = ", ".join(type(step).__name__ for _, step in getattr(first, "steps", ()))
        raise ValueError(
            f"Cannot export a bag of {type(first).__name__}{steps and f' ({steps})'} to ONNX. Its members "
            "must be this package's learners, or scikit-learn's LinearRegression, Ridge, Lasso or ElasticNet."
        )

    @property
    def is_additive(self) -> bool:
        """Other estimators with a `coef_` may apply a link."""
        from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge

        return type(self.estimator(0)) in (LinearRegression, Ridge, Lasso, ElasticNet)

    def linear_terms(self) -> tuple[Floats, Floats] | None:
        first, width = self.estimator(0), self.header.n_columns or 1
        if not all(hasattr(first, name) for name in ("coef_", "intercept_")) or is_pairwise(first):
            return None
        coefs = np.zeros((len(self), self.task.n_outputs, width))
        intercepts = np.zeros(coefs.shape[:2])
        for k, (estimator, columns, *_) in enumerate(self.members):
            own = estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_
            places = np.arange(width) if columns is None else columns
            np.add.at(coefs[k].T, places, np.reshape(own, (self.task.n_outputs, -1)).T)
            intercepts[k] = estimator.intercept_
        return coefs, intercepts

    def decision_function(self, data: Any) -> Floats:
        """The members' mean decision function."""
        return np.divide(sum(self._decide(member, data) for member in self.members), len(self))

    def _decide(self, member: Member, query: Any) -> Any:
        """A class that the member never saw scores as low as any other, and at most -1."""
        assert member.seen is not None
        n_seen = len(member.seen)
        scores = np.ones(count_rows(query)) if n_seen == 1 else member.call("decision_function", query)
        if n_seen == self.task.n_outputs:
            return scores
        if self.task.n_outputs == 2:
            return scores if member.seen[0] else -scores
        if getattr(member.estimator, "decision_function_shape", None) == "ovo":
            raise ValueError("A draw lacks a class, so decision_function_shape must be 'ovr', not 'ovo'.")
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores][-n_seen:])
        outputs = np.repeat(np.minimum(scores.min(axis=1, keepdims=True), -1), self.task.n_outputs, axis=1)
        outputs[:, member.seen] = scores
        return outputs

    def _positions(self, member: Member, labels: Array) -> Ints:
        assert member.seen is not None
        known = np.arange(len(member.seen)) if member.numbered else self.task.classes
        positions = np.minimum(np.searchsorted(known, labels), len(known) - 1)
        if (strange := known[positions] != labels).any():
            raise ValueError(
                f"A member predicted {labels[strange][0]}, which is not among the labels of y. "
                "A learner that is bagged for classes must be a classifier."
            )
        return member.seen[positions] if member.numbered else positions
