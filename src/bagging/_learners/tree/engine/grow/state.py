"""What the growing kernels read and write.

All arrays are flat. A comment such as `[cut, lane]` gives the indices of one, with the last varying fastest.
A *row* is one of the learning set, and a *position* is a row's place among the rows of the current node.
"""

from typing import Any, NamedTuple

import numpy as np

from bagging._util.types import Array

MAX_BINS = 512
NO_GAIN = -1.0

# The statistics (`stat`) that are summed over a set of rows: weight, number of rows, then each output.
WEIGHT, COUNT, OUTPUTS = 0, 1, 2

# Where a split sends missing values. If its node has none, they will follow the heavier child.
LEFT, RIGHT, HEAVIER = 0, 1, 2

RECORD = np.dtype(
    [("score", "f8"), ("weight", "f8"), ("constant", "i8")]
    + [
        (name, "i4")
        for name in ("start", "middle", "end", "depth", "column", "cut", "missing", "below", "above")
    ]
    + [("is_larger", "?")],
    align=True,
)
"""A node while its tree grows: its rows, its best split, and the two rows on either side of the threshold.

The rows from `middle` on are the right child's. `constant` has a bit for each of the last 64 tiles, which is
set if no column of that tile varies in the node. `is_larger` is False if its sibling has more rows. `below`
is -1 after a random cut, whose threshold is known. In a leaf, `score` is the impurity of a regression.
"""


class Matrix(NamedTuple):
    """The learning rows. A category is the number of its level, and a missing value is NaN."""

    n_rows: int
    n_columns: int
    X: Array  # [the user's row, column]
    order: Array  # [row]: the user's row. The kernels number the rows class by class.
    is_category: Array  # [column]: 1 or 0
    max_levels: int  # of any category
    # The rest is only for random cuts, which read either `shorts`, or `by_column` and `X`.
    has_missing: Array  # [column]: 1 or 0
    by_column: Array = np.zeros(0)  # [column, row]
    shorts: Array = np.zeros(0, np.uint16)  # [row, column] and then [column, row], as the bits of int16
    is_short: int = 0


class Ranks(NamedTuple):
    """The learning columns, prepared once for all trees that search for their best splits.

    A column is a lane of ranks. A missing value has rank 0, and a level's rank is its number plus one.
    """

    n_rows: int
    n_lanes: int
    first_category: int  # the lanes of numbers come before this one
    tiles: Array  # [lane // LANES, row, lane % LANES, half] of uint16
    long_tiles: Array  # the same memory as int32
    halves: int  # of a rank: 1 if all fit 16 bits, and else 2
    mask: int  # of the bits that belong to a rank, in the word that starts with it
    column_of: Array  # [lane]; -1 for padding. A tile of few columns repeats them.
    periods: Array  # [tile]
    lane_of: Array  # [column]; -1 for a constant
    count_ranks: Array  # [tile]: how many ranks it has, if few enough for `subtraction.py`, and else 0
    count_at: Array  # [tile]: where it starts in one class's part of `NodeWork.counts`, or -1
    count_size: int  # the length of that part


class Problem(NamedTuple):
    """The targets, and the rules of growth. The first three are constants of a kernel, or else 0 or 1."""

    has_labels: bool | int  # a row has one class in `labels`, and otherwise numbers in `targets`
    entropy: bool | int  # of classes
    poisson: bool | int  # the deviance of targets
    n_outputs: int
    labels: Array  # [row]
    class_ends: Array  # [class]: the row after its last
    targets: Array  # [row, output], scaled to about 1
    unit: float  # undoes that scale
    max_depth: int
    min_split: int
    min_leaf: int
    min_share: float  # of the root's weight, in a leaf
    min_gain: float  # for each unit of the root's weight
    max_leaves: int  # 0 for no limit
    max_features: int
    free_levels: int  # with more in a node, a category loses the gain that `chance.py` finds
    stop: Array  # Python sets its one element to end the kernels early
    splits_two_rows: int = 0  # 1 if `two_rows.py` may


class Node(NamedTuple):
    """The node being searched. Its rows are `TreeWork.rows[start:start + size]`, class by class."""

    start: int
    size: int
    outputs: int  # targets, or classes that are present
    weight: float
    min_weight: float  # the least weight of a row
    entropy: float  # times the weight; only under that criterion
    pure: bool
    seed: int  # draws the columns, and breaks ties


class Tile(NamedTuple):
    """The columns being searched, whose ranks are in `TileWork`. Vectors repeat as `periods.py` says."""

    period: int
    columns: Any  # -1 in a lane that is only padding
    low: Any  # each lane's lowest rank in the node. Missing values count as the rank just below all others.
    high: Any
    has_missing: Any


class Cuts(NamedTuple):
    """The cuts of a tile, whose left sides' stats are in `TileWork.sums`."""

    ranks: Array  # [cut, lane]: the highest rank that goes left
    size: int
    stride: int  # from one stat to the next


class BestSplit(NamedTuple):
    """The best split so far: ranks up to `cut` go left. For a category, `cut` is the start of its subset."""

    score: float
    column: int
    cut: int
    missing: int
