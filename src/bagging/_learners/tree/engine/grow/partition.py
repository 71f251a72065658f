"""Stage 5: send a node's rows to its children, and turn the cut between ranks into a threshold."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.grow.state import HEAVIER, RIGHT, Matrix, Ranks
from bagging._learners.tree.engine.grow.tiles import gather_ranks, lane_start
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, holds
from bagging._learners.tree.engine.simd.lanes import (
    bits,
    count_bits,
    lane,
    lane_numbers,
    largest,
    lowest_bit,
    permute,
)
from bagging._learners.tree.engine.simd.memory import load, store
from bagging._learners.tree.engine.simd.pointers import prefetch
from bagging._learners.tree.engine.simd.vectors import LANES, minimum, splat, where
from bagging._util.kernel import inline, step

_AHEAD = 16  # splits, whose rows are fetched while a threshold is written
# For each mask, its set lanes and then the others, four bits to a lane. With a word for each lane, LLVM would
# move the rows one by one.
_IS_SET = np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1
_SET_FIRST = (np.argsort(-_IS_SET, stable=True) << 4 * np.arange(LANES)).sum(axis=1).astype(np.int32)


@inline
def partition(ranks: Ranks, work: Work, record: Any) -> None:
    """Put the left child's rows first, up to `record.middle`. Both sides keep their order."""
    number, following = ranks.lane_of[record.column], load(work.tree.rows, record.end)
    if number < ranks.first_category:
        record.middle = _split_ranks(ranks, work, record, lane_start(ranks, number))
    else:
        record.middle = _split_levels(ranks, work, record, lane_start(ranks, number))
    append_right(work, record, following)


@inline
def move_rows(work: Work, position: int, middle: int, n_right: int, left: Any, right: Any) -> tuple[int, int]:
    """Move a vector's left rows to `middle`, and its right rows to `spare`. Returns the new ends."""
    rows = load(work.tree.rows, position)
    store(work.tree.rows, middle, _set_first(rows, left))
    store(work.tree.spare, n_right, _set_first(rows, right))
    return middle + count_bits(bits(left)), n_right + count_bits(bits(right))


@inline
def append_right(work: Work, record: Any, following: Any) -> None:
    """Bring the right rows back. `following` are the rows after the node, over which vectors were written."""
    middle, end = int64(record.middle), int64(record.end)
    for position in range(middle, end, LANES):
        store(work.tree.rows, position, load(work.tree.spare, position - middle))
    store(work.tree.rows, end, following)


@step
def undo_partition(work: Work, record: Any) -> None:
    """For a node that stays a leaf after all. Its rows rose, and so do those of each side."""
    rows, left, right = work.tree.rows, int64(record.start), int64(record.middle)
    for at in range(record.end - record.start):
        is_left = right == record.end or (left < record.middle and rows[left] < rows[right])
        work.tree.spare[at] = rows[left if is_left else right]
        left, right = left + is_left, right + (not is_left)
    for at in range(record.end - record.start):
        rows[record.start + at] = work.tree.spare[at]


@inline
def _split_ranks(ranks: Ranks, work: Work, record: Any, start: int) -> int:
    """Move the right rows to `spare`, and note the two rows that are nearest to the cut."""
    cut, end, missing = record.cut, int64(record.end), splat(2**31 - 1 if record.missing == RIGHT else 0)
    middle, n_right = int64(record.start), 0
    below, above, row_below, row_above = splat(-1), splat(2**31 - 1), splat(0), splat(0)
    for position in range(record.start, end, LANES):
        rows = load(work.tree.rows, position)
        own = gather_ranks(ranks, work, start, position)
        own, is_row = where(own == 0, missing, own), lane_numbers() < end - position
        left, right = is_row & (own <= cut), is_row & (own > cut)
        is_below, is_above = left & (own > below), right & (own < above)
        below, row_below = where(is_below, own, below), where(is_below, rows, row_below)
        above, row_above = where(is_above, own, above), where(is_above, rows, row_above)
        middle, n_right = move_rows(work, position, middle, n_right, left, right)
    record.below = lane(row_below, lowest_bit(bits(below == largest(below))))
    record.above = lane(row_above, lowest_bit(bits(0 - above == largest(0 - above))))
    return middle


@inline
def _set_first(rows: Any, mask: Any) -> Any:
    return permute(rows, splat(_SET_FIRST[np.uint8(bits(mask))]) >> 4 * lane_numbers() & LANES - 1)


@inline
def _split_levels(ranks: Ranks, work: Work, record: Any, start: int) -> int:
    subset, missing_right, middle, n_right = record.cut, record.missing, int64(record.start), 0
    for position in range(record.start, record.end):
        row = int64(work.tree.rows[position])
        at = start + row * LANES * ranks.halves
        rank = ranks.tiles[at] if ranks.halves == 1 else ranks.long_tiles[at >> 1]
        right = holds(work.out.subsets, subset, rank - 1) ^ missing_right
        work.tree.rows[middle] = work.tree.spare[n_right] = row
        middle, n_right = middle + 1 - right, n_right + right
    return middle


@step
def finish_tree(matrix: Matrix, work: Work, root: int, n_nodes: int, first_subset: int) -> None:
    """Write the leaves' statistics and the splits. In a loop of their own, scattered reads of X overlap."""
    out, n_splits = work.out, 0
    for index in range(n_nodes):
        record, leaf = work.tree.records[index], out.used[3] + index - n_splits  # a split's is written over
        out.leaf_rows[leaf], out.leaf_weights[leaf] = record.end - record.start, record.weight
        out.leaf_impurity[leaf] = record.score
        work.tree.frontier[n_splits] = index
        n_splits += work.out.nodes[root + index].child > 0
    out.used[0], out.used[3] = root + n_nodes, out.used[3] + n_nodes - n_splits
    for turn in range(n_splits):
        later = work.tree.records[work.tree.frontier[minimum(turn + _AHEAD, n_splits - 1)]]
        if later.below >= 0 and not matrix.is_category[later.column]:
            prefetch(matrix.X, _cell(matrix, later.below, later.column))
            prefetch(matrix.X, _cell(matrix, later.above, later.column))
        index = int64(work.tree.frontier[turn])
        record, split = work.tree.records[index], work.out.nodes[root + index]
        is_right_heavier = work.tree.records[split.child + 1].weight > work.tree.records[split.child].weight
        missing_right = is_right_heavier if record.missing == HEAVIER else record.missing == RIGHT
        split.test = (record.column << FLAG_BITS) + MISSING_RIGHT * missing_right
        if matrix.is_category[record.column]:
            split.test += CATEGORY
            split.value = record.cut - first_subset
            continue
        if record.below < 0:
            continue
        below = matrix.X[_cell(matrix, record.below, record.column)]
        above = matrix.X[_cell(matrix, record.above, record.column)]
        middle = below / 2 + above / 2
        split.value = middle if below <= middle < above else below
        if below != below:  # the missing values are alone on the left
            split.value = -np.inf


@inline
def _cell(matrix: Matrix, row: int, column: int) -> int:
    return int64(matrix.order[row]) * matrix.n_columns + column
