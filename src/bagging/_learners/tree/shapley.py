"""Exact Shapley values of a weighted mean of trees."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Event
from typing import Any

import numpy as np

from bagging._learners.tree.engine.explain.background_shapley import WORD, Trail, add_background_values
from bagging._learners.tree.engine.explain.edges import list_edges
from bagging._learners.tree.engine.explain.path_shapley import BLOCK, MAX_POINTS, Path, add_path_values
from bagging._learners.tree.engine.simd.vectors import LANES
from bagging._learners.tree.forest import Forest
from bagging._learners.tree.view import TreeView, has_labels
from bagging._util.arrays import read_only
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Floats

_VISITS_PER_CALL = 2**23  # of a row to a node; Ctrl-C waits for a kernel
_COST_OF_BACKGROUND = 8  # of a visit with a word of background rows, over one without


@dataclass(frozen=True, eq=False)
class TreeShapley:
    """Each thread takes some rows through all trees in order, so the bits do not depend on the threads.

    All columns that come from one input are one player, so no derived column may have several sources.
    """

    forest: Forest
    weights: Floats  # of the trees in the vote
    hard: bool
    background: Any  # encoded rows, or None for path-dependent values
    threads: int

    def explain(self, data: Any, outputs: Floats, advance: Callable[[float], None]) -> tuple[Floats, Floats]:
        """The base, and the (rows, columns, outputs) values of encoded rows that have these outputs."""
        cost = max(len(tree.nodes) for tree in self.forest.trees)
        cost *= 1 if self.background is None else _COST_OF_BACKGROUND
        step, stop = min(-(-len(outputs) // self.threads), max(_VISITS_PER_CALL // cost, 1)), Event()
        step += -step % (BLOCK if self.background is None else 1)

        def explain_some(start: int) -> Floats:
            X = _dense(data[start : start + step])
            sums = (_PathSums if self.background is None else _BackgroundSums)(self, X)
            for member, share in enumerate(self._shares):
                for done in sums.add(self.forest.view(member), share):
                    if stop.is_set():
                        return sums.result()
                    advance(done * len(X) / len(self.forest))
            return sums.result()

        starts = range(0, len(outputs), step)
        values = np.concatenate(map_in_threads(explain_some, starts, self.threads, cancel=stop.set))
        layout = self.forest.columns.layout
        for column in range(layout.n_inputs, layout.width):
            values[:, layout.owners[column]] += values[:, column]
        values = values[:, : layout.n_inputs]
        return self._base, np.concatenate([0 - values, values], axis=2) if self.is_binary else values

    @property
    def is_binary(self) -> bool:
        """What one class gains the other then loses, so only one is worked out."""
        return has_labels(self.forest.task) and self.forest.task.n_outputs == 2

    @cached_property
    def _shares(self) -> Floats:
        return self.weights / self.weights.sum()

    @cached_property
    def _base(self) -> Floats:
        if self.background is not None:
            total = np.zeros((self.background.shape[0], self.forest.task.n_outputs))
            self.forest.add_up(self.background, total, self._shares, hard=self.hard, threads=self.threads)
            return total.mean(axis=0)
        base = np.zeros(self.forest.task.n_outputs)
        for member, share in enumerate(self._shares):
            leaves = np.flatnonzero(~(view := self.forest.view(member)).is_split)
            outputs = self.forest.leaf_outputs(view, leaves, self.hard)
            base += share * (view.weight_share[leaves, None] * outputs).sum(axis=0)
        return base


class _Sums:
    """The values of some rows, to which one tree after another is added."""

    def __init__(self, method: TreeShapley, X: Floats) -> None:
        self.method, (self.n_rows, self.n_columns) = method, X.shape
        self.n_outputs = method.forest.task.n_outputs - method.is_binary

    def _read(self, view: TreeView, scale: float) -> tuple[tuple[Array, Array, Array], Floats]:
        """The kernels' first arguments, and the leaves' scaled outputs in the order of the edges."""
        nodes, forest = read_only(view.tree.nodes), self.method.forest
        if forest.columns.width == len(forest.columns.kinds):
            edges = list_edges(nodes, self.n_columns)
        else:  # edges are linked by their players, and test their own columns
            edges = list_edges(
                read_only(view.with_features(forest.columns.layout.owners).nodes), self.n_columns
            )
            edges["column"][1:] = view.feature[edges["node"][edges["parent"][1:]]]
        outputs = forest.leaf_outputs(view, edges["node"][edges["leaf"] >= 0], self.method.hard)
        # A constant changes no value. Without it large targets lose no digits; classes keep their zeros.
        terms = (
            outputs[:, -self.n_outputs :] if forest.task.classify else outputs - outputs[len(outputs) // 2]
        )
        return (nodes, read_only(view.tree.subsets), edges), np.ascontiguousarray(scale * terms)


class _PathSums(_Sums):
    def __init__(self, method: TreeShapley, X: Floats) -> None:
        super().__init__(method, X)
        width = min(-(-self.n_rows // LANES) * LANES, BLOCK)
        blocks = np.pad(X, ((0, -self.n_rows % width), (0, 0))).reshape(-1, width, self.n_columns)
        self.X = blocks.transpose(0, 2, 1).copy()
        self.values = np.zeros((len(blocks), self.n_columns, self.n_outputs, width))

    def add(self, view: TreeView, share: float) -> Iterator[float]:
        """Yields the part of the work that each step has done."""
        tree, terms = self._read(view, share)
        depth, rule = int(tree[2]["depth"].max()), _quadrature(int(tree[2]["n_columns"].max() + 1) // 2 or 1)
        for first in range(0, len(rule), MAX_POINTS):
            points = rule[first : first + MAX_POINTS]
            path = Path.allocate(depth, self.n_outputs, len(points), self.X.shape[2])
            add_path_values(*tree, view.weight_share, terms, points, self.X, self.values, path)
            yield len(points) / len(rule)

    def result(self) -> Floats:
        values = self.values.transpose(0, 3, 1, 2).reshape(-1, self.n_columns, self.n_outputs)
        return values[: self.n_rows]


class _BackgroundSums(_Sums):
    def __init__(self, method: TreeShapley, X: Floats) -> None:
        super().__init__(method, X)
        self.X, self.values = X, np.zeros((*X.shape, self.n_outputs))

    def add(self, view: TreeView, share: float) -> Iterator[float]:
        size = self.method.background.shape[0]
        tree, terms = self._read(view, share / size)
        trail = Trail.allocate(tree[2])
        for first in range(0, size, WORD):
            others = _dense(self.method.background[first : first + WORD])
            add_background_values(*tree, terms, others, self.X, self.values, trail)
            yield len(others) / size

    def result(self) -> Floats:
        return self.values


def _dense(rows: Any) -> Floats:
    return read_only(np.ascontiguousarray(rows) if isinstance(rows, np.ndarray) else rows.toarray("C"))


@lru_cache(maxsize=64)
def _quadrature(n_points: int) -> Floats:
    """(points, 2): Gauss-Legendre points between 0 and 1, and their weights."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return np.column_stack([(points + 1) / 2, weights / 2])
