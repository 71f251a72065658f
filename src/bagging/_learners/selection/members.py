"""Fitted forward selections, and prediction with them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bagging._core import Task
from bagging._data import Columns, read_columns, write_columns
from bagging._learners.base import Members
from bagging._learners.selection.kernels import evaluate
from bagging._learners.storage import read_features, read_template
from bagging._state import Field, Writer, write_value
from bagging._util.graph import Graph
from bagging._util.types import Bools, Floats, Ints, Table
from bagging._util.words import column_label


@dataclass(frozen=True, eq=False)
class Selections(Members):
    """Models with a coefficient for every column of the whole table, whichever they were allowed."""

    template: Any  # the unfitted estimator
    columns: Columns
    task: Task
    coefs: Floats  # (members, targets, columns)
    intercepts: Floats  # (members, targets)
    features: Ints | None  # (members, columns of a draw); None is all of them, in order

    def __len__(self) -> int:
        return len(self.coefs)

    def estimator(self, member: int) -> Any:
        coefs, columns = self.coefs[[member]], self.columns
        if self.features is not None:
            features = self.features[member]
            is_first = np.isin(np.arange(len(features)), np.unique(features, return_index=True)[1])
            coefs, columns = np.where(is_first, coefs[..., features], 0), columns.take(features)
        estimator = copy.copy(self.template)
        estimator._members = Selections(
            self.template, columns, self.task, coefs, self.intercepts[[member]], None
        )
        return estimator

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        features = [part.features for part in parts if part.features is not None]
        return replace(
            parts[0],
            coefs=np.concatenate([part.coefs for part in parts]),
            intercepts=np.concatenate([part.intercepts for part in parts]),
            features=np.concatenate(features) if features else None,
        )

    def encode(self, X: Table) -> Floats:
        return complete(self.columns.encode(X), self.columns)

    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        rows = np.arange(len(data)) if rows is None else rows
        return evaluate(data, rows, self.coefs[member], self.intercepts[member])

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        """Without a mask the members collapse into one model, at the cost of one prediction."""
        if mask is not None:
            super().add_up(data, total, weights, mask=mask, first=first)
            return
        some = slice(first, first + len(weights))
        coefs = (self.coefs[some] * weights[:, None, None]).sum(axis=0)
        intercepts = (self.intercepts[some] * weights[:, None]).sum(axis=0)
        total += evaluate(data, np.arange(len(data)), coefs, intercepts)

    def write(self, out: Writer) -> dict[str, Any]:
        return {
            "template": write_value(out, self.template),
            "columns": write_columns(out, self.columns),
            "features": out.whole("features", self.features),
            "coefficients": out.floats("coefficients", self.coefs),
            "intercepts": out.floats("intercepts", self.intercepts),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any) -> Self:
        columns, template = read_columns(field["columns"]), read_template(field["template"], cls, task)
        features = read_features(field["features"], count, columns)
        coefs = field["coefficients"].floats((count, task.n_outputs, len(columns.kinds)))
        return cls(template, columns, task, coefs, field["intercepts"].floats(coefs.shape[:2]), features)

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        return graph.linear(self.coefs, self.intercepts)

    @property
    def is_additive(self) -> bool:
        return True

    def linear_terms(self) -> tuple[Floats, Floats]:
        return self.coefs, self.intercepts


def complete(data: Any, columns: Columns) -> Floats:
    """The encoded table itself, once it is known to be dense and to lack no value."""
    if not isinstance(data, np.ndarray):
        raise TypeError("ForwardSelection does not take a sparse matrix. Pass X.toarray().")
    if np.isnan(data.min()):
        row, column = np.argwhere(np.isnan(data))[0]
        raise ValueError(
            f"Input X contains NaN in column {column_label(columns.names, column)}, "
            f"row {row}. ForwardSelection takes no missing values: fill them in, as SimpleImputer does."
        )
    return data
