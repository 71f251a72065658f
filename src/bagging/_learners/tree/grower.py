"""The door to the growing kernels: it owns their memory and hands out finished trees."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bagging._core import MultiClassification, Target
from bagging._data import Encoded, PreparedData
from bagging._learners.tree.constraints import clip_to_limits
from bagging._learners.tree.engine.grow import two_rows
from bagging._learners.tree.engine.grow.loop import grow
from bagging._learners.tree.engine.grow.ranks import rank_columns
from bagging._learners.tree.engine.grow.state import Matrix, Problem, Ranks
from bagging._learners.tree.engine.grow.values import with_values
from bagging._learners.tree.engine.grow.work import Work, allocate, needs_cells, with_general_parts
from bagging._learners.tree.engine.layout import NODE, Statistics, Tree
from bagging._learners.tree.engine.simd.packing import Packed
from bagging._learners.tree.rules import Rules
from bagging._learners.tree.view import TreeView, has_labels
from bagging._util.types import Array, Floats, Ints

MAX_ROWS = 2**29  # node numbers, up to twice the rows, are 32 bits wide
_FLAGS = "has_labels", "entropy", "poisson"  # of `Problem`; the general kernel reads them as it runs


class _Kernel(NamedTuple):
    """A form of `grow`. The commonest have one each, and all others share a general one."""

    amount: type  # of the weights: int32 for counts of classes, which is quicker, or float64
    is_general: bool


class Grower:
    """Grows trees on one dense learning set, from any number of threads."""

    def __init__(
        self, prepared: PreparedData, encoded: Encoded, rules: Rules, directions: Ints | None, threads: int
    ) -> None:
        (columns, X), target = encoded, prepared.target
        if len(X) > MAX_ROWS:
            raise ValueError(f"A tree takes up to {MAX_ROWS} rows, and X has {len(X)}.")
        self.criterion, self.directions = rules.criterion, directions
        is_category = columns.is_category if directions is None else columns.is_category & (directions == 0)
        ordered = np.flatnonzero(columns.is_category & ~is_category).tolist()
        self._ordered_levels = {column: np.arange(float(len(columns.levels[column]))) for column in ordered}
        self.ranks: Ranks | None = None
        if rules.splitter == "best":
            # X is kept with its ranks, so its id stays its own. Only classes change the order of the rows.
            key = "ranks", id(X), has_labels(target.task) and target, is_category.tobytes()
            _, order, self.ranks = prepared.shared(
                key, lambda: (X, rows := _order(target), rank_columns(X, is_category, rows, threads))
            )
        else:
            order = _order(target)
        max_levels = max((len(columns.levels[column]) for column in np.flatnonzero(is_category)), default=0)
        flags = is_category.astype(np.int32)
        matrix = Matrix(len(X), X.shape[1], X.reshape(-1), order, flags, max_levels, np.zeros_like(flags))
        self.matrix = matrix if self.ranks else with_values(matrix, threads)
        problem = _problem(target, order, rules)
        self.problem = problem._replace(splits_two_rows=int(two_rows.suits(self.matrix, problem)))
        self._packed = Packed(self.matrix), self.ranks and Packed(self.ranks)
        runtime: Any = {name: int(getattr(self.problem, name)) for name in _FLAGS}
        self._problems = {False: Packed(self.problem), True: Packed(self.problem._replace(**runtime))}
        self._idle: dict[_Kernel, list[Packed]] = defaultdict(list)

    def grow(self, weights: Array, features: Ints | None, seeds: Sequence[int]) -> list[Tree]:
        """A tree for each row of `weights`, on the columns in the same row of `features` or on all."""
        n_trees, n_columns, kernel = len(weights), self.matrix.n_columns, self._kernel(weights)
        if features is None:
            has_pool = self.problem.max_features < n_columns or self.ranks is None
            features = np.tile(np.arange(n_columns * has_pool), (n_trees, 1))
        pools = np.sort(features).astype(np.int32)
        draws: Any = np.asarray(weights, kernel.amount), pools, np.array(seeds, np.int64)
        work, ends = self._work(kernel, 2 * weights.size), np.zeros((n_trees, 4), np.int64)
        while not grow(*self._packed, self._problems[kernel.is_general], work, *draws, ends):
            if self.problem.stop[0]:
                raise InterruptedError("The fit was cancelled.")
            work = self._allocate(kernel, tuple(work.fields.out.capacity * (1, 4, 4)))
        trees, labelled = self._copy_out(work.fields, ends), bool(self.problem.has_labels)
        self._idle[kernel].append(work)
        if self.directions is not None:
            trees = [clip_to_limits(TreeView(tree, labelled), self.directions) for tree in trees]
        if self._ordered_levels:
            trees = [TreeView(tree, labelled).with_subsets(self._ordered_levels) for tree in trees]
        return trees

    def cancel(self) -> None:
        self.problem.stop[0] = 1

    def _kernel(self, weights: Array) -> _Kernel:
        problem, is_best = self.problem, self.ranks is not None
        has_cells = is_best and problem.has_labels and needs_cells(self.matrix, problem.n_outputs)
        if has_cells or problem.poisson or self.directions is not None or (problem.entropy and not is_best):
            return _Kernel(np.float64, is_general=True)
        if problem.has_labels and weights.dtype.kind == "i" and _add_up_to_less(weights, 2**31):
            return _Kernel(np.int32, is_general=False)
        return _Kernel(np.float64, is_general=bool(problem.entropy or (problem.has_labels and not is_best)))

    def _work(self, kernel: _Kernel, n_nodes: int) -> Packed:
        """Memory that was used before is already mapped, and in the cache."""
        with suppress(IndexError):
            if (work := self._idle[kernel].pop()).fields.out.capacity[0] >= n_nodes:
                return work
        return self._allocate(kernel, (n_nodes, 4 * n_nodes, 2 * n_nodes + self.matrix.max_levels))

    def _allocate(self, kernel: _Kernel, capacity: tuple[int, int, int]) -> Packed:
        work = allocate(self.matrix, self.ranks, self.problem, capacity, kernel.amount)
        if kernel.is_general:
            work = with_general_parts(work, self.problem, self.criterion == "poisson", self.directions)
        return Packed(work)

    def _copy_out(self, work: Work, ends: Ints) -> list[Tree]:
        """The trees share one copy of each array. `ends` has each tree's `Results.used`."""
        out, (n_nodes, n_cells, n_words, n_leaves), n_outputs = work.out, ends[-1], self.problem.n_outputs
        nodes = out.nodes[:n_nodes].view(np.uint8).copy().view(NODE)  # NumPy would copy each field by itself
        subsets = out.subsets[:n_words].copy()
        table = out.table[:n_cells].reshape(-1, n_outputs).copy()
        rows, weights = out.leaf_rows[:n_leaves].copy(), out.leaf_weights[:n_leaves].copy()
        impurity = out.leaf_impurity[:n_leaves].copy() if self.criterion not in ("gini", "entropy") else None
        trees = []
        for a, b in pairwise([[0, 0, 0, 0], *(ends // (1, n_outputs, 1, 1)).tolist()]):
            own = slice(a[3], b[3])
            statistics = Statistics(
                self.criterion, rows[own], weights[own], None if impurity is None else impurity[own]
            )
            trees.append(Tree(nodes[a[0] : b[0]], table[a[1] : b[1]], subsets[a[2] : b[2]], statistics))
        return trees


def as_numbers(target: Target) -> Floats:
    """(rows, outputs). Several targets of classes are grown as a regression on their 0/1 indicators."""
    task = target.task
    return task.indicators(target.values) if isinstance(task, MultiClassification) else target.values


def unit_of(values: Floats) -> float:
    """A power of two changes no digit, and keeps the squares of huge and tiny targets in range."""
    return math.ldexp(0.5, math.frexp(np.abs(values).max())[1])


def _add_up_to_less(counts: Array, limit: int) -> bool:
    """In each row. The highest count is quicker to find, and nearly always shows it."""
    return int(counts.max()) * counts.shape[1] < limit or counts.sum(axis=1).max() < limit


def _order(target: Target) -> Array:
    """The rows, class by class."""
    if not has_labels(target.task):
        return np.arange(len(target.values), dtype=np.int32)
    labels = target.values.astype(np.min_scalar_type(target.n_outputs))  # small types get a radix sort
    return np.argsort(labels, kind="stable").astype(np.int32)


def _problem(target: Target, order: Array, rules: Rules) -> Problem:
    labelled, unit = has_labels(target.task), 1.0
    labels, targets = np.zeros(0, np.int32), np.zeros(0)
    if labelled:
        labels = target.values[order]
    else:
        unit = unit_of(values := as_numbers(target))
        targets = (values[order] / unit).reshape(-1)
    # The kernels' gains are summed over the targets, in their scale, and entropy is not in bits.
    min_gain = rules.min_decrease * target.task.n_targets / unit
    min_gain *= {"entropy": math.log(2), "poisson": 1}.get(rules.criterion, 1 / unit) if min_gain else 0
    has_logs = rules.criterion in ("entropy", "poisson")
    return Problem(
        has_labels=labelled, entropy=has_logs and labelled, poisson=has_logs and not labelled,
        n_outputs=target.n_outputs, labels=labels, class_ends=np.cumsum(np.bincount(labels), dtype=np.int32),
        targets=targets, unit=unit, max_depth=rules.max_depth, min_split=rules.min_split,
        min_leaf=rules.min_leaf, min_share=rules.min_share, min_gain=float(min_gain),
        max_leaves=rules.max_leaves, max_features=rules.max_features, stop=np.zeros(1, np.int32),
        free_levels=rules.free_levels,
    )  # fmt: skip
