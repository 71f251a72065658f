"""Stage 4b, for a category column: the best subset of the levels in the node. Missing is one more level.

With two classes or one target, the best subset is a run of the levels in the order of their means (Fisher
1958; Breiman et al. 1984). Otherwise all subsets are tried if the levels are few, and else the orders of
the few outputs that differ most between the levels.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.criteria.chance import (
    is_like_noise,
    order_at_random,
    share_beyond_chance,
)
from bagging._learners.tree.engine.grow.criteria.gain import TIE, gain, score
from bagging._learners.tree.engine.grow.criteria.poisson import LEAST_MEAN
from bagging._learners.tree.engine.grow.node import add_row
from bagging._learners.tree.engine.grow.search.cells import search_cells
from bagging._learners.tree.engine.grow.search.levels import MAX_ORDERS, list_levels, write_subset
from bagging._learners.tree.engine.grow.sort import sort_levels
from bagging._learners.tree.engine.grow.state import (
    NO_GAIN,
    OUTPUTS,
    WEIGHT,
    BestSplit,
    Cuts,
    Node,
    Problem,
    Tile,
)
from bagging._learners.tree.engine.grow.work import MANY, Work
from bagging._learners.tree.engine.simd.lanes import bits, lane, lane_numbers, largest, lowest_bit
from bagging._learners.tree.engine.simd.memory import load, load_float, store
from bagging._learners.tree.engine.simd.vectors import LANES, add_where, maximum, minimum, splat, where
from bagging._util.kernel import inline, step

_FEW_LEVELS = 8


@step
def bound_levels(problem: Problem, work: Work, node: Node, period: int, cuts: Cuts) -> Any:
    """The gain if each level had a branch of its own, which no subset exceeds. Each cut adds one level."""
    bounds = before = splat(0.0)
    for at in range(0, (cuts.size + 1) * period, period):
        is_last = at == cuts.size * period
        after, square = splat(node.weight) if is_last else load_float(work.tile.sums, at, bounds), splat(0.0)
        for k in range(node.outputs):
            stat, share = (OUTPUTS + k) * cuts.stride + at, work.node.shares[k]
            d = splat(0.0) if is_last else load_float(work.tile.sums, stat, bounds) - share * after
            if at:
                d -= load_float(work.tile.sums, stat - period, bounds) - share * before
            # Entropy and deviance fall by less than chi-squared.
            mean = maximum(work.node.totals[k], LEAST_MEAN) if problem.poisson else share
            square += d * d * (1 / mean) if problem.entropy or problem.poisson else d * d
        bounds, before = bounds + square / maximum(after - before, node.min_weight), after
    return (minimum(bounds, node.entropy) if problem.entropy else bounds) * (1 + TIE / 4)


@step
def search_categories(
    problem: Problem, work: Work, node: Node, tile: Tile, bounds: Any, best: BestSplit
) -> BestSplit:
    """Search the lanes whose bounds may beat the best split. A better subset is the next in `subsets`."""
    scores = score(node, tile.columns, bounds)
    while largest(scores) > best.score:
        number = lowest_bit(bits(scores == largest(scores)))
        column, n_levels = int64(lane(tile.columns, number)), list_levels(work, node, number, tile.period)
        if work.cells is not None and problem.has_labels and minimum(node.outputs, n_levels) > MANY:
            best = search_cells(problem, work, work.cells, node, n_levels, column, best)
        else:
            best = _search_lane(problem, work, node, n_levels, column, best)
        scores = where(lane_numbers() == number, NO_GAIN, scores)
    return best


@inline
def _search_lane(
    problem: Problem, work: Work, node: Node, n_levels: int, column: int, best: BestSplit
) -> BestSplit:
    _sum_levels(problem, work, node, n_levels)
    share = 1.0
    if n_levels > problem.free_levels:
        fall = _sum_variances(work, node, n_levels)
        share = share_beyond_chance(problem, work, node, n_levels, OUTPUTS + node.outputs, fall)
    is_noise = is_like_noise(problem, n_levels, share)
    orders = 1 if is_noise or (problem.has_labels and node.outputs == 2) else node.outputs
    is_limited = (
        problem.min_leaf > 1 or problem.min_share > 0 or problem.poisson != 0
    )  # may forbid the best run
    every_subset = n_levels <= 5 or (n_levels <= _FEW_LEVELS and (orders > 1 or is_limited))
    for turn in range(1 if every_subset else minimum(orders, MAX_ORDERS)):
        if every_subset:
            value, chosen = _try_every_subset(problem, work, node, n_levels)
        else:
            output = _next_output(work, node, n_levels, turn) if orders > MAX_ORDERS else turn
            if is_noise:
                order_at_random(work, node, n_levels)
            else:
                _order_by_means(work, node, n_levels, output)
            value, chosen = _try_runs(problem, work, node, n_levels)
        value = score(node, column, value * share if value > 0 else value)
        if value > best.score:
            for index in range(n_levels):
                if every_subset:
                    work.levels.sides[index] = chosen >> index & 1
                else:
                    work.levels.sides[work.levels.order[index]] = index <= chosen
            missing = write_subset(work, node, n_levels, OUTPUTS + node.outputs)
            best = BestSplit(value, column, work.out.used[2], missing)
    return best


@inline
def _sum_levels(problem: Problem, work: Work, node: Node, n_levels: int) -> None:
    n_stats = OUTPUTS + node.outputs
    for at in range(n_levels * n_stats):
        work.levels.sums[at] = 0.0
    for position in range(node.size):
        add_row(problem, work, node, position, work.levels.sums, work.tree.spare[position] * n_stats)


@step
def _sum_variances(work: Work, node: Node, n_levels: int) -> float:
    """Fill `variances` with how much each output differs between the levels, and return their sum."""
    n_stats = OUTPUTS + node.outputs
    for k in range(node.outputs):
        work.levels.variances[k] = 0.0
    for at in range(0, n_levels * n_stats, n_stats):
        for k in range(node.outputs):
            d = work.levels.sums[at + OUTPUTS + k] - work.node.shares[k] * work.levels.sums[at + WEIGHT]
            work.levels.variances[k] += d * d / work.levels.sums[at + WEIGHT]
    total = 0.0
    for k in range(node.outputs):
        total += work.levels.variances[k]
    return total


@inline
def _next_output(work: Work, node: Node, n_levels: int, turn: int) -> int:
    """Of the outputs that earlier turns did not take, the one that differs most between the levels."""
    if turn == 0:
        _sum_variances(work, node, n_levels)
    output = 0
    for k in range(node.outputs):
        output = k if work.levels.variances[k] > work.levels.variances[output] else output
    work.levels.variances[output] = -1.0
    return output


@inline
def _order_by_means(work: Work, node: Node, n_levels: int, output: int) -> None:
    for index in range(n_levels):
        at = index * (OUTPUTS + node.outputs)
        work.levels.means[index] = work.levels.sums[at + OUTPUTS + output] / work.levels.sums[at + WEIGHT]


@inline
def _try_runs(problem: Problem, work: Work, node: Node, n_levels: int) -> tuple[float, int]:
    """Sort the levels by `means`. Returns the best gain, and where its run ends."""
    n_stats = OUTPUTS + node.outputs
    sort_levels(work.levels.means, work.levels.order, work.tree.spare, n_levels)
    for stat in range(n_stats):
        work.column.left[stat] = 0.0
    highest, chosen = NO_GAIN, 0
    for turn in range(n_levels - 1):
        for stat in range(n_stats):
            work.column.left[stat] += work.levels.sums[work.levels.order[turn] * n_stats + stat]
        value = gain(problem, work, node, work.column.left, 0, 1, work.column.left[WEIGHT])
        chosen, highest = where(value > highest, turn, chosen), maximum(highest, value)
    return highest, chosen


@inline
def _try_every_subset(problem: Problem, work: Work, node: Node, n_levels: int) -> tuple[float, int]:
    """The best gain, and its levels as bits. The lanes hold the subsets of the first three levels."""
    n_stats, end = OUTPUTS + node.outputs, 1 << (n_levels - 1)  # the last level stays on the right
    left, sums = work.column.left, work.levels.sums
    for stat in range(n_stats):
        total = splat(0.0)
        for index in range(minimum(n_levels, 3)):
            total = add_where(lane_numbers() & 1 << index > 0, total, sums[index * n_stats + stat])
        store(left, stat * LANES, total)
    highest, chosen = splat(NO_GAIN), splat(0)
    for turn in range(maximum(end // LANES, 1)):
        others = turn ^ (turn >> 1)  # Gray's code moves one level at a time
        for stat in range(n_stats if turn else 0):
            sign, at = 2.0 * (others >> lowest_bit(turn) & 1) - 1, (3 + lowest_bit(turn)) * n_stats + stat
            store(left, stat * LANES, load(left, stat * LANES) + sign * sums[at])
        subsets = lane_numbers() + others * LANES
        value = gain(problem, work, node, left, 0, LANES, load(left, WEIGHT))
        better = (value > highest) & (subsets > 0) & (subsets < end)
        highest, chosen = where(better, value, highest), where(better, subsets, chosen)
    return largest(highest), int64(lane(chosen, lowest_bit(bits(highest == largest(highest)))))
