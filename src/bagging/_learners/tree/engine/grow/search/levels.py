"""The levels of a category that are present in a node, and the subset that a split makes of them."""

from numba import int64

from bagging._learners.tree.engine.grow.sort import sort_keys
from bagging._learners.tree.engine.grow.state import COUNT, OUTPUTS, WEIGHT, Node
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.vectors import where
from bagging._util.kernel import inline, step

MAX_ORDERS = 4  # of the levels, that are tried when no one order is sure to hold the best subset


@inline
def list_levels(work: Work, node: Node, number: int, period: int) -> int:
    """Fill `present` for one lane, and `spare` with each position's level. Returns the number of levels."""
    n_levels = 0
    for position in range(node.size):
        code = work.tile.ranks[position * period + number]
        is_new = work.levels.at[code] < 0
        work.tree.spare[position] = work.levels.at[code] = where(is_new, n_levels, work.levels.at[code])
        work.levels.present[n_levels] = code
        n_levels += is_new
    for index in range(n_levels):
        work.levels.at[work.levels.present[index]] = -1
    return n_levels


@inline
def weigh_levels(work: Work, node: Node, n_levels: int) -> None:
    """Fill the listed levels' `sums` with only the stats that come before the outputs."""
    for at in range(n_levels * OUTPUTS):
        work.levels.sums[at] = 0.0
    for position in range(node.size):
        work.levels.sums[work.tree.spare[position] * OUTPUTS + WEIGHT] += work.node.amounts[position]
        work.levels.sums[work.tree.spare[position] * OUTPUTS + COUNT] += 1


@step
def write_subset(work: Work, node: Node, n_levels: int, n_stats: int) -> int:
    """Write the subset for `sides`, without claiming its room. Returns the side of missing values."""
    right, missing_side = 0.0, -1
    for index in range(n_levels):
        right += work.levels.sides[index] * work.levels.sums[index * n_stats + WEIGHT]
        if work.levels.present[index] == 0:
            missing_side = work.levels.sides[index]
    if missing_side < 0:
        missing_side = 2 * right > node.weight
    count = 0
    for index in range(n_levels):
        work.column.keys[count] = int64(work.levels.present[index] - 1) << 32
        count += work.levels.sides[index] != missing_side
    keys = sort_keys(work.column.keys, work.column.sorted_keys, work.column.digits, count)
    at = start = work.out.used[2]
    for index in range(count):
        level = keys[index] >> 32
        if at == start or work.out.subsets[at] >> 32 != level >> 5:
            at += 1
            work.out.subsets[at] = level >> 5 << 32
        work.out.subsets[at] |= 1 << (level & 31)
    work.out.subsets[start] = at - start
    return missing_side
