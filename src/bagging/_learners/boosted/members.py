"""Fitted boosted trees, and prediction with them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np
from scipy import sparse

from bagging._core import Regression, Task
from bagging._data import Columns, read_columns, write_columns
from bagging._learners.base import AddingMembers
from bagging._learners.boosted.objective import Objective, loss_names
from bagging._learners.numeric import as_votes
from bagging._learners.storage import read_features, read_template
from bagging._learners.tree import Forest, TreeRegressor, TreeView, read_trees, write_trees
from bagging._learners.tree.engine.layout import Tree
from bagging._learners.tree.engine.predict.tree_sum import TreeSum
from bagging._state import Field, Writer, write_value
from bagging._util.graph import Graph
from bagging._util.threads import map_in_threads
from bagging._util.types import Bools, Floats, Ints

_ONE_SCORE = Regression(1)
_BLOCK_CELLS = 2**18
_BLOCK_ROWS = (256, 8192)  # least and most


@dataclass(frozen=True, eq=False)
class Boosters(AddingMembers):
    """A member adds up its trees to scores, which the loss's inverse link turns into outputs."""

    template: Any  # the unfitted estimator
    columns: Columns
    task: Task
    objective: Objective
    sums: list[list[TreeSum]]  # for each member and each of its scores
    features: Ints | None  # (members, columns of a draw); None is all of them, in order
    seeds: list[int]
    noun = "boosted model"
    fewest_to_stand_in = 1

    def __len__(self) -> int:
        return len(self.sums)

    def estimator(self, member: int) -> Any:
        sums, columns = self.sums[member], self.columns
        if self.features is not None:
            positions = columns.places_in_draw(self.features[member])
            sums = [_with_features(own, positions) for own in sums]
            columns = columns.take(self.features[member])
        estimator = copy.copy(self.template)
        estimator.random_state = self.seeds[member]
        seeds = [self.seeds[member]]
        estimator._members = replace(self, columns=columns, sums=[sums], features=None, seeds=seeds)
        return estimator

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        features: list[Any] = [part.features for part in parts]
        return replace(
            parts[0],
            sums=[sums for part in parts for sums in part.sums],
            features=None if features[0] is None else np.concatenate(features),
            seeds=[seed for part in parts for seed in part.seeds],
        )

    def add_up(
        self,
        data: Any,
        total: Floats,
        weights: Floats,
        *,
        hard: bool = False,
        mask: Bools | None = None,
        first: int = 0,
        threads: int = 1,
    ) -> None:
        n_rows, n_columns = data.shape
        least, most = _BLOCK_ROWS
        step = max(min(_BLOCK_CELLS // n_columns, -(-n_rows // threads), most), least)

        def add_block(start: int) -> None:
            some = slice(start, start + step)
            block = data[some].toarray("C") if sparse.issparse(data) else np.ascontiguousarray(data[some])
            for k, weight in enumerate(weights):
                rows = slice(None) if mask is None else np.flatnonzero(mask[k, some])
                total[some][rows] += weight * self._outputs(first + k, block[rows], hard)

        map_in_threads(add_block, range(0, n_rows, step), threads)

    def _outputs(self, member: int, X: Floats, hard: bool) -> Floats:
        scores = np.hstack([own.predict(X) for own in self.sums[member]])
        outputs = self.objective.outputs(scores)
        return as_votes(outputs) if hard and self.task.classify else outputs

    def score_forest(self, weights: Floats, score: int = 0) -> tuple[Forest, Floats]:
        """Make a forest, and weights for its trees, whose mean is the members' weighted mean of one score."""
        sums = [own[score] for own in self.sums]
        trees = [tree for own in sums for tree in own.times(len(own)).trees(with_statistics=True)]
        lengths = np.array([len(own) for own in sums])
        return self._forest(trees), np.repeat(weights / lengths, lengths)

    @property
    def is_sum_of_trees(self) -> bool:
        """Whether the only output is the score itself."""
        return self.task.n_outputs == 1 and not self.objective.loss.has_link

    def _forest(self, trees: list[Tree]) -> Forest:
        return Forest(TreeRegressor(), self.columns, _ONE_SCORE, trees, [None] * len(trees), [0] * len(trees))

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        weights = np.ones(len(self)) if weights is None else weights
        terms = []
        for sums, share in zip(self.sums, weights / weights.sum(), strict=True):
            scores = [self._forest(own.times(len(own)).trees()).add_to_graph(graph) for own in sums]
            outputs = self.objective.add_to_graph(graph, graph.add("Concat", *scores, axis=1))
            if hard and self.task.classify:
                winners = graph.add("ArgMax", outputs, axis=1)
                outputs = graph.cast(graph.add("Equal", winners, np.arange(self.task.n_outputs)), np.float64)
            terms.append(graph.add("Mul", outputs, np.array(share)))
        return graph.add("Sum", *terms)

    def member_bytes(self) -> int:
        return sum(own.nodes.nbytes + own.subsets.nbytes + own.leaf_rows.nbytes for own in self.sums[0])

    def write(self, out: Writer) -> dict[str, Any]:
        sums = [own for member in self.sums for own in member]
        return {
            "template": write_value(out, self.template),
            "columns": write_columns(out, self.columns),
            "loss": self.objective.loss.name,
            "seeds": out.whole("seeds", self.seeds),
            "features": out.whole("features", self.features),
            "lengths": out.whole("lengths", [len(own) for own in sums]),
            "blocks": write_trees(out, [tree for own in sums for tree in own.trees()], _ONE_SCORE),
            "leaf_rows": out.whole("leaf_rows", np.concatenate([own.leaf_rows for own in sums])),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any) -> Self:
        template = read_template(field["template"], cls, task)
        columns = read_columns(field["columns"])
        objective = Objective.of(field["loss"].choice(loss_names(task)), task)
        seeds = field["seeds"].whole((count,), 2**32).tolist()
        features = read_features(field["features"], count, columns)
        flat = iter(_read_sums(field, columns, count * objective.n_scores))
        sums = [list(islice(flat, objective.n_scores)) for _ in range(count)]
        for member, drawn in enumerate(() if features is None else features):
            used = np.concatenate([own.used_columns() for own in sums[member]])
            is_allowed = np.isin(used, columns.drawn(drawn)).all()
            field["features"].require(is_allowed, "lacks a column that a tree uses")
        return cls(template, columns, task, objective, sums, features, seeds)


def _with_features(trees: TreeSum, positions: Ints) -> TreeSum:
    moved = [TreeView(tree, False).with_features(positions) for tree in trees.trees()]
    return TreeSum.of(moved, trees.leaf_rows)


def _read_sums(field: Field, columns: Columns, count: int) -> list[TreeSum]:
    lengths = field["lengths"].whole((count,), 2**31, least=1)
    trees = read_trees(field["blocks"], columns, _ONE_SCORE, int(lengths.sum()))
    field["blocks"].require(not any(len(tree.table) for tree in trees), "has a leaf of several outputs")
    n_leaves = sum(len(tree.nodes) // 2 + 1 for tree in trees)
    leaf_rows = field["leaf_rows"].whole((n_leaves,), 2**31, least=1, dtype=np.int32)
    whole = TreeSum.of(trees, leaf_rows)
    ends = np.cumsum(lengths)
    return [whole.take(slice(start, end)) for start, end in zip(ends - lengths, ends, strict=True)]
