"""Stage 3a, for few rows or few values: sum the left side of every cut by comparing each row with it."""

from typing import Any

from bagging._learners.tree.engine.lanes import widen
from bagging._learners.tree.engine.memory import load, load_wide, store
from bagging._learners.tree.engine.node import terms
from bagging._learners.tree.engine.state import COUNT, OUTPUTS, Node, Problem
from bagging._learners.tree.engine.vectors import LANES, WIDE, add_where, zeros
from bagging._learners.tree.engine.work import Work
from bagging._util.kernel import inline
from bagging._util.types import Array


@inline
def sum_by_comparing(
    problem: Problem, work: Work, node: Node, low: Any, steps: int
) -> tuple[Array, int, int]:
    """Fill `sums`. Returns the cuts, their number, and the stride between stats.

    The cuts are `steps` ranks from `low` on. With no steps, they are the rows' own ranks.
    """
    n_cuts = steps if steps else node.size
    stride = (n_cuts * LANES + WIDE - 1) & -WIDE
    for cut in range(stride // LANES if steps else 0):
        store(work.tile.cuts, cut * LANES, low + cut)
    all_cuts = work.tile.cuts if steps else work.tile.ranks
    for at in range(0, stride, WIDE):
        cuts = load_wide(all_cuts, at) + 1  # `<` is one instruction, and `<=` two
        weight = zeros(work.tile.sums, cuts)
        for k in range(node.outputs):
            offset, begin, end = terms(problem, work, node, k)
            if problem.classify:
                total = _sums(work.tile.ranks, cuts, work.node.amounts, 0, begin, end)[0]
                weight += total
            else:
                total, weight = _sums(work.tile.ranks, cuts, work.node.amounts, offset, begin, end)
            store(work.tile.sums, (OUTPUTS + k) * stride + at, total)
        store(work.tile.sums, at, weight)
        if problem.min_leaf > 1:
            counts = _sums(work.tile.ranks, cuts, work.node.ones, 0, 0, node.size)[0]
            store(work.tile.sums, COUNT * stride + at, counts)
    return all_cuts, n_cuts, stride


@inline
def _sums(tile: Array, cuts: Any, amounts: Array, offset: int, begin: int, end: int) -> tuple[Any, Any]:
    """Sums of `amounts[offset + position]` and `amounts[position]`, left of several cuts of each lane."""
    total = weight = zeros(amounts, cuts)
    for position in range(begin, end):
        is_left = widen(load(tile, position * LANES)) < cuts
        total = add_where(is_left, total, amounts[offset + position])
        weight = add_where(is_left, weight, amounts[position])
    return total, weight
