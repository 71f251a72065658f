"""One thread's memory for growing, grouped by the stage that fills it. `state.py` explains the notation."""

from typing import NamedTuple

import numpy as np

from bagging._learners.tree.engine.layout import NODE
from bagging._learners.tree.engine.state import MAX_BINS, OUTPUTS, RECORD, Problem, Ranks
from bagging._learners.tree.engine.vectors import LANES
from bagging._util.types import Array

_MIN_COUNTED_ROWS = 256


class TreeWork(NamedTuple):
    weights: Array  # [row]
    rows: Array  # the drawn rows. Those of each node are a run, which a split reorders in place.
    spare: Array  # as long as `rows`, for any stage to use
    records: Array  # [node]
    frontier: Array  # nodes that have a split and no children yet
    columns: Array  # the pool: those that the tree may use


class NodeWork(NamedTuple):
    amounts: Array  # [1 + target, position]: the weight, then weight times centred target
    ones: Array  # summed in place of the weights, to count rows
    slots: Array  # [position]: the row's class, numbered among those that are present in the node
    runs: Array  # [slot]: its first position
    totals: Array  # [slot]: a class's weight, or a target's mean
    shares: Array  # [slot]: a class's share of the weight, or 0
    counts: Array  # [class, tile, rank, lane], for `subtraction.py`
    counted: Array  # the start and end of the run of rows that are in `counts`
    min_counted: int  # the fewest rows in a node that uses them


class TileWork(NamedTuple):
    lanes: Array  # the lanes to search in this node, `LANES` at a time
    columns: Array  # the column of each of those
    ranks: Array  # [position, lane]
    bins: Array  # [position, lane]: bin * LANES + lane
    cuts: Array  # [cut, lane]: the highest rank that goes left
    sums: Array  # [stat, cut, lane]: over the rows that go left
    bin_terms: Array  # [bin, lane, term]: a regression's histogram
    bounds: Array  # [bin, lane]: on the gain of any cut inside the bin


class ColumnWork(NamedTuple):
    keys: Array  # to be sorted: a rank in the high half, and a position in the low half
    sorted_keys: Array
    digits: Array  # the radix sort's counters
    left: Array  # [stat] or [stat, lane]: the running sums of a left side


class LevelWork(NamedTuple):
    at: Array  # [rank]: where in `present`, or -1
    present: Array  # the ranks of the levels in the node. "Level" below is a position in it.
    sums: Array  # [level, stat]
    means: Array  # [level]: of the output by which they are ordered
    variances: Array  # [slot]: of each output between the levels
    order: Array  # the levels, by rising mean
    sides: Array  # [level]: 1 for right


class Results(NamedTuple):
    """The arrays of `layout.Tree`, for all trees of a call in turn."""

    nodes: Array
    table: Array
    subsets: Array
    used: Array  # how many elements of each are filled
    capacity: Array  # their lengths


class Work(NamedTuple):
    tree: TreeWork
    node: NodeWork
    tile: TileWork
    column: ColumnWork
    levels: LevelWork
    out: Results


def aligned(length: int, dtype: type = np.float64) -> Array:
    """An empty array that starts on a cache line."""
    size = np.dtype(dtype).itemsize
    memory: Array = np.empty(length + 64 // size, dtype)
    return memory[-memory.ctypes.data % 64 // size :][:length]


def allocate(ranks: Ranks, problem: Problem, capacity: tuple[int, int, int], amount: type) -> Work:
    """Memory for the largest tree there can be. Pages that are never touched cost nothing.

    `amount` is the type of weights and their sums: int32 for counts of classes, which is quicker, or float64.
    """
    rows, outputs, levels = ranks.n_rows, problem.n_outputs, min(ranks.max_levels + 1, ranks.n_rows)
    targets, lanes, bins = outputs * (not problem.classify), ranks.n_columns + 2 * LANES, MAX_BINS * LANES
    n_stats, min_counted, i4 = OUTPUTS + outputs + targets, rows + 1, np.int32
    if amount is i4 and problem.min_leaf == 1 and ranks.count_size:
        vectors = outputs * int(ranks.count_ranks[ranks.count_ranks > 0].mean())  # each costs about a row
        min_counted = max(vectors, _MIN_COUNTED_ROWS)
    tree = TreeWork(
        weights=aligned(rows, amount), rows=np.zeros(rows + 2 * LANES, i4), frontier=aligned(rows + 1, i4),
        spare=aligned(rows + 2 * LANES, i4), records=np.empty(2 * rows, RECORD), columns=aligned(lanes, i4),
    )  # fmt: skip
    node = NodeWork(
        amounts=aligned((1 + targets) * rows, amount), ones=np.ones(rows * (problem.min_leaf > 1), amount),
        slots=aligned(rows, i4), runs=np.zeros(outputs + 1, i4), totals=aligned(outputs),
        shares=np.zeros(outputs), counts=aligned(outputs * ranks.count_size * (min_counted <= rows), amount),
        counted=np.zeros(2, np.int64), min_counted=min_counted,
    )  # fmt: skip
    tile = TileWork(
        lanes=np.zeros(lanes, i4), columns=np.zeros(lanes, i4), ranks=aligned((rows + 4) * LANES, i4),
        bins=aligned((rows + 4) * LANES, np.uint16), cuts=aligned(bins, i4), bounds=aligned(bins),
        sums=aligned(n_stats * bins, amount), bin_terms=aligned(4 * bins * (targets > 0), amount),
    )  # fmt: skip
    tile.bin_terms[:] = 0
    keys, sorted_keys = np.empty((2, rows + LANES), np.int64)
    by_level = LevelWork(
        at=np.full(ranks.max_levels + 1, -1, i4), present=aligned(levels + 1, i4), means=aligned(levels),
        sums=aligned(levels * (OUTPUTS + outputs)), variances=aligned(outputs), order=aligned(levels, i4),
        sides=aligned(levels, i4),
    )  # fmt: skip
    out = Results(
        nodes=np.empty(capacity[0], NODE), table=aligned(capacity[1]), subsets=aligned(capacity[2], np.int64),
        used=np.zeros(3, np.int64), capacity=np.array(capacity, np.int64),
    )  # fmt: skip
    column = ColumnWork(keys, sorted_keys, digits=aligned(256, i4), left=aligned(n_stats * LANES))
    return Work(tree, node, tile, column, by_level, out)
