"""Stage 3a, for few rows or few values: sum the left side of every cut by comparing each row with it."""

from typing import Any

from bagging._learners.tree.engine.grow.node import terms
from bagging._learners.tree.engine.grow.periods import repeat
from bagging._learners.tree.engine.grow.state import COUNT, OUTPUTS, Cuts, Node, Problem, Tile
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import count_lanes, lane_numbers, lowest_bit, widen
from bagging._learners.tree.engine.simd.memory import load, load_cuts, store
from bagging._learners.tree.engine.simd.vectors import LANES, add_where, zeros
from bagging._util.kernel import inline
from bagging._util.types import Array


@inline
def sum_by_comparing(problem: Problem, work: Work, node: Node, tile: Tile, steps: int) -> Cuts:
    """Fill `sums`. The cuts are `steps` ranks from the lowest on, or with no steps the rows' own ranks."""
    n_cuts, at_once = steps if steps else node.size, count_lanes(load_cuts(work.tile.cuts, 0, work.tile.sums))
    stride = (n_cuts * tile.period + at_once - 1) & -at_once
    for at in range(0, stride if steps else 0, LANES):
        store(work.tile.cuts, at, tile.low + (lane_numbers() + at >> lowest_bit(tile.period)))
    cuts = Cuts(work.tile.cuts if steps else work.tile.ranks, n_cuts, stride)
    if tile.period == LANES:  # each call gets code of its own, in which the period is a constant
        _sum_all(problem, work, node, cuts, at_once, LANES)
    elif tile.period == 4:
        _sum_all(problem, work, node, cuts, at_once, 4)
    else:
        _sum_all(problem, work, node, cuts, at_once, 2)
    return cuts


@inline
def _sum_all(problem: Problem, work: Work, node: Node, cuts: Cuts, at_once: int, period: int) -> None:
    ranks, amounts = work.tile.ranks, work.node.amounts
    for at in range(0, cuts.stride, at_once):
        limits = load_cuts(cuts.ranks, at, amounts) + 1  # `<` is one instruction, and `<=` two
        weight = zeros(amounts, limits)
        for k in range(node.outputs):
            offset, begin, end = terms(problem, work, node, k)
            total, own = _sums(ranks, period, limits, amounts, offset, begin, end)
            weight = weight + total if problem.has_labels else own
            store(work.tile.sums, (OUTPUTS + k) * cuts.stride + at, total)
        store(work.tile.sums, at, weight)
        if problem.min_leaf > 1:
            counts = _sums(ranks, period, limits, work.node.ones, 0, 0, node.size)[0]
            store(work.tile.sums, COUNT * cuts.stride + at, counts)


@inline
def _sums(
    ranks: Array, period: int, limits: Any, amounts: Array, offset: int, begin: int, end: int
) -> tuple[Any, Any]:
    """Sums of `amounts[offset + position]` and `amounts[position]`, below several limits of each lane."""
    total = weight = zeros(amounts, limits)
    for position in range(begin, end):
        is_left = widen(repeat(load(ranks, position * period), period), limits) < limits
        total = add_where(is_left, total, amounts[offset + position])
        weight = add_where(is_left, weight, amounts[position])
    return total, weight
