"""Stage 5: send a node's rows to its children, and turn the cut between ranks into a threshold."""

import numpy as np

from bagging._kernel import inline, step
from bagging._tree.engine.layout import CATEGORY, FLAG_BITS, MISSING_RIGHT, holds
from bagging._tree.engine.search import lane_start
from bagging._tree.engine.state import Ranks, Work
from bagging._tree.engine.vectors import LANES


@inline
def partition(ranks: Ranks, work: Work, index: int) -> int:
    """Put the left child's rows first, and return where they end. Both sides keep their order."""
    span = work.spans[index]
    middle, n_right = np.int64(span.start), 0
    if span.lane >= 0:
        start, cut = lane_start(ranks, span.lane), np.int64(span.cut)
        # As unsigned numbers, the left ranks less (cut + 1) are the highest and the right ones the lowest.
        below, above = np.uint64(0), np.uint64(2**64 - 1)
        for position in range(span.start, span.end):
            row = np.int64(work.rows[position])
            excess = ranks.tiles[start + row * LANES] - cut - 1
            key = np.uint64((excess << 32) + row)
            below, above = max(below, key), min(above, key)
            work.rows[middle] = work.spare[n_right] = row
            middle, n_right = middle - (excess >> 63), n_right + 1 + (excess >> 63)
        span.below, span.above = below, above
    else:
        category, missing_right, subset = ranks.category_of[span.column], -1 - span.lane, span.cut
        for position in range(span.start, span.end):
            row = np.int64(work.rows[position])
            level = ranks.codes[row * ranks.n_categories + category] - 1
            right = holds(work.subsets, subset, level) ^ missing_right
            work.rows[middle] = work.spare[n_right] = row
            middle, n_right = middle + 1 - right, n_right + right
    for position in range(n_right):
        work.rows[middle + position] = work.spare[position]
    return middle


@step
def write_splits(ranks: Ranks, work: Work, root: int, n_nodes: int, first_subset: int) -> None:
    """Finish the tree's splits. In a loop of their own, the scattered reads of X overlap."""
    for index in range(n_nodes):
        span, split = work.spans[index], work.nodes[root + index]
        if split.child <= 0:
            continue
        if span.lane < 0:
            split.test = (span.column << FLAG_BITS) + CATEGORY + MISSING_RIGHT * (-1 - span.lane)
            split.value = span.cut - first_subset
            continue
        missing_right = work.spans[split.child + 1].weight > work.spans[split.child].weight
        if ranks.twin_of[span.column] >= 0 and _has_missing(ranks, work, index):
            missing_right = span.lane == ranks.twin_of[span.column]
        split.test = (span.column << FLAG_BITS) + MISSING_RIGHT * missing_right
        below = ranks.X[np.int64(span.below) * ranks.n_columns + span.column]
        above = ranks.X[np.int64(span.above) * ranks.n_columns + span.column]
        middle = below / 2 + above / 2
        split.value = middle if below <= middle < above else below
        if middle != middle:  # the missing values are alone on their side
            split.value = np.inf if missing_right else -np.inf


@inline
def _has_missing(ranks: Ranks, work: Work, index: int) -> bool:
    span = work.spans[index]
    start = lane_start(ranks, ranks.lane_of[span.column])
    for position in range(span.start, span.end):
        if ranks.tiles[start + np.int64(work.rows[position]) * LANES] == 0:
            return True
    return False
