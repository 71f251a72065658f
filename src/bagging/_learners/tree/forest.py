"""Grown trees, and prediction with them."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bagging._core import MultiClassification, Task
from bagging._data import Columns, read_columns, write_columns
from bagging._learners.base import Members, Shuffle
from bagging._learners.storage import read_template
from bagging._learners.tree.engine.explain.permutation import Walks, add_rises
from bagging._learners.tree.engine.layout import Tree, join_nodes
from bagging._learners.tree.engine.predict.batch import add_batch, batch_rows
from bagging._learners.tree.engine.predict.outputs import add_outputs, find_leaves, scratch
from bagging._learners.tree.engine.predict.sweep import Sweep
from bagging._learners.tree.export import add_trees
from bagging._learners.tree.node_arrays import NodeArrays
from bagging._learners.tree.node_storage import read_trees, write_trees
from bagging._learners.tree.sparse import dense_blocks
from bagging._learners.tree.view import TreeView, has_labels
from bagging._state import Field, Writer, write_value
from bagging._util.arrays import chunks, read_only
from bagging._util.graph import Graph
from bagging._util.threads import map_in_threads
from bagging._util.types import Bools, Floats, Ints

_ALL_ROWS = np.zeros((0, 0), bool)
_WALKS_PER_THREAD = 10_000  # fewer take less time than starting a thread
_WALKS_PER_CALL = 2**23  # Ctrl-C waits for a kernel
_CELLS_IN_CACHE = 2**16


@dataclass(frozen=True, eq=False)
class Forest(Members):
    """Trees whose splits name columns of the whole table, whichever they were allowed."""

    template: Any  # the unfitted estimator
    columns: Columns
    task: Task
    trees: list[Tree]
    features: list[Ints | None]  # of each tree's draw
    seeds: list[int]
    noun = "tree"
    fewest_to_stand_in = 12

    def __len__(self) -> int:
        return len(self.trees)

    def estimator(self, member: int) -> Any:
        tree, features, columns = self.trees[member], self.features[member], self.columns
        if features is not None:
            tree = self.view(member).with_features(columns.places_in_draw(features))
            columns = columns.take(features)
        estimator = copy.copy(self.template)
        estimator.random_state = self.seeds[member]
        estimator._members = replace(
            self, columns=columns, trees=[tree], features=[None], seeds=[self.seeds[member]]
        )
        return estimator

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return replace(
            parts[0],
            trees=[tree for part in parts for tree in part.trees],
            features=[features for part in parts for features in part.features],
            seeds=[seed for part in parts for seed in part.seeds],
        )

    def view(self, member: int) -> TreeView:
        return TreeView(self.trees[member], has_labels(self.task))

    def importances(self, member: int) -> Floats:
        """Give each input its share of one tree's fall in impurity."""
        shares = self.view(member).importances(self.columns.width)
        return self.columns.layout.by_input(shares) if self.columns.derived else shares

    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        return self.leaf_outputs(self.view(member), leaves_of(self.trees[member], data, rows), hard)

    def leaf_outputs(self, tree: TreeView, leaves: Ints, hard: bool) -> Floats:
        outputs = tree.leaf_outputs(leaves, hard=hard)
        if hard and isinstance(self.task, MultiClassification):
            return self.task.indicators(self.task.likeliest(outputs))
        return outputs

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        if hard and isinstance(self.task, MultiClassification):  # the kernel knows one label in a leaf
            super().add_up(data, total, weights, hard=hard, mask=mask, first=first)
            return
        if type(data) is not np.ndarray:
            for rows, block in dense_blocks(data):
                some = None if mask is None else np.ascontiguousarray(mask[:, rows])
                self.add_up(block, total[rows], weights, hard=hard, mask=some, first=first, threads=threads)
            return
        n_rows, walks = len(data), len(data) * len(weights)
        addresses, X = self._addresses[first : first + len(weights)], read_only(data)
        mask, labelled = _ALL_ROWS if mask is None else mask, has_labels(self.task)
        if walks < 2 * _WALKS_PER_THREAD:
            add_outputs(addresses, weights, mask, X, 0, n_rows, labelled, hard, total, scratch(len(weights)))
            return
        threads = min(threads, walks // _WALKS_PER_THREAD)
        step = -(-n_rows // (threads * -(-walks // (threads * _WALKS_PER_CALL))))
        sweep, batch = (None, 0) if len(mask) else (self._sweep, batch_rows(addresses, step, X.shape[1]))
        step = batch or step

        def add(start: int) -> None:
            end = min(start + step, n_rows)
            if sweep:
                sweep.add(addresses, first, weights, X[start:end], labelled, hard, total[start:end])
            elif batch:
                add_batch(addresses, weights, X[start:end], labelled, hard, total[start:end])
            else:
                memory = scratch(len(weights))
                add_outputs(addresses, weights, mask, X, start, end, labelled, hard, total, memory)

        map_in_threads(add, range(0, n_rows, step), threads)

    def write(self, out: Writer, *, with_columns: bool = True) -> dict[str, Any]:
        return {
            "template": write_value(out, self.template),
            "columns": write_columns(out, self.columns) if with_columns else None,
            "seeds": out.whole("seeds", self.seeds),
            "features": out.whole("features", None if self.features[0] is None else self.features),
            "blocks": write_trees(out, self.trees, self.task),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any, columns: Columns | None = None) -> Self:
        """`columns` stands in for those that were not written."""
        columns, template = (
            columns or read_columns(field["columns"]),
            read_template(field["template"], cls, task),
        )
        seeds = field["seeds"].whole((count,), 2**32).tolist()
        features = field["features"].optional(Field.whole, (count, None), len(columns.kinds))
        trees = read_trees(field["blocks"], columns, task, count)
        forest = cls(
            template, columns, task, trees, [None] * count if features is None else list(features), seeds
        )
        for member, own in enumerate(() if features is None else features):
            tree = forest.view(member)
            is_allowed = len(own) and np.isin(tree.feature[tree.is_split], columns.drawn(own)).all()
            field["features"].require(is_allowed, "lacks a column that a tree uses")
        return forest

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        trees, weights = map(self.view, range(len(self))), np.ones(len(self)) if weights is None else weights
        return add_trees(graph, trees, self.columns, self.task.n_outputs, weights, hard=hard)

    def shuffle_columns(self, member: int, data: Any, trial: Shuffle, sums: Floats) -> bool:
        if isinstance(self.task, MultiClassification):
            return False
        tree, memory = [read_only(part) for part in self.trees[member].arrays], Walks.allocate(sums.shape[1])
        truth = trial.truth.astype(np.float64, copy=False).reshape(len(trial.rows), -1)
        for (some, own), (_, other) in zip(
            row_blocks(data, trial.rows), row_blocks(data, trial.donors), strict=True
        ):
            rows = truth[some], has_labels(self.task), trial.shares[some], trial.buckets[some]
            add_rises(*tree, own, other, *rows, sums, memory)
        return True

    def member_bytes(self) -> int:
        parts = *self.trees[0].arrays, *(self.trees[0].statistics or ())
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))

    @cached_property
    def node_arrays(self) -> NodeArrays:
        """Those of the first tree."""
        return NodeArrays.of(self.view(0), self.task, self.columns.width, copy.copy(self).first_leaves)

    def first_leaves(self, X: Any) -> Ints:
        """Find the leaf of the first tree for each row of the user's table."""
        return leaves_of(self.trees[0], self.encode(X))

    @cached_property
    def _sweep(self) -> Sweep | None:
        """None unless the trees are small, and enough to pay for the ranks."""
        if 2 * self.columns.width > len(self) or not Sweep.suits(self._addresses):
            return None
        nodes = join_nodes([tree.nodes for tree in self.trees])
        words = np.concatenate([tree.subsets for tree in self.trees])
        return Sweep.of(nodes, words, self._addresses[:, [1, 5]])

    @cached_property
    def _addresses(self) -> Ints:
        """One call can then walk all trees, and they need not be copied into one array."""
        return np.array([[n for part in t.arrays for n in (part.ctypes.data, part.size)] for t in self.trees])


def leaves_of(tree: Tree, data: Any, rows: Ints | None = None) -> Ints:
    """The node in which each of the encoded rows ends."""
    if type(data) is not np.ndarray:
        blocks = dense_blocks(data if rows is None else data[rows])
        return np.concatenate([np.zeros(0, np.int64), *(leaves_of(tree, block) for _, block in blocks)])
    rows = np.arange(len(data)) if rows is None else np.ascontiguousarray(rows, np.int64)
    leaves = np.empty(len(rows), np.int64)
    X = read_only(np.ascontiguousarray(data))
    find_leaves(read_only(tree.nodes), read_only(tree.subsets), X, read_only(rows), leaves, scratch(1))
    return leaves


def row_blocks(data: Any, rows: Ints) -> Iterator[tuple[slice, Floats]]:
    """These rows as dense matrices that fit in the cache, each with its place among them."""
    if not isinstance(data, np.ndarray):
        yield from dense_blocks(data[rows])
        return
    for some in chunks(len(rows), _CELLS_IN_CACHE // data.shape[1]):
        yield some, data.take(rows[some], axis=0)
