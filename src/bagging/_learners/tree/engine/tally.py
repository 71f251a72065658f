"""Stage 3c, for large nodes and columns with few values: keep the count of each class at each rank.

Most splits are uneven. The larger child's counts are its parent's, less the few rows of its sibling.
Whole numbers are subtracted without rounding, so only they are tallied.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.histogram import add_to_bins
from bagging._learners.tree.engine.lanes import lane_numbers, load, load_wide, store, widen
from bagging._learners.tree.engine.state import OUTPUTS, Node, Ranks, Task, Work
from bagging._learners.tree.engine.tiles import copy_tile
from bagging._learners.tree.engine.vectors import LANES, WIDE, minimum, splat, where, zeros
from bagging._util.kernel import step

_RUN = 512  # rows that are copied at once, and stay in the cache


@step
def update_tally(ranks: Ranks, task: Task, work: Work, node: Node) -> None:
    """Make `tally` that of the node. A node's run of `rows` holds the runs of its descendants."""
    start, end = work.tallied[0], work.tallied[1]
    work.tallied[0], work.tallied[1] = node.start, node.start + node.size
    if start <= node.start and node.start + node.size <= end < start + 2 * node.size:
        _count(ranks, task, work, start, node.start, -1)
        _count(ranks, task, work, node.start + node.size, end, -1)
    else:
        for at in range(0, task.n_outputs * ranks.tally_size, LANES):
            store(work.tally, at, zeros(work.tally, lane_numbers()))
        _count(ranks, task, work, node.start, node.start + node.size, 1)


@step
def _count(ranks: Ranks, task: Task, work: Work, begin: int, end: int, sign: int) -> None:
    for tile in range(ranks.n_lanes // LANES):
        is_narrow = ranks.column_of[tile * LANES + 2] < 0
        for start in range(begin, end if ranks.tally_at[tile] >= 0 else begin, _RUN):
            size = min(_RUN, end - start)
            copy_tile(ranks, work, start, size, tile * LANES)
            for at in range(0, size * LANES, WIDE):
                store(work.places, at, load_wide(work.tile, at) * LANES + widen(lane_numbers()))
            for position in range(size):
                row = work.rows[start + position]
                slab = task.labels[row] * ranks.tally_size + ranks.tally_at[tile]
                amount = sign * work.weights[row]
                add_to_bins(work.tally, slab, work.places, position * LANES, amount, is_narrow)


@step
def read_tally(ranks: Ranks, task: Task, work: Work, node: Node, tile: int) -> tuple[Any, Any, Any]:
    """Fill `cuts` with all ranks, and `sums`. Returns the lowest, the highest, and the lowest above 0."""
    stride, nothing = ranks.tally_ranks[tile] * LANES, zeros(work.sums, lane_numbers())
    for at in range(0, stride, LANES):
        store(work.sums, at, nothing)
    for k in range(node.outputs):
        label = task.labels[work.rows[node.start + work.runs[k]]]
        slab, total = int64(label) * ranks.tally_size + ranks.tally_at[tile], nothing
        for at in range(0, stride, LANES):
            total += load(work.tally, slab + at)
            store(work.sums, (OUTPUTS + k) * stride + at, total)
            store(work.sums, at, load(work.sums, at) + total)
    lowest, high, before = splat(2**31 - 1), splat(0), load(work.sums, 0)
    store(work.cuts, 0, high)
    for rank in range(1, ranks.tally_ranks[tile]):
        is_present, before = load(work.sums, rank * LANES) > before, load(work.sums, rank * LANES)
        lowest, high = where(is_present, minimum(lowest, rank), lowest), where(is_present, splat(rank), high)
        store(work.cuts, rank * LANES, splat(rank))
    return minimum(where(load(work.sums, 0) > 0, splat(0), lowest), high), high, lowest
