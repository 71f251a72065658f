"""The door to the growing kernels: it owns their memory and hands out finished trees."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from bagging._core import Target
from bagging._data import Encoded, PreparedData
from bagging._learners.tree.engine.grow import grow
from bagging._learners.tree.engine.layout import Tree
from bagging._learners.tree.engine.ranks import rank_columns
from bagging._learners.tree.engine.state import Problem
from bagging._learners.tree.engine.work import Work, allocate
from bagging._learners.tree.rules import Rules
from bagging._util.types import Array, Ints

MAX_ROWS = 2**29  # node numbers, up to twice the rows, are 32 bits wide


class Grower:
    """Grows trees on one dense learning set, from any number of threads."""

    def __init__(self, prepared: PreparedData, encoded: Encoded, rules: Rules, threads: int) -> None:
        (columns, X), target = encoded, prepared.target
        if len(X) > MAX_ROWS:
            raise ValueError(f"A tree takes up to {MAX_ROWS} rows, and X has {len(X)}.")
        # Ranks hold their matrix, so its id stays its own. Only classes change the order of the rows.
        key = "ranks", id(X), target.task.classify and target
        self.ranks = prepared.shared(
            key, lambda: rank_columns(X, columns.is_category, _order(target), threads)
        )
        self.problem = _problem(target, self.ranks.order, rules)
        self._idle: list[Work] = []

    def grow(self, weights: Array, features: Ints | None, seeds: Sequence[int]) -> list[Tree]:
        """A tree for each row of `weights`, on the columns in the same row of `features` or on all."""
        n_trees, n_columns = len(weights), self.ranks.n_columns
        if features is None:
            features = np.tile(np.arange(n_columns * (self.problem.max_features < n_columns)), (n_trees, 1))
        are_counts = self.problem.classify and weights.dtype.kind == "i" and weights.sum() < 2**31
        amount = np.int32 if are_counts else np.float64
        arguments = np.asarray(weights, amount), np.sort(features).astype(np.int32), np.array(seeds, np.int64)
        ends = np.zeros((n_trees, 3), np.int64)
        work = self._work(2 * weights.size, amount)
        while not grow(self.ranks, self.problem, work, *arguments, ends):
            if self.problem.stop[0]:
                raise InterruptedError("The fit was cancelled.")
            work = allocate(self.ranks, self.problem, tuple(work.out.capacity * (1, 4, 4)), amount)
        nodes, table, subsets = (
            part[:end].copy()
            for part, end in zip((work.out.nodes, work.out.table, work.out.subsets), ends[-1], strict=True)
        )
        self._idle.append(work)
        table, ends[:, 1] = table.reshape(-1, self.problem.n_outputs), ends[:, 1] // self.problem.n_outputs
        edges = [[0, 0, 0], *ends.tolist()]
        return [
            Tree(nodes[a[0] : b[0]], table[a[1] : b[1]], subsets[a[2] : b[2]]) for a, b in pairwise(edges)
        ]

    def cancel(self) -> None:
        self.problem.stop[0] = 1

    def _work(self, n_nodes: int, amount: type) -> Work:
        """Memory that was used before is already mapped, and in the cache."""
        with suppress(IndexError):
            work = self._idle.pop()
            if work.out.capacity[0] >= n_nodes and work.tile.sums.dtype == amount:
                return work
        capacity = n_nodes, 4 * n_nodes, 2 * n_nodes + self.ranks.max_levels
        return allocate(self.ranks, self.problem, capacity, amount)


def _order(target: Target) -> Array:
    """The rows, class by class."""
    if not target.task.classify:
        return np.arange(len(target.values), dtype=np.int32)
    labels = target.values.astype(np.min_scalar_type(target.n_outputs))  # small types get a radix sort
    return np.argsort(labels, kind="stable").astype(np.int32)


def _problem(target: Target, order: Array, rules: Rules) -> Problem:
    classify, unit = target.task.classify, 1.0
    labels, targets = np.zeros(0, np.int32), np.zeros(0)
    if classify:
        labels = target.values[order]
    else:
        # A power of two changes no digit, and keeps the squares of huge and tiny targets in range.
        unit = math.ldexp(0.5, math.frexp(np.abs(target.values).max())[1])
        targets = (target.values[order] / unit).reshape(-1)
    return Problem(
        classify=classify, n_outputs=target.n_outputs, labels=labels, targets=targets, unit=unit,
        stop=np.zeros(1, np.int32), **rules._asdict(),
    )  # fmt: skip
