"""The door to the boosting kernel: it owns one member's memory and hands out finished trees."""

import math
from concurrent.futures import CancelledError

import numpy as np

from bagging._learners.tree.engine.boost.rounds import boost
from bagging._learners.tree.engine.boost.state import Rules, Table, allocate_grown, allocate_work
from bagging._learners.tree.engine.layout import join_nodes
from bagging._learners.tree.engine.predict.tree_sum import TreeSum
from bagging._learners.tree.engine.simd.packing import Packed
from bagging._util.types import Array, Floats

_LEAVES_AT_ONCE = 2**14


class Run:
    """Boosting on one table, from its first scores on. Setting `stop[0]` from any thread cancels it."""

    def __init__(self, table: Table, rules: Rules, rng: np.random.Generator, stop: Array) -> None:
        # A tree draws the square root of the share, so that its histograms are cheaper, and a split the rest.
        self.rules = rules._replace(
            n_chosen=math.ceil(math.sqrt(rules.column_share) * table.n_columns),
            n_tried=math.ceil(rules.column_share * table.n_columns),
            max_leaves=min(rules.max_leaves, table.n_rows),
        )
        self.table = table
        self.stop = stop
        self._at_once = max(_LEAVES_AT_ONCE // (self.rules.max_leaves * table.n_scores), 1)
        self._table = Packed(table)
        self._rules = Packed(self.rules)
        self._work = Packed(allocate_work(table, self.rules, rng))
        self._grown = Packed(allocate_grown(table, self.rules, self._at_once * table.n_scores))

    def restart(self, scores: Floats, learning_rate: float) -> None:
        """Give every row these scores, and learn at this rate from now on."""
        self.table.scores[:] = scores[:, None]
        self._rules = Packed(self.rules._replace(learning_rate=learning_rate))

    def scores_from(self, row: int) -> Floats:
        """Return the (rows, scores) of this row and the later ones."""
        return self.table.scores[:, row : self.table.n_rows].T.astype(np.float64)

    def advance(self, n_rounds: int, n_learning: int) -> None:
        """Learn from the first `n_learning` rows, and keep only the scores, of all rows."""
        for done in range(0, n_rounds, self._at_once):
            n_now = min(self._at_once, n_rounds - done)
            boost(self._table, self._rules, self._work, self._grown, n_now, n_learning, self.stop)
            if self.stop[0]:
                raise CancelledError

    def grow(self, n_rounds: int) -> list[TreeSum]:
        """Learn from all rows, and return each score's trees."""
        parts = []
        for done in range(0, n_rounds, self._at_once):
            n_now = min(self._at_once, n_rounds - done)
            self.advance(n_now, self.table.n_rows)
            parts.append(self._copy_out(n_now * self.table.n_scores))
        trees = TreeSum.join(parts)
        n_scores = self.table.n_scores
        return [trees] if n_scores == 1 else [trees.take(slice(k, None, n_scores)) for k in range(n_scores)]

    def _copy_out(self, n_trees: int) -> TreeSum:
        grown = self._grown.fields
        n_nodes, n_words = grown.ends[n_trees]
        nodes = join_nodes([grown.nodes[:n_nodes]])
        sizes = np.diff(grown.ends[: n_trees + 1], axis=0)
        leaf_rows = grown.n_rows[:n_nodes][nodes["child"] == 0]
        return TreeSum(nodes, grown.subsets[:n_words].copy(), sizes, leaf_rows)
