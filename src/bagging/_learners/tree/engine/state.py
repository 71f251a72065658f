"""What the growing kernels read and write. All arrays are flat."""

from typing import NamedTuple

import numpy as np

from bagging._learners.tree.engine.layout import NODE
from bagging._learners.tree.engine.vectors import LANES
from bagging._util.types import Array

MAX_BINS = 512
NO_GAIN = -1.0
_MIN_TALLIED_ROWS = 256

# A set of rows is summed into slabs: its weight, its number of rows, then each output of the node.
WEIGHT, COUNT, OUTPUTS = 0, 1, 2

# Where a split sends missing values. If its node has none, they will follow the heavier child.
LEFT, RIGHT, HEAVIER = 0, 1, 2

SPAN = np.dtype(
    [("score", "f8"), ("weight", "f8"), ("constant", "i8")]
    + [(name, "i4") for name in ("start", "end", "depth", "column", "cut", "missing", "below", "above")]
    + [("is_heavy", "?")],
    align=True,
)
"""A node while its tree grows: its rows, its best split, and the two rows on either side of the threshold.

`constant` has a bit for each of the last 64 tiles, which is set if no column of that tile varies in the node.
`is_heavy` is False if its sibling has more rows.
"""


class Ranks(NamedTuple):
    """The learning columns, prepared once for all trees.

    A column is a lane of ranks. A missing value has rank 0, and a level's rank is its number plus one.
    """

    n_rows: int
    n_columns: int
    n_lanes: int
    first_category: int  # the lanes of numbers come before this one
    most_levels: int
    X: Array  # [the user's row, column]
    order: Array  # [row]: the user's row. The kernels number the rows class by class.
    tiles: Array  # [lane // LANES, row, lane % LANES]
    short_tiles: Array  # takes the place of `tiles` if all ranks fit 16 bits
    is_short: bool
    column_of: Array  # [lane]; -1 for padding
    lane_of: Array  # [column]; -1 for a constant
    tally_ranks: Array  # [tile]: how many ranks it has, if they are few enough to be tallied, and else 0
    tally_at: Array  # [tile]: where it starts in one class's tally, or -1
    tally_size: int  # of one class


class Task(NamedTuple):
    """The targets, and the rules of growth."""

    classify: bool
    entropy: bool
    n_outputs: int
    labels: Array  # [row]
    targets: Array  # [row, output], scaled to about 1
    unit: float  # undoes that scale
    max_depth: int
    min_split: int
    min_leaf: int
    min_share: float  # of the root's weight, in a leaf
    max_leaves: int  # 0 for no limit
    max_features: int
    stop: Array  # Python sets its one element to end the kernels early


class Node(NamedTuple):
    """The node being searched. Its rows are `Work.rows[start:start + size]`, class by class."""

    start: int
    size: int
    outputs: int  # targets, or classes that are present
    weight: float
    lightest: float  # the least weight of a row
    entropy: float  # times the weight; only under that criterion
    pure: bool
    salt: int  # breaks ties


class Split(NamedTuple):
    """The best split so far: ranks up to `cut` go left. For a category, `cut` is the start of its subset."""

    score: float
    column: int
    cut: int
    missing: int


class Work(NamedTuple):
    """One thread's memory."""

    # The tree
    weights: Array  # [row]
    rows: Array  # the drawn rows, node by node
    spare: Array
    spans: Array  # [node]
    waiting: Array  # nodes that have a split and no children yet
    pool: Array  # the columns that the tree may use
    # The node
    amounts: Array  # [1 + target, position]: the weight, then weight times centred target
    ones: Array
    slots: Array  # [position]: which of the present classes
    runs: Array  # [slot]: its first position
    totals: Array  # [slot]: a class's weight, or a target's mean
    shares: Array  # [slot]: a class's share of the weight, or 0
    tally: Array  # [class, tile, rank, lane]
    tallied: Array  # the run of `rows` that it counts
    tally_rows: int  # the fewest in a node that uses it
    # The tile
    lanes: Array  # the lanes to search
    lane_columns: Array
    tile: Array  # [position, lane]: ranks
    places: Array  # [position, lane]: bin * LANES + lane
    cuts: Array  # [cut, lane]
    sums: Array  # [slab, cut, lane]: the rows up to each cut
    fours: Array  # [bin, lane, term]
    bounds: Array  # [bin, lane]
    # The column
    keys: Array
    sorted_keys: Array
    digits: Array
    left: Array  # [slab], or [slab, lane]
    level_at: Array  # [rank]: where in `present`, or -1
    present: Array
    level_sums: Array  # [present level, slab]
    means: Array  # [present level]
    spreads: Array  # [slot]
    level_order: Array
    sides: Array  # [present level]
    # The results, for all trees of a call
    nodes: Array
    table: Array
    subsets: Array
    used: Array  # elements of nodes, table and subsets
    room: Array  # their lengths


