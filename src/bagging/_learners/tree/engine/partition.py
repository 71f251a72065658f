"""Stage 5: send a node's rows to its children, and turn the cut between ranks into a threshold."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.lanes import (
    bits,
    count_bits,
    extend,
    gather,
    lane,
    lane_numbers,
    largest,
    load,
    lowest_bit,
    permute,
    store,
)
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, holds
from bagging._learners.tree.engine.state import HEAVIER, RIGHT, Ranks, Work
from bagging._learners.tree.engine.tiles import lane_start, rank_at
from bagging._learners.tree.engine.vectors import LANES, splat, where
from bagging._util.kernel import inline, step

# For each mask, its set lanes and then the others, four bits to a lane
_SET_FIRST = np.argsort(-(np.arange(2**LANES)[:, None] >> np.arange(LANES) & 1), stable=True)
_SET_FIRST = (_SET_FIRST << 4 * np.arange(LANES)).sum(axis=1).astype(np.int32)


@inline
def partition(ranks: Ranks, work: Work, index: int) -> int:
    """Put the left child's rows first, and return where they end. Both sides keep their order."""
    span = work.spans[index]
    end, following = int64(span.end), load(work.rows, span.end)  # whole vectors are written over these
    number = ranks.lane_of[span.column]
    if number < ranks.first_category:
        middle = _split_ranks(ranks, work, span, lane_start(ranks, number))
    else:
        middle = _split_levels(ranks, work, span, lane_start(ranks, number))
    for position in range(middle, end, LANES):
        store(work.rows, position, load(work.spare, position - middle))
    store(work.rows, end, following)
    return middle


@inline
def _split_ranks(ranks: Ranks, work: Work, span: Any, start: int) -> int:
    """Move the right rows to `spare`, and note the two rows that are nearest to the cut."""
    cut, end, missing = span.cut, int64(span.end), splat(2**31 - 1 if span.missing == RIGHT else 0)
    middle, n_right = int64(span.start), 0
    below, above, row_below, row_above = splat(-1), splat(2**31 - 1), splat(0), splat(0)
    for position in range(span.start, end, LANES):
        rows = load(work.rows, position)
        if ranks.is_short:
            own = extend(gather(ranks.short_tiles, start, work.rows, position))
        else:
            own = gather(ranks.tiles, start, work.rows, position)
        own, is_row = where(own == 0, missing, own), lane_numbers() < end - position
        left, right = is_row & (own <= cut), is_row & (own > cut)
        is_below, is_above = left & (own > below), right & (own < above)
        below, row_below = where(is_below, own, below), where(is_below, rows, row_below)
        above, row_above = where(is_above, own, above), where(is_above, rows, row_above)
        store(work.rows, middle, _set_first(rows, left))
        store(work.spare, n_right, _set_first(rows, right))
        middle, n_right = middle + count_bits(bits(left)), n_right + count_bits(bits(right))
    span.below = lane(row_below, lowest_bit(bits(below == largest(below))))
    span.above = lane(row_above, lowest_bit(bits(0 - above == largest(0 - above))))
    return middle


@inline
def _set_first(rows: Any, mask: Any) -> Any:
    return permute(rows, splat(_SET_FIRST[np.uint8(bits(mask))]) >> 4 * lane_numbers() & LANES - 1)


@inline
def _split_levels(ranks: Ranks, work: Work, span: Any, start: int) -> int:
    subset, missing_right, middle, n_right = span.cut, span.missing, int64(span.start), 0
    for position in range(span.start, span.end):
        row = int64(work.rows[position])
        right = holds(work.subsets, subset, rank_at(ranks, start + row * LANES) - 1) ^ missing_right
        work.rows[middle] = work.spare[n_right] = row
        middle, n_right = middle + 1 - right, n_right + right
    return middle


@step
def write_splits(ranks: Ranks, work: Work, root: int, n_nodes: int, first_subset: int) -> None:
    """Finish the tree's splits. In a loop of their own, the scattered reads of X overlap."""
    n_splits = 0
    for index in range(n_nodes):
        work.waiting[n_splits] = index
        n_splits += work.nodes[root + index].child > 0
    for turn in range(n_splits):
        index = int64(work.waiting[turn])
        span, split = work.spans[index], work.nodes[root + index]
        is_right_heavier = work.spans[split.child + 1].weight > work.spans[split.child].weight
        missing_right = is_right_heavier if span.missing == HEAVIER else span.missing == RIGHT
        split.test = (span.column << FLAG_BITS) + MISSING_RIGHT * missing_right
        if ranks.lane_of[span.column] >= ranks.first_category:
            split.test += CATEGORY
            split.value = span.cut - first_subset
            continue
        below = ranks.X[int64(ranks.order[span.below]) * ranks.n_columns + span.column]
        above = ranks.X[int64(ranks.order[span.above]) * ranks.n_columns + span.column]
        middle = below / 2 + above / 2
        split.value = middle if below <= middle < above else below
        if below != below:  # the missing values are alone on the left
            split.value = -np.inf
