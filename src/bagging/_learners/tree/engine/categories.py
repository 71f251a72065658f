"""Stage 4b, for a category column: the best subset of the levels in the node. Missing is one more level.

With two classes or one target, the best subset is a run of the levels in the order of their means (Fisher
1958; Breiman et al. 1984). Otherwise all subsets are tried if the levels are few, and else the orders of
the few outputs that differ most between the levels.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.gain import TIE, gain, score
from bagging._learners.tree.engine.lanes import (
    bits,
    lane,
    lane_numbers,
    largest,
    load,
    load_float,
    lowest_bit,
    store,
)
from bagging._learners.tree.engine.node import add_row
from bagging._learners.tree.engine.sort import sort_keys, sort_levels
from bagging._learners.tree.engine.state import NO_GAIN, OUTPUTS, WEIGHT, Node, Split, Task, Work
from bagging._learners.tree.engine.vectors import LANES, add_where, maximum, minimum, splat, where
from bagging._util.kernel import inline, section, step

_FEW_LEVELS = 8
_MAX_ORDERS = 4


@step
def bound_levels(task: Task, work: Work, node: Node, n_cuts: int, stride: int) -> Any:
    """The gain if each level had a branch of its own, which no subset exceeds. Each cut adds one level."""
    bounds = before = splat(0.0)
    for at in range(0, (n_cuts + 1) * LANES, LANES):
        is_last = at == n_cuts * LANES
        after, square = splat(node.weight) if is_last else load_float(work.sums, at, bounds), splat(0.0)
        for k in range(node.outputs):
            slab, share = (OUTPUTS + k) * stride + at, work.shares[k]
            d = splat(0.0) if is_last else load_float(work.sums, slab, bounds) - share * after
            if at:
                d -= load_float(work.sums, slab - LANES, bounds) - share * before
            square += d * d * (1 / share) if task.entropy else d * d  # entropy falls less than chi-squared
        bounds, before = bounds + square / maximum(after - before, node.lightest), after
    return (minimum(bounds, node.entropy) if task.entropy else bounds) * (1 + TIE / 4)


@step
def search_categories(task: Task, work: Work, node: Node, first: int, bounds: Any, best: Split) -> Split:
    """Search the lanes whose bounds may beat the best split. A better subset is the next in `subsets`."""
    scores = score(node, load(work.lane_columns, first), bounds)
    while largest(scores) > best.score:
        number = lowest_bit(bits(scores == largest(scores)))
        best = _search_lane(task, work, node, number, int64(work.lane_columns[first + number]), best)
        scores = where(lane_numbers() == number, NO_GAIN, scores)
    return best


@section
def _search_lane(task: Task, work: Work, node: Node, number: int, column: int, best: Split) -> Split:
    n_levels = _sum_levels(task, work, node, number)
    orders = 1 if task.classify and node.outputs == 2 else node.outputs
    is_limited = task.min_leaf > 1 or task.min_share > 0  # the best run may then be forbidden
    every_subset = n_levels <= 5 or (n_levels <= _FEW_LEVELS and (orders > 1 or is_limited))
    for turn in range(1 if every_subset else min(orders, _MAX_ORDERS)):
        if every_subset:
            value, chosen = _try_every_subset(task, work, node, n_levels)
        else:
            output = _next_output(work, node, n_levels, turn) if orders > _MAX_ORDERS else turn
            value, chosen = _try_runs(task, work, node, n_levels, output)
        value = score(node, column, value)
        if value > best.score:
            for index in range(n_levels):
                if every_subset:
                    work.sides[index] = chosen >> index & 1
                else:
                    work.sides[work.level_order[index]] = index <= chosen
            best = Split(value, column, work.used[2], _write_subset(work, node, n_levels))
    return best


@inline
def _sum_levels(task: Task, work: Work, node: Node, number: int) -> int:
    """Fill `present` and `level_sums`."""
    n_levels, slabs = 0, OUTPUTS + node.outputs
    for position in range(node.size):
        code = work.tile[position * LANES + number]
        is_new = work.level_at[code] < 0
        work.spare[position] = work.level_at[code] = where(is_new, n_levels, work.level_at[code])
        work.present[n_levels] = code
        n_levels += is_new
    for index in range(n_levels):
        work.level_at[work.present[index]] = -1
    for at in range(n_levels * slabs):
        work.level_sums[at] = 0.0
    for position in range(node.size):
        add_row(task, work, node, position, work.level_sums, work.spare[position] * slabs)
    return n_levels


@inline
def _next_output(work: Work, node: Node, n_levels: int, turn: int) -> int:
    """Of the outputs that earlier turns did not take, the one that differs most between the levels."""
    slabs, output = OUTPUTS + node.outputs, 0
    if turn == 0:
        for k in range(node.outputs):
            work.spreads[k] = 0.0
        for at in range(0, n_levels * slabs, slabs):
            for k in range(node.outputs):
                d = work.level_sums[at + OUTPUTS + k] - work.shares[k] * work.level_sums[at + WEIGHT]
                work.spreads[k] += d * d / work.level_sums[at + WEIGHT]
    for k in range(node.outputs):
        output = k if work.spreads[k] > work.spreads[output] else output
    work.spreads[output] = -1.0
    return output


@inline
def _try_runs(task: Task, work: Work, node: Node, n_levels: int, output: int) -> tuple[float, int]:
    """Sort `level_order` by the mean of one output. Returns the best gain, and where its run ends."""
    slabs = OUTPUTS + node.outputs
    for index in range(n_levels):
        at = index * slabs
        work.means[index] = work.level_sums[at + OUTPUTS + output] / work.level_sums[at + WEIGHT]
    sort_levels(work.means, work.level_order, work.spare, n_levels)
    for slab in range(slabs):
        work.left[slab] = 0.0
    highest, chosen = NO_GAIN, 0
    for turn in range(n_levels - 1):
        for slab in range(slabs):
            work.left[slab] += work.level_sums[work.level_order[turn] * slabs + slab]
        value = gain(task, work, node, work.left, 0, 1, work.left[WEIGHT])
        chosen, highest = where(value > highest, turn, chosen), maximum(highest, value)
    return highest, chosen


@inline
def _try_every_subset(task: Task, work: Work, node: Node, n_levels: int) -> tuple[float, int]:
    """The best gain, and its levels as bits. The lanes hold the subsets of the first three levels."""
    slabs, end = OUTPUTS + node.outputs, 1 << (n_levels - 1)  # the last level stays on the right
    for slab in range(slabs):
        total = splat(0.0)
        for index in range(min(n_levels, 3)):
            total = add_where(lane_numbers() & 1 << index > 0, total, work.level_sums[index * slabs + slab])
        store(work.left, slab * LANES, total)
    highest, chosen = splat(NO_GAIN), splat(0)
    for turn in range(max(end // LANES, 1)):
        others = turn ^ (turn >> 1)  # Gray's code moves one level at a time
        for slab in range(slabs if turn else 0):
            sign, at = 2.0 * (others >> lowest_bit(turn) & 1) - 1, (3 + lowest_bit(turn)) * slabs + slab
            store(work.left, slab * LANES, load(work.left, slab * LANES) + sign * work.level_sums[at])
        subsets = lane_numbers() + others * LANES
        value = gain(task, work, node, work.left, 0, LANES, load(work.left, WEIGHT))
        better = (value > highest) & (subsets > 0) & (subsets < end)
        highest, chosen = where(better, value, highest), where(better, subsets, chosen)
    return largest(highest), int64(lane(chosen, lowest_bit(bits(highest == largest(highest)))))


@step
def _write_subset(work: Work, node: Node, n_levels: int) -> int:
    """Write the subset for `sides`, without claiming its room. Returns the side of missing values."""
    right, missing_side = 0.0, -1
    for index in range(n_levels):
        right += work.sides[index] * work.level_sums[index * (OUTPUTS + node.outputs) + WEIGHT]
        if work.present[index] == 0:
            missing_side = work.sides[index]
    if missing_side < 0:
        missing_side = 2 * right > node.weight
    count = 0
    for index in range(n_levels):
        work.keys[count] = int64(work.present[index] - 1) << 32
        count += work.sides[index] != missing_side
    keys = sort_keys(work.keys, work.sorted_keys, work.digits, count)
    at = start = work.used[2]
    for index in range(count):
        level = keys[index] >> 32
        if at == start or work.subsets[at] >> 32 != level >> 5:
            at += 1
            work.subsets[at] = level >> 5 << 32
        work.subsets[at] |= 1 << (level & 31)
    work.subsets[start] = at - start
    return missing_side