def aligned(length: int, dtype: type) -> Array:
    """An empty array that starts on a cache line."""
    size = np.dtype(dtype).itemsize
    memory: Array = np.empty(length + 64 // size, dtype)
    return memory[-memory.ctypes.data % 64 // size :][:length]


def allocate(ranks: Ranks, task: Task, room: tuple[int, int, int], amount: type) -> Work:
    """Memory for the largest tree there can be. Pages that are never touched cost nothing.

    `amount` is the type of weights and their sums: int32 for counts of classes, which is quicker, or float64.
    """
    rows, pool = ranks.n_rows, ranks.n_columns
    outputs, levels = task.n_outputs, min(ranks.most_levels + 1, rows)
    targets = 0 if task.classify else outputs
    slabs = OUTPUTS + outputs + targets
    tally_rows = rows + 1
    if amount is np.int32 and task.min_leaf == 1 and ranks.tally_size:
        vectors = outputs * int(ranks.tally_ranks[ranks.tally_ranks > 0].mean())  # each costs about a row
        tally_rows = max(vectors, _MIN_TALLIED_ROWS)

    def ints(length: int) -> Array:
        return aligned(length, np.int32)

    def floats(length: int) -> Array:
        return aligned(length, np.float64)

    fours = aligned(4 * MAX_BINS * LANES * (not task.classify), amount)
    fours[:] = 0
    return Work(
        weights=aligned(rows, amount),
        rows=np.zeros(rows + 2 * LANES, np.int32),
        spare=ints(rows + 2 * LANES),
        spans=np.empty(2 * rows, SPAN),
        waiting=ints(rows + 1),
        pool=ints(pool),
        amounts=aligned((1 + targets) * rows, amount),
        ones=np.ones(rows if task.min_leaf > 1 else 0, amount),
        slots=ints(rows),
        runs=np.zeros(outputs + 1, np.int32),
        totals=floats(outputs),
        shares=np.zeros(outputs),
        tally=aligned(outputs * ranks.tally_size * (tally_rows <= rows), amount),
        tallied=np.zeros(2, np.int64),
        tally_rows=tally_rows,
        lanes=np.zeros(pool + 2 * LANES, np.int32),
        lane_columns=np.zeros(pool + 2 * LANES, np.int32),
        tile=ints((rows + 4) * LANES),
        places=aligned((rows + 4) * LANES, np.uint16),
        cuts=ints(MAX_BINS * LANES),
        sums=aligned(slabs * MAX_BINS * LANES, amount),
        fours=fours,
        bounds=floats(MAX_BINS * LANES),
        keys=np.empty(rows + LANES, np.int64),
        sorted_keys=np.empty(rows + LANES, np.int64),
        digits=ints(256),
        left=floats(slabs * LANES),
        level_at=np.full(ranks.most_levels + 1, -1, np.int32),
        present=ints(levels + 1),
        level_sums=floats(levels * (OUTPUTS + outputs)),
        means=floats(levels),
        spreads=floats(outputs),
        level_order=ints(levels),
        sides=ints(levels),
        nodes=np.empty(room[0], NODE),
        table=floats(room[1]),
        subsets=np.empty(room[2], np.int64),
        used=np.zeros(3, np.int64),
        room=np.array(room, np.int64),
    )
