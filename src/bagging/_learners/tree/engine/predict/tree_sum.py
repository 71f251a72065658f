"""A sum of many small regression trees, as boosting grows them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from bagging._learners.tree.engine.layout import FLAG_BITS, NODE, Statistics, Tree, join_nodes
from bagging._learners.tree.engine.predict.outputs import add_outputs, scratch
from bagging._learners.tree.engine.predict.sweep import Sweep
from bagging._util.arrays import read_only, runs
from bagging._util.caches import state_without_caches
from bagging._util.types import Array, Floats, Ints

_ALL_ROWS = np.zeros((0, 0), bool)
_NO_TABLE = np.zeros((0, 1))
_FEW_ROWS = 8  # fewer walk the trees, since a sweep takes as long for one row as for a block


@dataclass(frozen=True, eq=False)
class TreeSum:
    """The trees follow one another in shared arrays. An object for each would cost as much as growing it."""

    nodes: Array
    subsets: Ints
    sizes: Ints  # (trees, 2): each one's nodes, and words of subsets
    leaf_rows: Array  # the learning rows in each leaf

    __getstate__ = state_without_caches

    @classmethod
    def of(cls, trees: Sequence[Tree], leaf_rows: Array) -> Self:
        nodes = join_nodes([tree.nodes for tree in trees])
        subsets = np.concatenate([tree.subsets for tree in trees])
        sizes = np.array([[len(tree.nodes), len(tree.subsets)] for tree in trees])
        return cls(nodes, subsets, sizes, leaf_rows)

    @classmethod
    def constant(cls, value: float, n_rows: int) -> Self:
        """Make one tree of one leaf."""
        leaf = np.array([(value, 0, 0)], NODE)
        return cls(leaf, np.zeros(0, np.int64), np.array([[1, 0]]), np.array([n_rows], np.int32))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            join_nodes([part.nodes for part in parts]),
            np.concatenate([part.subsets for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.leaf_rows for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, trees: slice) -> Self:
        """Copy some of the trees."""
        starts, lengths = self._edges[:-1][trees], np.diff(self._edges, axis=0)[trees]
        nodes, words, leaves = map(runs, starts.T, lengths.T)
        sizes = self.sizes[trees].copy()
        return type(self)(self.nodes.take(nodes), self.subsets[words], sizes, self.leaf_rows[leaves])

    def times(self, factor: float) -> Self:
        """Multiply every leaf."""
        nodes = join_nodes([self.nodes])
        nodes["value"][nodes["child"] == 0] *= factor
        return replace(self, nodes=nodes)

    def used_columns(self) -> Ints:
        return np.unique(self.nodes["test"][self.nodes["child"] > 0] >> FLAG_BITS)

    def trees(self, *, with_statistics: bool = False) -> list[Tree]:
        """List the trees, each by itself. Their statistics weight every learning row alike."""
        trees = []
        for start, end in pairwise(self._edges.tolist()):
            nodes, words, leaves = map(slice, start, end)
            statistics = None
            if with_statistics:
                rows = self.leaf_rows[leaves]
                statistics = Statistics("squared_error", rows, rows.astype(np.float64), None)
            trees.append(Tree(self.nodes[nodes], _NO_TABLE, self.subsets[words], statistics))
        return trees

    def predict(self, X: Floats) -> Floats:
        """Return the (rows, 1) sums for a C-ordered matrix."""
        X = read_only(X)
        total = np.zeros((len(X), 1))
        weights = np.ones(len(self))
        if len(X) >= _FEW_ROWS and self._sweep:
            self._sweep.add(self._addresses, 0, weights, X, False, False, total)
        else:
            memory = scratch(len(self))
            add_outputs(self._addresses, weights, _ALL_ROWS, X, 0, len(X), False, False, total, memory)
        return total

    @cached_property
    def _edges(self) -> Ints:
        """(trees + 1, 3): the nodes, the words and the leaves before each tree."""
        lengths = np.column_stack([self.sizes, self.sizes[:, 0] // 2 + 1])
        return np.vstack([[0, 0, 0], np.cumsum(lengths, axis=0)])

    @cached_property
    def _sweep(self) -> Sweep | None:
        return Sweep.of(self.nodes, self.subsets, self.sizes) if Sweep.suits(self._addresses) else None

    @cached_property
    def _addresses(self) -> Ints:
        """The address and the length of each tree's three arrays, of which the second is empty."""
        addresses = np.zeros((len(self), 6), np.int64)
        addresses[:, 0] = self.nodes.ctypes.data + self._edges[:-1, 0] * self.nodes.itemsize
        addresses[:, 4] = self.subsets.ctypes.data + self._edges[:-1, 1] * self.subsets.itemsize
        addresses[:, [1, 5]] = self.sizes
        return addresses
