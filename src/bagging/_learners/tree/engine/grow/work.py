"""One thread's memory for growing, grouped by the stage that fills it. `state.py` explains the notation."""

from typing import NamedTuple

import numpy as np

from bagging._learners.tree.engine.grow.sort import DIGITS
from bagging._learners.tree.engine.grow.state import MAX_BINS, OUTPUTS, RECORD, Matrix, Problem, Ranks
from bagging._learners.tree.engine.layout import NODE
from bagging._learners.tree.engine.simd.vectors import LANES, WIDE
from bagging._util.types import Array

_MIN_COUNTED_ROWS = 256
MANY = 16  # with more classes than this, `estimates.py` is quicker than a pass over them


class TreeWork(NamedTuple):
    weights: Array  # [row]
    is_unweighted: Array  # one element: if the weights are counts, whether none is above 1
    rows: Array  # the drawn rows. Those of each node are a run, which a split reorders in place.
    spare: Array  # as long as `rows`, for any stage to use
    records: Array  # [node]
    frontier: Array  # nodes that have a split and no children yet
    columns: Array  # the pool: those that the tree may use
    constant: Array  # [column, 2]: the start and end of the last run of rows in which it was found constant


class NodeWork(NamedTuple):
    amounts: Array  # [1 + target, position]: the weight, then weight times centred target
    ones: Array  # summed in place of the weights, to count rows
    slots: Array  # [position]: the row's class, numbered among those that are present in the node
    runs: Array  # [slot]: its first position
    totals: Array  # [slot]: a class's weight, or a target's mean
    shares: Array  # [slot]: a class's share of the weight, or 0
    counts: Array | None  # [class, tile, rank, lane], for `subtraction.py`; None unless weights are counts
    counted: Array  # the start and end of the run of rows that are in `counts`
    min_counted: int  # the fewest rows in a node that uses them


class TileWork(NamedTuple):
    drawn: Array  # for random cuts, the columns to try
    starts: Array  # [lane]: where a drawn column starts in the prepared tiles
    ranks: Array  # [position, lane]
    values: Array  # [2, position, lane]: for random cuts, the values of the best tile so far and of the next
    bins: Array  # [position, lane]: bin * period + lane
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


class CellWork(NamedTuple):
    """For `cells.py`. A cell is a pair of a level and a class that has rows."""

    levels: Array  # [cell]. The cells of one class are a run.
    slots: Array  # [cell]
    sums: Array  # [cell]: its weight
    previous: Array  # [cell]: the one before it of the same level, or -1
    last: Array  # [level]: its last cell
    starts: Array  # [slot]: its first cell
    is_exact: Array  # [slot]: whether its variance is more than an estimate
    ceilings: Array  # [cut]: the most that it may gain


class PoissonMonotoneWork(NamedTuple):
    """For the Poisson deviance and monotone constraints, which only the general kernel holds."""

    poisson: int
    positive: int  # no child may have a mean of 0
    means: Array  # the same array as `NodeWork.totals`
    monotone: int
    directions: Array  # [1 + column]: 1 if the prediction must rise with it, -1 if it must fall, or 0
    limits: Array  # [node, 2]: the least and the most that it may predict
    current: Array  # those of the node being searched, and its sum of the constrained output


class Results(NamedTuple):
    """The arrays of `layout.Tree`, for all trees of a call in turn."""

    nodes: Array
    table: Array
    subsets: Array
    leaf_rows: Array
    leaf_weights: Array
    leaf_impurity: Array
    used: Array  # how many nodes, elements of the table and of the subsets, and leaves are filled
    capacity: Array  # the lengths of the first three


class Work(NamedTuple):
    """A part that is None is of no use to these trees, and its code is left out of their kernel."""

    tree: TreeWork
    node: NodeWork
    tile: TileWork
    column: ColumnWork
    levels: LevelWork
    out: Results
    cells: CellWork | None
    poisson_monotone: PoissonMonotoneWork | None


