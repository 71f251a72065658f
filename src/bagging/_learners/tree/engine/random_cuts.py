"""Stages 3 to 5 for extra trees (Geurts, Ernst and Wehenkel 2006): one random cut for each column tried.

They read the table itself, and need no ranks. One pass over a node's rows finds the lowest and the highest
value of `LANES` columns, and a second sums the left sides of their cuts. A category's levels get random
values, new in each node, so that a cut between those is a random subset.
"""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.gain import gain, score, scramble
from bagging._learners.tree.engine.lanes import bits, lane, largest, lowest_bit
from bagging._learners.tree.engine.layout import CATEGORY, goes_right
from bagging._learners.tree.engine.levels import weigh_levels, write_subset
from bagging._learners.tree.engine.memory import load, store, take
from bagging._learners.tree.engine.monotone import if_monotone
from bagging._learners.tree.engine.node import terms
from bagging._learners.tree.engine.search import draw_column
from bagging._learners.tree.engine.state import (
    COUNT,
    HEAVIER,
    LEFT,
    NO_GAIN,
    OUTPUTS,
    RIGHT,
    WEIGHT,
    BestSplit,
    Matrix,
    Node,
    Problem,
)
from bagging._learners.tree.engine.vectors import (
    LANES,
    add_where,
    maximum,
    minimum,
    splat,
    to_float,
    to_int,
    where,
)
from bagging._learners.tree.engine.work import Work
from bagging._util.kernel import inline, section, step
from bagging._util.types import Array

_ALL_LANES = 2**LANES - 1


@section
def search_randomly(
    matrix: Matrix, problem: Problem, work: Work, node: Node, at: int, n_pool: int
) -> BestSplit:
    """As `search`. It also writes the split's test to `nodes[at]`, for `partition_by_values`."""
    best, threshold, drawn = BestSplit(NO_GAIN / 2, 0, 0, 0), 0.0, 0
    while best.score < 0 and drawn < n_pool:
        n_lanes = min(problem.max_features, n_pool - drawn)
        for number in range(n_lanes):
            work.tile.columns[number] = draw_column(work, node, drawn + number, n_pool)
        store(work.tile.columns, n_lanes, splat(work.tile.columns[n_lanes - 1]))  # repeats fill the last tile
        drawn += n_lanes
        for first in range(0, n_lanes, LANES):
            columns = load(work.tile.columns, first)
            scores, cuts, sides = _try_tile(matrix, problem, work, node, columns)
            if largest(scores) > best.score:
                number = lowest_bit(bits(scores == largest(scores)))
                best = BestSplit(largest(scores), int64(lane(columns, number)), 0, int64(lane(sides, number)))
                threshold = lane(cuts, number)
    split = work.out.nodes[at]
    split.value, split.test = threshold, best.missing == RIGHT
    if best.score >= 0 and matrix.is_category[best.column]:
        missing = _write_levels(matrix, work, node, best.column, threshold)
        best = BestSplit(best.score, best.column, work.out.used[2], missing)
        split.value, split.test = best.cut, CATEGORY + missing
    return best


@inline
def _try_tile(matrix: Matrix, problem: Problem, work: Work, node: Node, columns: Any) -> tuple[Any, Any, Any]:
    """Each lane's score, its threshold, and the side of its missing values."""
    values, seeds = work.tile.values, scramble(columns + node.seed)
    low, high, is_whole = splat(np.inf), splat(-np.inf), columns == columns
    for position in range(node.size):
        row = matrix.order[work.tree.rows[node.start + position]]
        x = take(matrix.X, row * matrix.n_columns, columns)
        store(values, position * LANES, x)
        low, high, is_whole = minimum(x, low), maximum(x, high), is_whole & (x == x)  # NaN changes neither
    is_category = take(matrix.is_category, 0, columns) > 0
    if bits(is_category):
        low, high, is_whole = _shuffle_levels(values, node.size, is_category, seeds)

    draw = scramble(seeds ^ 0x5BD1E995)
    share = to_float(draw) * 2.0**-31
    cuts = low * (1.0 - share) + high * share
    cuts, sides, has_cut = where((low <= cuts) & (cuts < high), cuts, low), splat(HEAVIER), low < high
    if bits(is_whole) != _ALL_LANES:
        # Missing values take a random side. If all the others are equal, they are set apart on the right.
        sides = where(is_whole, sides, where(has_cut, scramble(draw) >> 30, RIGHT))
        cuts, has_cut = where(has_cut, cuts, np.inf), where(is_whole, has_cut, low <= high)
        gap = where(sides == LEFT, splat(-np.inf), np.nan)
        for at in range(0, node.size * LANES, LANES):
            x = load(values, at)
            store(values, at, where(x == x, x, gap))
    if not bits(has_cut):
        return splat(NO_GAIN), cuts, sides

    left = work.column.left
    _sum_left(problem, work, node, cuts)
    gains = gain(problem, work, node, left, 0, LANES, load(left, WEIGHT))
    gains = if_monotone(work.rare, node, left, 0, LANES, columns, gains)
    return where(has_cut & (gains >= 0), score(node, columns, gains), NO_GAIN), cuts, sides


