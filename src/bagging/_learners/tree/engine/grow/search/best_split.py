"""Stage 3, for each node: the best split over its columns, a tile of `LANES` columns at a time."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.grow.criteria.gain import mix
from bagging._learners.tree.engine.grow.periods import period_of
from bagging._learners.tree.engine.grow.search.categories import bound_levels, search_categories
from bagging._learners.tree.engine.grow.search.compare import sum_by_comparing
from bagging._learners.tree.engine.grow.search.histogram import sum_by_bins
from bagging._learners.tree.engine.grow.search.numbers import search_numbers
from bagging._learners.tree.engine.grow.search.subtraction import read_counts, update_counts
from bagging._learners.tree.engine.grow.state import (
    MAX_BINS,
    NO_GAIN,
    BestSplit,
    Cuts,
    Node,
    Problem,
    Ranks,
    Tile,
)
from bagging._learners.tree.engine.grow.tiles import copy_tile, gather_tile, lane_start, lowest_value
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import bits, lane_numbers, largest
from bagging._learners.tree.engine.simd.memory import load
from bagging._learners.tree.engine.simd.vectors import LANES, minimum, splat, where
from bagging._util.kernel import inline

# Comparing costs rows times cuts. Bins cost rows, but more for each.
_FEW_ROWS = 32
_FEW_VALUES = 16
_LEVELS_PER_ROW = 4  # with more, bounding a category's gain costs more than searching it


@inline
def search(ranks: Ranks, problem: Problem, work: Work, node: Node, record: Any, n_pool: int) -> BestSplit:
    """The best split among `max_features` columns of the pool, or the next ones if those have none.

    `n_pool` is 0 if every column is searched, a prepared tile at a time.
    """
    best = BestSplit(NO_GAIN / 2, 0, 0, 0)
    has_counts = node.size >= work.node.min_counted and record.is_larger and not n_pool
    if work.node.counts is not None and has_counts:
        update_counts(ranks, problem, work, node)
    done, wanted = 0, minimum(problem.max_features, n_pool) if n_pool else ranks.n_lanes  # columns, or lanes
    while done < wanted:
        flag, counted = 0, -1
        if n_pool:
            done, period, columns, is_number = _draw_tile(ranks, work, node, done, wanted, n_pool)
            low, high = gather_tile(ranks, work, node, period) if bits(columns >= 0) else (columns, columns)
            lowest = lowest_value(work, node, period) if bits((low == 0) & (high > 0)) else low
        else:
            first, done = done, done + LANES
            behind = (wanted - done) // LANES  # `record.constant` counts the tiles from the last
            flag = 1 << behind if behind < 64 else 0
            if record.constant & flag:
                continue
            period, columns = ranks.periods[first // LANES], load(ranks.column_of, first)
            is_number = splat(first) < ranks.first_category
            if work.node.counts is not None and has_counts and ranks.count_at[first // LANES] >= 0:
                period, counted = LANES, first // LANES
                low, high, lowest = read_counts(ranks, problem, work, node, counted)
            else:
                low, high = copy_tile(ranks, work, node.start, node.size, first, period)
                lowest = lowest_value(work, node, period) if bits((low == 0) & (high > 0)) else low
        if bits((low < high) & (columns >= 0)):
            has_missing = (low == 0) & (high > 0)
            n_counted = ranks.count_ranks[counted] if counted >= 0 else 0
            tile = Tile(period, columns, where(has_missing, lowest - 1, low), high, has_missing)
            best = _search_tile(problem, work, node, tile, is_number, n_counted, best)
        else:
            record.constant |= flag
        if done == wanted and n_pool and best.score < 0:
            wanted = minimum(wanted + problem.max_features, n_pool)
    return best


@inline
def _draw_tile(
    ranks: Ranks, work: Work, node: Node, done: int, wanted: int, n_pool: int
) -> tuple[int, int, Any, Any]:
    """Fill `starts`. Returns the new `done`, the period, the columns, and which are numbers."""
    period, count, columns, numbers = period_of(wanted - done), 0, splat(-1), splat(0)
    while done < wanted and count < period:
        column = draw_column(work, node.seed, done, n_pool)
        number, is_next = int64(ranks.lane_of[column]), lane_numbers() & period - 1 == count
        if number >= 0:
            work.tile.starts[count] = lane_start(ranks, number)
            columns, numbers = where(is_next, column, columns), where(is_next, number, numbers)
        done, count = done + 1, count + (number >= 0)
    for padding in range(count, period):
        work.tile.starts[padding] = work.tile.starts[0]
    return done, period, columns, numbers < ranks.first_category


@inline
def draw_column(work: Work, seed: int, drawn: int, n_pool: int) -> int:
    """One of the pool's columns that the node has not drawn yet: a step of Fisher and Yates's shuffle."""
    other = drawn + (mix((seed << 31) + drawn) * (n_pool - drawn) >> 31)
    work.tree.columns[drawn], work.tree.columns[other] = work.tree.columns[other], work.tree.columns[drawn]
    return int64(work.tree.columns[drawn])


@inline
def _search_tile(
    problem: Problem, work: Work, node: Node, tile: Tile, is_number: Any, n_counted: int, best: BestSplit
) -> BestSplit:
    """`n_counted` is the number of ranks whose sums `subtraction.py` has filled in, if any."""
    varies = (tile.low < tile.high) & (tile.columns >= 0)
    numbers, span, width = varies & is_number, int64(largest(tile.high - tile.low)), splat(1)
    categories = (varies ^ numbers) & (lane_numbers() < tile.period)
    # With `has_steps` the cuts are consecutive ranks. With `by_level` each level also has a cut of its own.
    by_level = not bits(numbers) and span < minimum(_LEVELS_PER_ROW * node.size, MAX_BINS - 2)
    has_steps = by_level or span < node.size
    if n_counted:
        cuts = Cuts(work.tile.cuts, int64(largest(tile.high)), n_counted * LANES)
    elif node.size <= _FEW_ROWS or span <= _FEW_VALUES:
        cuts = sum_by_comparing(problem, work, node, tile, span * has_steps)
    else:
        n_bins = span + 2 if by_level else minimum(MAX_BINS, 8 + int64(3 * node.size / (node.outputs + 10)))
        (cuts, width), has_steps = sum_by_bins(problem, work, node, tile, n_bins), True

    bounds = splat(np.inf)
    if bits(categories) and has_steps:
        bounds = where(width > 1, bounds, bound_levels(problem, work, node, tile.period, cuts))
    if bits(numbers):
        best = search_numbers(problem, work, node, tile, cuts, numbers, width, best)
    if bits(categories):
        best = search_categories(problem, work, node, tile, where(categories, bounds, NO_GAIN), best)
    return best
