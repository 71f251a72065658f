"""Stage 3c, for a category column: the best subset of the levels in the node. Missing is one more level.

With two classes or one target, the best subset is a run of the levels in the order of their means (Fisher
1958; Breiman et al. 1984). Otherwise all subsets are tried if the levels are few, and else the order of
each output.
"""

from numba import int64

from bagging._kernel import inline, step
from bagging._tree.engine.gain import gain, score
from bagging._tree.engine.node import add_row
from bagging._tree.engine.sort import sort_keys, sort_levels
from bagging._tree.engine.state import NO_GAIN, OUTPUTS, WEIGHT, Node, Ranks, Split, Task, Work
from bagging._tree.engine.vectors import lowest_bit, maximum, where

FEW_LEVELS = 8


@step
def search_category(ranks: Ranks, task: Task, work: Work, node: Node, column: int, best: Split) -> Split:
    """The better of `best` and this column's best split, whose subset is then the next in `subsets`."""
    n_levels = _sum_levels(ranks, task, work, node, ranks.category_of[column])
    orders = 1 if task.classify and node.outputs == 2 else node.outputs
    is_limited = task.min_leaf > 1 or task.min_share > 0  # the best run may then be forbidden
    every_subset = n_levels <= 3 or (n_levels <= FEW_LEVELS and (orders > 1 or is_limited))
    for output in range(0 if n_levels < 2 else 1 if every_subset else orders):
        value, chosen = _try_subsets(task, work, node, n_levels, -1 if every_subset else output)
        value = score(node, column, value)
        if value > best.score:
            for index in range(n_levels):
                if every_subset:
                    work.sides[index] = chosen >> index & 1
                else:
                    work.sides[work.level_order[index]] = index <= chosen
            best = Split(value, column, _write_subset(work, node, n_levels), work.used[2])
    return best


@inline
def _sum_levels(ranks: Ranks, task: Task, work: Work, node: Node, category: int) -> int:
    """Fill `present` and `level_sums`."""
    n_levels, slabs = 0, OUTPUTS + node.outputs
    for position in range(node.size):
        code = ranks.codes[int64(work.rows[node.start + position]) * ranks.n_categories + category]
        is_new = work.level_at[code] < 0
        work.spare[position] = work.level_at[code] = where(is_new, n_levels, work.level_at[code])
        work.present[n_levels] = code
        n_levels += is_new
    for index in range(n_levels):
        work.level_at[work.present[index]] = -1
    if n_levels > 1:
        for at in range(n_levels * slabs):
            work.level_sums[at] = 0.0
        for position in range(node.size):
            add_row(task, work, node, position, work.level_sums, work.spare[position] * slabs)
    return n_levels


@inline
def _try_subsets(task: Task, work: Work, node: Node, n_levels: int, output: int) -> tuple[float, int]:
    """The best gain, and where its run ends in the order of `output`; for output -1, its levels as bits."""
    slabs = OUTPUTS + node.outputs
    if output >= 0:
        for index in range(n_levels):
            at = index * slabs
            work.means[index] = work.level_sums[at + OUTPUTS + output] / work.level_sums[at + WEIGHT]
        sort_levels(work.means, work.level_order, work.spare, n_levels)
    for slab in range(slabs):
        work.left[slab] = 0.0
    highest, chosen = NO_GAIN, 0
    for turn in range(1, n_levels if output >= 0 else 1 << (n_levels - 1)):
        if output >= 0:
            subset, index, sign = turn - 1, int64(work.level_order[turn - 1]), 1.0
        else:  # Gray's code moves one level at a time
            subset, index = turn ^ (turn >> 1), lowest_bit(turn)
            sign = 2.0 * (subset >> index & 1) - 1
        for slab in range(slabs):
            work.left[slab] += sign * work.level_sums[index * slabs + slab]
        value = gain(task, work, node, work.left, 0, 1, maximum(work.left[WEIGHT], node.lightest))
        chosen = where(value > highest, subset, chosen)
        highest = maximum(highest, value)
    return highest, chosen


@step
def _write_subset(work: Work, node: Node, n_levels: int) -> int:
    """Write the subset for `sides`, without claiming its room. Returns `Split.lane`."""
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
    return -1 - missing_side
