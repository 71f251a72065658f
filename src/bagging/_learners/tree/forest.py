"""Grown trees, and prediction with them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bagging._core import Members
from bagging._data import Columns
from bagging._learners.tree.engine.layout import FLAG_BITS, Tree
from bagging._learners.tree.engine.predict import add_outputs, find_leaves, scratch
from bagging._learners.tree.engine.ranks import read_only
from bagging._learners.tree.sparse import dense_blocks
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Bools, Floats, Ints, Table

_ALL_ROWS = np.zeros((0, 0), bool)
_WALKS_PER_THREAD = 20_000  # fewer take less time than starting a thread
_WALKS_PER_CALL = 2**23  # Ctrl-C waits for a kernel


@dataclass(frozen=True, eq=False)
class Forest(Members):
    """Trees whose splits name columns of the whole table, whichever they were allowed."""

    template: Any  # the unfitted estimator
    columns: Columns
    classes: Array | None
    n_outputs: int
    trees: list[Tree]
    features: list[Ints | None]  # of each tree's draw
    seeds: list[int]

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without the addresses

    def __len__(self) -> int:
        return len(self.trees)

    def estimator(self, member: int) -> Any:
        tree, features, columns = self.trees[member], self.features[member], self.columns
        if features is not None:
            tree, columns = _renumbered(tree, features, len(columns.kinds)), columns.take(features)
        estimator = copy.copy(self.template)
        estimator.random_state = self.seeds[member]
        estimator._forest = replace(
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

    def encode(self, X: Table) -> Any:
        return self.columns.encode(X)

    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        tree = self.trees[member]
        return leaf_outputs(tree, leaves_of(tree, data, rows), classify=self.classes is not None, hard=hard)

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        if type(data) is not np.ndarray:
            for rows, block in dense_blocks(data):
                some = None if mask is None else np.ascontiguousarray(mask[:, rows])
                self.add_up(block, total[rows], weights, hard=hard, mask=some, first=first, threads=threads)
            return
        n_rows, walks = len(data), len(data) * len(weights)
        addresses, X = self._addresses[first : first + len(weights)], read_only(data)
        mask, classify = _ALL_ROWS if mask is None else mask, self.classes is not None
        if walks < 2 * _WALKS_PER_THREAD:
            add_outputs(addresses, weights, mask, X, 0, n_rows, classify, hard, total, scratch(len(weights)))
            return
        threads = min(threads, walks // _WALKS_PER_THREAD)
        step = -(-n_rows // (threads * -(-walks // (threads * _WALKS_PER_CALL))))

        def add(start: int) -> None:
            end = min(start + step, n_rows)
            add_outputs(addresses, weights, mask, X, start, end, classify, hard, total, scratch(len(weights)))

        map_in_threads(add, range(0, n_rows, step), threads)

    @cached_property
    def _addresses(self) -> Ints:
        """One call can then walk all trees, and they need not be copied into one array."""
        return np.array([[n for part in tree for n in (part.ctypes.data, part.size)] for tree in self.trees])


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


def leaf_outputs(tree: Tree, leaves: Ints, *, classify: bool, hard: bool = False) -> Floats:
    """(leaves, outputs)."""
    values = tree.nodes["value"][leaves]
    outputs = np.zeros((len(leaves), tree.table.shape[1]))
    if classify:
        outputs[np.arange(len(leaves)), values.astype(np.intp)] = 1
    else:
        outputs[:, 0] = values
    if len(tree.table) and not hard:
        child = tree.nodes["child"][leaves]
        outputs[child < 0] = tree.table[-1 - child[child < 0]]
    return outputs


def _renumbered(tree: Tree, features: Ints, n_columns: int) -> Tree:
    """The tree for a table of only these columns."""
    position = np.zeros(n_columns, np.int32)
    position[features] = np.arange(len(features))
    nodes, is_split = tree.nodes.copy(), tree.nodes["child"] > 0
    columns = nodes["test"][is_split] >> FLAG_BITS
    nodes["test"][is_split] += (position[columns] - columns) << FLAG_BITS
    return tree._replace(nodes=nodes)
