"""Survival trees: each leaf has a risk, and knows when and how its rows left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from bagging._core import Survival, Task
from bagging._learners.survival.kernels import add_leaves
from bagging._learners.tree import Forest, leaves_of
from bagging._state import Field, Writer
from bagging._util.arrays import chunks
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Bools, Floats, Ints

_WALKS_AT_ONCE = 2**17
_ROWS_AT_ONCE = 1024
_MAX_COUNT = 2**32


@dataclass(frozen=True, eq=False)
class SurvivalTrees(Forest):
    task: Survival
    exits: Any = None  # sparse (nodes of all trees, exits of the timeline): the weight of a leaf's rows

    def estimator(self, member: int) -> Any:
        estimator = super().estimator(member)
        own = self.exits[self._roots[member] : self._roots[member + 1]]
        estimator._members = replace(estimator._members, exits=own)
        return estimator

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return replace(super().join(parts), exits=sparse.vstack([part.exits for part in parts], "csr"))

    def curves(self, data: Any, times: Floats, threads: int = 1, mask: Bools | None = None) -> Floats:
        """Give each encoded row the Kaplan-Meier curve of the learning rows that share its leaves.

        Each tree has one share, which its leaf divides among its rows. The curve comes after this pooling,
        since a mean of small leaves' own curves would stay too high wherever they run out of rows.
        `mask` says which trees count for which rows.
        """
        curves = np.empty((data.shape[0], len(times)))

        def fill(rows: slice) -> None:
            block = data[rows]
            leaves = np.column_stack([leaves_of(tree, block) for tree in self.trees]) + self._roots[:-1]
            shares = self._shares[leaves]
            if mask is not None:
                shares *= mask[:, rows].T
            counts = np.zeros((len(leaves), self.exits.shape[1]))
            add_leaves(*self._arrays, leaves, shares, counts)
            curves[rows] = self.task.timeline.curves(counts, times)

        step = min(_WALKS_AT_ONCE // len(self), _ROWS_AT_ONCE)
        map_in_threads(fill, list(chunks(len(curves), step)), threads)
        return curves

    def shuffle_columns(self, *_: Any) -> bool:
        return False  # the trees' shortcut measures squared errors

    def write(self, out: Writer, *, with_columns: bool = True) -> dict[str, Any]:
        weights = self.exits.data
        are_counts = weights.max() < _MAX_COUNT and (weights == np.floor(weights)).all()
        return super().write(out, with_columns=with_columns) | {
            "exit_sizes": out.whole("exit_sizes", np.diff(self.exits.indptr)[self._is_leaf]),
            "exits": out.whole("exits", self.exits.indices),
            "exit_counts": out.whole("exit_counts", weights if are_counts else None),
            "exit_weights": out.floats("exit_weights", None if are_counts else weights),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any, columns: Any = None) -> Self:
        forest = super().read(field, count, task, header, columns)
        is_leaf = forest._is_leaf
        n_exits = forest.task.timeline.n_exits
        sizes = np.zeros(len(is_leaf) + 1, np.int64)
        sizes[1:][is_leaf] = field["exit_sizes"].whole((int(is_leaf.sum()),), n_exits + 1, least=1)
        shape = (int(sizes.sum()),)
        exits = field["exits"].whole(shape, n_exits, dtype=np.int32)
        weights: Array
        if field["exit_counts"].raw is None:
            weights = field["exit_weights"].floats(shape, 1e-100, _MAX_COUNT)
        else:
            weights = field["exit_counts"].whole(shape, _MAX_COUNT, least=1, dtype=np.float64)
        table = sparse.csr_matrix((weights, exits, np.cumsum(sizes)), shape=(len(is_leaf), n_exits))
        return replace(forest, exits=table)

    @property
    def _is_leaf(self) -> Bools:
        return np.concatenate([~self.view(member).is_split for member in range(len(self))])

    @cached_property
    def _roots(self) -> Ints:
        return np.cumsum([0, *(len(tree.nodes) for tree in self.trees)])

    @cached_property
    def _shares(self) -> Floats:
        """By node, what makes the weights of a leaf add up to 1."""
        totals = self.exits @ np.ones(self.exits.shape[1])
        return np.divide(1, totals, out=totals, where=totals > 0)

    @cached_property
    def _arrays(self) -> tuple[Ints, Array, Floats]:
        """The exits, in the one form for which the kernel is compiled."""
        weights = np.require(self.exits.data, requirements="W")
        return self.exits.indptr.astype(np.int64), self.exits.indices.astype(np.uint8), weights
