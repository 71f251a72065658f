"""Stage 3a, for few rows or few values: sum the left side of every cut by comparing each row with it."""

from typing import Any

from bagging._learners.tree.engine.lanes import load, load_wide, store, widen
from bagging._learners.tree.engine.node import terms
from bagging._learners.tree.engine.state import COUNT, OUTPUTS, Node, Task, Work
from bagging._learners.tree.engine.vectors import LANES, WIDE, add_where, zeros
from bagging._util.kernel import inline
from bagging._util.types import Array


@inline
def sum_by_comparing(task: Task, work: Work, node: Node, low: Any, steps: int) -> tuple[Array, int, int]:
    """Fill `sums`. Returns the cuts, their number, and the stride between slabs.

    The cuts are `steps` ranks from `low` on. With no steps, they are the rows' own ranks.
    """
    n_cuts = steps if steps else node.size
    stride = (n_cuts * LANES + WIDE - 1) & -WIDE
    for cut in range(stride // LANES if steps else 0):
        store(work.cuts, cut * LANES, low + cut)
    all_cuts = work.cuts if steps else work.tile
    for at in range(0, stride, WIDE):
        cuts = load_wide(all_cuts, at) + 1  # `<` is one instruction, and `<=` two
        weight = zeros(work.sums, cuts)
        for k in range(node.outputs):
            offset, begin, end = terms(task, work, node, k)
            if task.classify:
                total = _sums(work.tile, cuts, work.amounts, 0, begin, end)[0]
                weight += total
            else:
                total, weight = _sums(work.tile, cuts, work.amounts, offset, begin, end)
            store(work.sums, (OUTPUTS + k) * stride + at, total)
        store(work.sums, at, weight)
        if task.min_leaf > 1:
            store(work.sums, COUNT * stride + at, _sums(work.tile, cuts, work.ones, 0, 0, node.size)[0])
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