@section
def _sum_left(problem: Problem, work: Work, node: Node, cuts: Any) -> None:
    """Fill `left` with the stats of each lane's left side."""
    values, amounts, weight = work.tile.values, work.node.amounts, splat(0.0)
    for k in range(node.outputs):
        offset, begin, end = terms(problem, work, node, k)
        total = splat(0.0)
        if problem.classify or k:
            for position in range(begin, end):
                total = add_where(load(values, position * LANES) <= cuts, total, amounts[offset + position])
            weight += total if problem.classify else splat(0.0)
        else:
            for position in range(begin, end):
                is_left = load(values, position * LANES) <= cuts
                total = add_where(is_left, total, amounts[offset + position])
                weight = add_where(is_left, weight, amounts[position])
        store(work.column.left, (OUTPUTS + k) * LANES, total)
    count = splat(0.0)
    for position in range(node.size if problem.min_leaf > 1 else 0):
        count = add_where(load(values, position * LANES) <= cuts, count, 1.0)
    store(work.column.left, WEIGHT * LANES, weight)
    store(work.column.left, COUNT * LANES, count)


@step
def _shuffle_levels(values: Array, size: int, is_category: Any, seeds: Any) -> tuple[Any, Any, Any]:
    """Give the levels their random values. Returns the lowest, the highest, and whether none is missing."""
    low, high, is_whole = splat(np.inf), splat(-np.inf), seeds == seeds
    for at in range(0, size * LANES, LANES):
        x = load(values, at)
        ranks = to_int(where(is_category & (x == x), x + 1.0, 0.0))  # missing is one more level
        x = where(is_category, _level_values(ranks, seeds), x)
        store(values, at, x)
        low, high, is_whole = minimum(x, low), maximum(x, high), is_whole & (x == x)
    return low, high, is_whole


@inline
def _level_values(ranks: Any, seeds: Any) -> Any:
    return to_float(scramble(scramble(ranks + seeds)))


@step
def _write_levels(matrix: Matrix, work: Work, node: Node, column: int, threshold: float) -> int:
    """Write the subset that the threshold makes, and return the side of missing values."""
    for position in range(node.size):
        x = matrix.X[matrix.order[work.tree.rows[node.start + position]] * matrix.n_columns + column]
        work.tile.ranks[position * LANES] = int(x) + 1 if x == x else 0
    n_levels, seed = weigh_levels(work, node, 0), scramble(column + node.seed)
    for level in range(n_levels):
        work.levels.sides[level] = _level_values(work.levels.present[level], seed) > threshold
    return write_subset(work, node, n_levels, OUTPUTS)


@inline
def partition_by_values(matrix: Matrix, work: Work, index: int, at: int) -> int:
    """As `partition`, by the test in `nodes[at]`."""
    record, rows, spare = work.tree.records[index], work.tree.rows, work.tree.spare
    middle, n_right, column = int64(record.start), 0, int64(record.column)
    for position in range(record.start, record.end):
        row = rows[position]
        x = matrix.X[matrix.order[row] * matrix.n_columns + column]
        right = goes_right(work.out.nodes[at], work.out.subsets, x)
        rows[middle] = spare[n_right] = row
        middle, n_right = middle + 1 - right, n_right + right
    for position in range(n_right):
        rows[middle + position] = spare[position]
    record.below = -1
    return middle