def aligned(length: int, dtype: type = np.float64) -> Array:
    """An empty array that starts on a cache line."""
    size = np.dtype(dtype).itemsize
    memory: Array = np.empty(length + 64 // size, dtype)
    return memory[-memory.ctypes.data % 64 // size :][:length]


def allocate(
    matrix: Matrix, ranks: Ranks | None, problem: Problem, capacity: tuple[int, int, int], amount: type
) -> Work:
    """Memory for the largest tree there can be. Pages that are never touched cost nothing.

    `amount` is the type of weights and their sums: int32 for counts of classes, which is quicker, or float64.
    """
    rows, outputs, levels = matrix.n_rows, problem.n_outputs, min(matrix.max_levels + 1, matrix.n_rows)
    targets, lanes, bins = outputs * (not problem.has_labels), matrix.n_columns + 2 * LANES, MAX_BINS * LANES
    n_stats, min_counted, i4 = OUTPUTS + outputs + targets, rows + 1, np.int32
    count_size = ranks.count_size if ranks else 0
    if ranks and count_size and amount is i4 and problem.min_leaf == 1:
        vectors = outputs * int(ranks.count_ranks[ranks.count_ranks > 0].mean())  # each costs about a row
        min_counted = max(vectors, _MIN_COUNTED_ROWS)
    tree = TreeWork(
        weights=aligned(rows, amount), rows=np.zeros(rows + 2 * LANES, i4), frontier=aligned(rows + 1, i4),
        spare=aligned(rows + 2 * LANES, i4), records=np.empty(2 * rows, RECORD), columns=aligned(lanes, i4),
        is_unweighted=aligned(1, i4), constant=np.zeros(2 * lanes, i4),
    )  # fmt: skip
    node = NodeWork(
        amounts=aligned((1 + targets) * rows + LANES, amount), slots=aligned(rows + LANES, i4),
        ones=np.ones(rows * (problem.min_leaf > 1), amount), runs=np.zeros(outputs + 1, i4),
        totals=aligned(outputs), shares=np.zeros(outputs), counted=np.zeros(2, np.int64),
        counts=aligned(outputs * count_size * (min_counted <= rows), i4) if amount is i4 else None,
        min_counted=min_counted,
    )  # fmt: skip
    tile = TileWork(
        drawn=np.empty(lanes, i4), starts=np.zeros(LANES, np.int64), ranks=aligned((rows + 4) * LANES, i4),
        values=aligned(0 if ranks else (rows + LANES) * LANES), bins=aligned((rows + 4) * LANES, np.uint16),
        cuts=aligned(bins + WIDE, i4), sums=aligned(n_stats * bins + WIDE, amount),
        bin_terms=aligned(4 * bins * (targets > 0), amount), bounds=aligned(bins + WIDE),
    )  # fmt: skip
    tile.bin_terms[:] = 0
    keys, sorted_keys = np.empty((2, rows + LANES), np.int64)
    by_level = LevelWork(
        at=np.full(matrix.max_levels + 1, -1, i4), present=aligned(levels + 1, i4), means=aligned(levels),
        sums=aligned(levels * (OUTPUTS + outputs)), variances=aligned(outputs), order=aligned(levels, i4),
        sides=aligned(levels, i4),
    )  # fmt: skip
    out = Results(
        nodes=np.empty(capacity[0], NODE), table=aligned(capacity[1]), subsets=aligned(capacity[2], np.int64),
        leaf_rows=aligned(capacity[0], i4), leaf_weights=aligned(capacity[0]),
        leaf_impurity=aligned(capacity[0]), used=np.zeros(4, np.int64), capacity=np.array(capacity, np.int64),
    )  # fmt: skip
    column = ColumnWork(keys, sorted_keys, digits=aligned(DIGITS, i4), left=aligned(n_stats * LANES))
    return Work(tree, node, tile, column, by_level, out, None, None)


def needs_cells(matrix: Matrix, n_classes: int) -> bool:
    return min(n_classes, matrix.max_levels + 1, matrix.n_rows) > MANY


def with_general_parts(work: Work, problem: Problem, positive: bool, directions: Array | None) -> Work:
    """The memory for the kernel that serves all rules. `directions` has an entry for each column."""
    rows, levels, outputs, i4 = (
        len(work.tree.weights),
        len(work.levels.means),
        len(work.node.totals),
        np.int32,
    )
    cells = CellWork(
        levels=aligned(rows, i4), slots=aligned(rows, i4), sums=aligned(rows), previous=aligned(rows, i4),
        last=aligned(levels, i4), starts=aligned(outputs + 1, i4), is_exact=aligned(outputs, i4),
        ceilings=aligned(levels),
    )  # fmt: skip
    padded = np.zeros(1) if directions is None else np.append(0.0, directions)  # a padding lane has column -1
    limits, monotone = aligned(2 * len(work.tree.records)), int(directions is not None)
    rules = PoissonMonotoneWork(
        int(problem.poisson), int(positive), work.node.totals, monotone, padded, limits, aligned(3)
    )
    return work._replace(cells=cells, poisson_monotone=rules)
