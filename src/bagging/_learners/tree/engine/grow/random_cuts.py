"""Stages 3 to 5 for extra trees (Geurts, Ernst and Wehenkel 2006): one random cut for each column tried.

They read the table itself, and need no ranks. One pass over a node's rows finds the lowest and the highest
value of four columns, and a second sums the left sides of their cuts. A category's levels get random
values, new in each node, so that a cut between those is a random subset. A column that is found constant is
not read again in the node's descendants.
"""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.grow.criteria.gain import gain, score, scramble
from bagging._learners.tree.engine.grow.criteria.monotone import if_monotone
from bagging._learners.tree.engine.grow.node import terms
from bagging._learners.tree.engine.grow.partition import append_right, move_rows
from bagging._learners.tree.engine.grow.search.best_split import draw_column
from bagging._learners.tree.engine.grow.search.levels import list_levels, weigh_levels, write_subset
from bagging._learners.tree.engine.grow.state import (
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
from bagging._learners.tree.engine.grow.values import copy_values
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import bits, four, lane, lane_numbers, largest, lowest_bit
from bagging._learners.tree.engine.simd.memory import load, load_four, store, take
from bagging._learners.tree.engine.simd.vectors import (
    LANES,
    add_where,
    maximum,
    minimum,
    splat_four,
    to_float,
    to_int,
    to_long,
    to_short,
    where,
    zeros,
)
from bagging._util.kernel import inline, step
from bagging._util.types import Array

_FOUR = 4  # columns at a time: forests draw few, and each is a load of its own


@inline
def search_randomly(
    matrix: Matrix, problem: Problem, work: Work, node: Node, split: Any, n_pool: int
) -> tuple[BestSplit, int]:
    """As `search`. The threshold goes to `split`. Also returns where the column starts in `values`."""
    best, best_at, at, done = BestSplit(NO_GAIN / 2, 0, 0, 0), 0, 0, 0
    while done < n_pool and best.score < 0:
        wanted = minimum(done + problem.max_features, n_pool)
        done, count = wanted, _draw_columns(work, node, done, wanted, n_pool)
        for first in range(0, count, _FOUR):
            drawn, last = work.tile.drawn, count - 1  # which also fills the spare lanes
            b, c, d = minimum(first + 1, last), minimum(first + 2, last), minimum(first + 3, last)
            columns = four(drawn[first], drawn[b], drawn[c], drawn[d])
            scores, cuts, sides = _try_tile(matrix, problem, work, node, columns, at)
            if largest(scores) > best.score:
                number = lowest_bit(bits(scores == largest(scores)))
                best = BestSplit(largest(scores), int64(lane(columns, number)), 0, int64(lane(sides, number)))
                split.value, best_at, at = lane(cuts, number), at + number, 0 if at else _FOUR * node.size
    if best.score >= 0 and matrix.is_category[best.column]:
        missing = _write_levels(matrix, work, node, best.column, split.value)
        best = BestSplit(best.score, best.column, work.out.used[2], missing)
    return best, best_at


@inline
def _draw_columns(work: Work, node: Node, done: int, wanted: int, n_pool: int) -> int:
    """Fill `drawn` with those of the next columns that may vary, and return their number.

    A node that starts within an earlier node's run of rows is its descendant.
    """
    count, constant = 0, work.tree.constant
    for turn in range(done, wanted):
        work.tile.drawn[count] = column = draw_column(work, node.seed, turn, n_pool)
        count += (node.start < constant[2 * column]) | (node.start >= constant[2 * column + 1])
    return count


@inline
def _note_constants(work: Work, node: Node, columns: Any, lanes: int) -> None:
    """`lanes` has a bit for each of the columns that is constant in the node."""
    while lanes:
        at, lanes = 2 * lane(columns, lowest_bit(lanes)), lanes & lanes - 1
        work.tree.constant[at], work.tree.constant[at + 1] = node.start, node.start + node.size


@inline
def _try_tile(
    matrix: Matrix, problem: Problem, work: Work, node: Node, columns: Any, start: int
) -> tuple[Any, Any, Any]:
    """Fill `values` from `start` on. Returns each lane's score, threshold and side for missing values."""
    values, seeds = work.tile.values, scramble(columns + node.seed)
    low, high = copy_values(matrix, work, node, columns, start)
    is_whole, is_category = columns == columns, take(matrix.is_category, 0, columns) > 0
    if bits(is_category) | bits(take(matrix.has_missing, 0, columns) > 0):
        low, high, is_whole = _shuffle_levels(values, start, node.size, is_category, seeds)

    cuts, draw = cut_between(low, high, seeds)
    sides = splat_four(HEAVIER)
    has_cut = low < high
    if bits(is_whole) != 2**_FOUR - 1:
        # Missing values take a random side. If all the others are equal, they are set apart on the right.
        sides = where(is_whole, sides, where(has_cut, scramble(draw) >> 30, RIGHT))
        cuts, has_cut = where(has_cut, cuts, np.inf), where(is_whole, has_cut, low <= high)
        gap = where(sides == LEFT, splat_four(-np.inf), np.nan)
        for at in range(start, start + node.size * _FOUR, _FOUR):
            x = load_four(values, at)
            store(values, at, where(x == x, x, gap))
    _note_constants(work, node, columns, bits(has_cut) ^ 2**_FOUR - 1)
    if not bits(has_cut):
        return splat_four(NO_GAIN), cuts, sides

    left = work.column.left
    _sum_left(problem, work, node, start, cuts)
    gains = gain(problem, work, node, left, 0, _FOUR, load_four(left, WEIGHT))
    if work.poisson_monotone is not None:
        gains = if_monotone(work.poisson_monotone, node, left, 0, _FOUR, columns, gains)
    return where(has_cut & (gains >= 0), score(node, columns, gains), NO_GAIN), cuts, sides


@inline
def cut_between(low: Any, high: Any, seeds: Any) -> tuple[Any, Any]:
    """Draw a threshold from `low` to just below `high`. Also return the random bits that placed it."""
    draw = scramble(seeds ^ 0x5BD1E995)
    share = to_float(draw) * 2.0**-31
    cuts = low * (1.0 - share) + high * share
    return where((low <= cuts) & (cuts < high), cuts, low), draw


@inline
def _sum_left(problem: Problem, work: Work, node: Node, start: int, cuts: Any) -> None:
    """Fill `left` with the stats of each lane's left side."""
    values, amounts = work.tile.values, work.node.amounts
    weight = zeros(amounts, cuts)
    for k in range(node.outputs):
        offset, begin, end = terms(problem, work, node, k)
        total = own = zeros(amounts, cuts)
        if work.node.counts is not None and work.tree.is_unweighted[0]:
            total = _count_left(values, start, begin, end, cuts)
        else:
            for position in range(begin, end):
                is_left = load_four(values, start + position * _FOUR) <= cuts
                total = add_where(is_left, total, amounts[offset + position])
                own = add_where(is_left, own, amounts[position])
        weight = weight + total if problem.has_labels else own
        store(work.column.left, (OUTPUTS + k) * _FOUR, to_float(total))
    count = to_float(_count_left(values, start, 0, node.size if problem.min_leaf > 1 else 0, cuts))
    store(work.column.left, WEIGHT * _FOUR, to_float(weight))
    store(work.column.left, COUNT * _FOUR, count)


@inline
def _count_left(values: Array, start: int, begin: int, end: int, cuts: Any) -> Any:
    """Counting in the high halves of 64 bits keeps the values' masks as they are. LLVM would pack them."""
    count = to_long(splat_four(0))
    for at in range(start + begin * _FOUR, start + end * _FOUR, _FOUR):
        count = add_where(load_four(values, at) <= cuts, count, 2**32)
    return to_short(count >> 32)


@step
def _shuffle_levels(
    values: Array, start: int, size: int, is_category: Any, seeds: Any
) -> tuple[Any, Any, Any]:
    """Give any levels their random values. Returns the lowest, the highest, and whether none is missing."""
    low, high, is_whole = splat_four(np.inf), splat_four(-np.inf), seeds == seeds
    for at in range(start, start + size * _FOUR, _FOUR):
        x = load_four(values, at)
        if bits(is_category):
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
        x = matrix.by_column[column * matrix.n_rows + work.tree.rows[node.start + position]]
        work.tile.ranks[position] = int64(x) + 1 if x == x else 0
    n_levels, seed = list_levels(work, node, 0, 1), scramble(column + node.seed)
    weigh_levels(work, node, n_levels)
    for level in range(n_levels):
        work.levels.sides[level] = _level_values(work.levels.present[level], seed) > threshold
    return write_subset(work, node, n_levels, OUTPUTS)


@inline
def partition_by_values(work: Work, record: Any, start: int, threshold: float) -> None:
    """As `partition`, by the column that starts at `values[start]`."""
    end, following = int64(record.end), load(work.tree.rows, record.end)
    middle, n_right = int64(record.start), 0
    for position in range(record.start, end, LANES):
        is_row, is_left = (
            lane_numbers() < end - position,
            take(work.tile.values, start, lane_numbers() * _FOUR) <= threshold,
        )
        middle, n_right = move_rows(
            work, position, middle, n_right, is_row & is_left, is_row ^ (is_row & is_left)
        )
        start += LANES * _FOUR
    record.middle, record.below = middle, -1
    append_right(work, record, following)
