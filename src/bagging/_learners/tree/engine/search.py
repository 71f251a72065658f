"""Stage 3, for each node: the best split over its columns, a tile of `LANES` columns at a time."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.categories import bound_levels, search_categories
from bagging._learners.tree.engine.compare import sum_by_comparing
from bagging._learners.tree.engine.gain import mix
from bagging._learners.tree.engine.histogram import sum_by_bins
from bagging._learners.tree.engine.lanes import bits, largest
from bagging._learners.tree.engine.memory import load
from bagging._learners.tree.engine.numbers import search_numbers
from bagging._learners.tree.engine.state import MAX_BINS, NO_GAIN, BestSplit, Node, Problem, Ranks
from bagging._learners.tree.engine.subtraction import read_counts, update_counts
from bagging._learners.tree.engine.tiles import copy_tile, gather_tile, lowest_value
from bagging._learners.tree.engine.vectors import LANES, splat, where
from bagging._learners.tree.engine.work import Work
from bagging._util.kernel import inline, section

# Comparing costs rows times cuts. Bins cost rows, but more for each.
_FEW_ROWS = 48
_FEW_VALUES = 16
_LEVELS_PER_ROW = 4  # with more, bounding a category's gain costs more than searching it


@section
def search(ranks: Ranks, problem: Problem, work: Work, node: Node, record: Any, n_pool: int) -> BestSplit:
    """The best split among `max_features` columns of the pool, or the next ones if those have none.

    `n_pool` is 0 if every column is searched; `lanes` then lists all lanes in order.
    """
    best, drawn = BestSplit(NO_GAIN / 2, 0, 0, 0), 0
    has_counts = node.size >= work.node.min_counted and record.is_larger and not n_pool
    if has_counts:
        update_counts(ranks, problem, work, node)
    while True:
        n_lanes = 0 if n_pool else ranks.n_lanes
        for _ in range(min(problem.max_features, n_pool - drawn)):
            column = draw_column(work, node, drawn, n_pool)
            work.tile.lanes[n_lanes], work.tile.columns[n_lanes] = ranks.lane_of[column], column
            n_lanes, drawn = n_lanes + (ranks.lane_of[column] >= 0), drawn + 1
        for first in range(0, n_lanes, LANES):
            # The tile's bit in `record.constant`, which counts tiles from the last
            behind = (n_lanes - 1 - first) // LANES
            flag = 1 << behind if behind < 64 and not n_pool else 0
            if record.constant & flag:
                continue
            is_counted = has_counts and ranks.count_at[first // LANES] >= 0
            if is_counted:
                low, high, lowest = read_counts(ranks, problem, work, node, first // LANES)
            else:
                if n_pool:
                    low, high = gather_tile(ranks, work, node, first, n_lanes)
                else:
                    low, high = copy_tile(ranks, work, node.start, node.size, first)
                lowest = lowest_value(work, node) if bits((low == 0) & (high > 0)) else low
            if bits(low < high):
                best = _search_tile(ranks, problem, work, node, first, low, high, lowest, is_counted, best)
            else:
                record.constant |= flag
        if best.score >= 0 or drawn == n_pool:
            return best


@inline
def draw_column(work: Work, node: Node, drawn: int, n_pool: int) -> int:
    """One of the pool's columns that the node has not drawn yet: a step of Fisher and Yates's shuffle."""
    other = drawn + (mix((node.seed << 31) + drawn) * (n_pool - drawn) >> 31)
    work.tree.columns[drawn], work.tree.columns[other] = work.tree.columns[other], work.tree.columns[drawn]
    return int64(work.tree.columns[drawn])


@section
def _search_tile(
    ranks: Ranks, problem: Problem, work: Work, node: Node, first: int, low: Any, high: Any, lowest: Any,
    is_counted: bool, best: BestSplit,
) -> BestSplit:  # fmt: skip
    """Each lane's ranks run from `low` to `high`; apart from missing values, from `lowest`."""
    lanes, has_missing = load(work.tile.lanes, first), (low == 0) & (high > 0)
    numbers = (low < high) & (lanes < ranks.first_category)
    categories = (low < high) & (lanes >= ranks.first_category)
    low = where(has_missing, lowest - 1, low)  # they count as the rank just below the node's values
    span, width = int64(largest(high - low)), splat(1)
    # With `has_steps` the cuts are consecutive ranks. With `by_level` each level also has a cut of its own.
    by_level = not bits(numbers) and span < min(_LEVELS_PER_ROW * node.size, MAX_BINS - 2)
    has_steps = by_level or span < node.size
    if is_counted:
        cuts, n_cuts, stride = work.tile.cuts, int64(largest(high)), ranks.count_ranks[first // LANES] * LANES
    elif node.size <= _FEW_ROWS or span <= _FEW_VALUES:
        cuts, n_cuts, stride = sum_by_comparing(problem, work, node, low, span * has_steps)
    else:
        n_bins = span + 2 if by_level else min(MAX_BINS, 8 + int(3 * node.size / (node.outputs + 10)))
        width, n_bins = sum_by_bins(problem, work, node, low, high, n_bins)
        cuts, n_cuts, stride, has_steps = work.tile.cuts, n_bins - 1, n_bins * LANES, True

    bounds = splat(np.inf)
    if bits(categories) and has_steps:
        bounds = where(width > 1, bounds, bound_levels(problem, work, node, n_cuts, stride))
    if bits(numbers):
        high = where(numbers, high, 0)
        best = search_numbers(
            problem, work, node, first, low, high, has_missing, width, cuts, n_cuts, stride, best
        )
    if bits(categories):
        bounds = where(categories, bounds, NO_GAIN)
        best = search_categories(problem, work, work.cells, node, first, bounds, best)
    return best
