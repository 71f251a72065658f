"""Stage 3c, histogram subtraction, for large nodes of classes and columns with few values.

It keeps the count of each class at each rank. Most splits are uneven, so the larger child's counts are best
found as its parent's, less the few rows of its sibling. Only whole numbers are subtracted without rounding.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.search.histogram import add_to_bins
from bagging._learners.tree.engine.grow.state import OUTPUTS, Node, Problem, Ranks
from bagging._learners.tree.engine.grow.tiles import copy_tile
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import bits, lane_numbers
from bagging._learners.tree.engine.simd.memory import load, store
from bagging._learners.tree.engine.simd.vectors import LANES, minimum, splat, where, zeros
from bagging._util.kernel import step

_RUN = 512  # rows that are copied at once, and stay in the cache


@step
def update_counts(ranks: Ranks, problem: Problem, work: Work, node: Node) -> None:
    """Make `counts` those of the node: by subtraction if they are a not much larger ancestor's, else anew."""
    start, end = work.node.counted[0], work.node.counted[1]
    work.node.counted[0], work.node.counted[1] = node.start, node.start + node.size
    if start <= node.start and node.start + node.size <= end < start + 2 * node.size:
        _count(ranks, problem, work, start, node.start, -1)
        _count(ranks, problem, work, node.start + node.size, end, -1)
    else:
        for at in range(0, problem.n_outputs * ranks.count_size, LANES):
            store(work.node.counts, at, zeros(work.node.counts, lane_numbers()))
        _count(ranks, problem, work, node.start, node.start + node.size, 1)


@step
def _count(ranks: Ranks, problem: Problem, work: Work, begin: int, end: int, sign: int) -> None:
    for tile in range(ranks.n_lanes // LANES):
        used = bits(load(ranks.column_of, tile * LANES) >= 0) & (1 << ranks.periods[tile]) - 1
        for start in range(begin, end if ranks.count_at[tile] >= 0 else begin, _RUN):
            size = minimum(_RUN, end - start)
            copy_tile(ranks, work, start, size, tile * LANES, LANES)
            for at in range(0, size * LANES, LANES):
                store(work.tile.bins, at, load(work.tile.ranks, at) * LANES + lane_numbers())
            for position in range(size):
                row = work.tree.rows[start + position]
                stat = problem.labels[row] * ranks.count_size + ranks.count_at[tile]
                amount = sign * work.tree.weights[row]
                add_to_bins(work.node.counts, stat, work.tile.bins, position * LANES, amount, used)


@step
def read_counts(ranks: Ranks, problem: Problem, work: Work, node: Node, tile: int) -> tuple[Any, Any, Any]:
    """Fill `cuts` with all ranks, and `sums`. Returns the lowest, the highest, and the lowest above 0."""
    stride, nothing = ranks.count_ranks[tile] * LANES, zeros(work.tile.sums, lane_numbers())
    for at in range(0, stride, LANES):
        store(work.tile.sums, at, nothing)
    for k in range(node.outputs):
        label = problem.labels[work.tree.rows[node.start + work.node.runs[k]]]
        stat, total = int64(label) * ranks.count_size + ranks.count_at[tile], nothing
        for at in range(0, stride, LANES):
            total += load(work.node.counts, stat + at)
            store(work.tile.sums, (OUTPUTS + k) * stride + at, total)
            store(work.tile.sums, at, load(work.tile.sums, at) + total)
    lowest, high, before = splat(2**31 - 1), splat(0), load(work.tile.sums, 0)
    store(work.tile.cuts, 0, high)
    for rank in range(1, ranks.count_ranks[tile]):
        is_present, before = load(work.tile.sums, rank * LANES) > before, load(work.tile.sums, rank * LANES)
        lowest, high = where(is_present, minimum(lowest, rank), lowest), where(is_present, splat(rank), high)
        store(work.tile.cuts, rank * LANES, splat(rank))
    return minimum(where(load(work.tile.sums, 0) > 0, splat(0), lowest), high), high, lowest
