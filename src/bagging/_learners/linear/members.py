"""Fitted linear models, and prediction with them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._core import Task
from bagging._learners.numeric import NumericMembers, as_votes
from bagging._state import Field, Writer
from bagging._util.arrays import chunks
from bagging._util.graph import Graph
from bagging._util.types import Bools, Floats, Ints

_SCORES_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class LinearModels(NumericMembers):
    """A score for each class or target. Inputs that a member was not allowed have coefficients of zero."""

    coefs: Floats  # (members, outputs, inputs)
    intercepts: Floats  # (members, outputs)

    by_member = ("coefs", "intercepts")

    def narrowed(self, places: Ints) -> dict[str, Any]:
        return {"coefs": self.coefs[..., places] / np.bincount(places)[places]}

    def add_block(
        self, inputs: Floats, total: Floats, weights: Floats, first: int, mask: Bools | None, hard: bool
    ) -> None:
        coefs, intercepts = (terms[first : first + len(weights)] for terms in (self.coefs, self.intercepts))
        if mask is not None:  # a product for each member, whose bits then survive a warm start
            for k, rows in enumerate(map(np.flatnonzero, mask)):
                [outputs] = self._outputs(inputs[rows], coefs[k : k + 1], intercepts[k : k + 1], hard)
                total[rows] += weights[k] * outputs.T
        elif self.task.classify:
            for some in chunks(len(weights), _SCORES_AT_ONCE // total.size):
                outputs = self._outputs(inputs, coefs[some], intercepts[some], hard)
                outputs *= weights[some, None, None]
                outputs[0] += total.T
                total[:] = outputs.sum(axis=0).T
        else:  # the sum of linear regressions is one too
            total += inputs @ np.tensordot(weights, coefs, 1).T + weights @ intercepts

    def _outputs(self, inputs: Floats, coefs: Floats, intercepts: Floats, hard: bool) -> Floats:
        """(members, outputs, rows)."""
        scores = (coefs.reshape(intercepts.size, -1) @ inputs.T).reshape(*intercepts.shape, inputs.shape[0])
        scores += intercepts[..., None]
        if self.task.has_residuals:
            return scores
        if hard:
            return as_votes(scores)
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def slopes(self) -> tuple[Floats, Floats]:
        """The (members, outputs, columns) coefficients and the intercepts, in the columns' own units."""
        numeric, kinds = self.numeric, self.columns.kinds
        if (
            "category" in kinds
            or self.columns.derived
            or not numeric.width == numeric.n_numbers == len(kinds)
        ):
            raise AttributeError(
                "There is no coef_ or intercept_: a column with knots, levels or gaps has no one slope, and "
                "neither has one from which others are derived."
            )
        coefs = self.coefs * numeric.factor
        return coefs, self.intercepts - (coefs * numeric.centre).sum(axis=2)

    @property
    def is_additive(self) -> bool:
        return self.task.has_residuals

    def linear_terms(self) -> tuple[Floats, Floats] | None:
        return self.slopes() if self.is_additive else None

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        add, inputs = graph.add, self.numeric.add_to_graph(graph, self.columns)
        shares = self.shares(weights)
        if self.task.has_residuals:
            coefs = np.tensordot(shares, self.coefs, 1).T
            return add("Add", add("MatMul", inputs, coefs), shares @ self.intercepts)
        scores = add("MatMul", inputs, self.coefs.reshape(self.intercepts.size, -1).T)
        scores = add("Add", add("Reshape", scores, np.array([0, *self.intercepts.shape])), self.intercepts)
        outputs = graph.votes(scores, self.task.n_outputs, hard=hard)
        return add("ReduceSum", add("Mul", outputs, shares[:, None]), np.array([1]), keepdims=0)

    def write(self, out: Writer) -> dict[str, Any]:
        return super().write(out) | {
            "coefficients": out.floats("coefficients", self.coefs),
            "intercepts": out.floats("intercepts", self.intercepts),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any) -> Self:
        shared = cls.read_shared(field, count, task)
        coefs = field["coefficients"].floats((count, task.n_outputs, shared[3].width))
        return cls(*shared, coefs, field["intercepts"].floats(coefs.shape[:2]))
