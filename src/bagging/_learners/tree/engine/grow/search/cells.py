"""Stage 4c, for a category of many levels in a node of many classes.

It finds the very split that `categories.py` would, in time that grows with the node's rows and not with its
levels times its classes. Only the pairs of a level and a class that have rows are summed. Those give a quick
estimate of each class's variance and of each cut's gain, and the few that come within rounding of the
highest are then worked out as `categories.py` does.
"""

from bagging._learners.tree.engine.grow.criteria.chance import (
    is_like_noise,
    order_at_random,
    share_beyond_chance,
)
from bagging._learners.tree.engine.grow.criteria.estimates import (
    ROUNDING,
    estimate_gain,
    move_left,
    sum_terms,
)
from bagging._learners.tree.engine.grow.criteria.gain import gain, score, within_limits
from bagging._learners.tree.engine.grow.search.levels import MAX_ORDERS, weigh_levels, write_subset
from bagging._learners.tree.engine.grow.sort import sort_levels
from bagging._learners.tree.engine.grow.state import COUNT, NO_GAIN, OUTPUTS, WEIGHT, BestSplit, Node, Problem
from bagging._learners.tree.engine.grow.work import CellWork, Work
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@step
def search_cells(
    problem: Problem, work: Work, cells: CellWork, node: Node, n_levels: int, column: int, best: BestSplit
) -> BestSplit:
    """The better of `best` and the best subset of the listed levels."""
    weigh_levels(work, node, n_levels)
    _sum_cells(work, cells, node, n_levels)
    share = 1.0
    if n_levels > problem.free_levels:
        fall = 0.0
        for k in range(node.outputs):
            fall += work.levels.variances[k]
        share = share_beyond_chance(problem, work, node, n_levels, OUTPUTS, fall)
    is_noise = is_like_noise(problem, n_levels, share)
    for _ in range(1 if is_noise else MAX_ORDERS):
        _spread_class(work, cells, _next_class(work, cells, node, n_levels), n_levels)
        for level in range(n_levels):
            work.levels.means[level] /= work.levels.sums[level * OUTPUTS + WEIGHT]
        if is_noise:
            order_at_random(work, node, n_levels)
        sort_levels(work.levels.means, work.levels.order, work.tree.spare, n_levels)
        floor = _estimate_gains(problem, work, cells, node, n_levels)
        value, chosen = _try_runs(problem, work, cells, node, n_levels, floor)
        value = score(node, column, value * share if value > 0 else value)
        if value > best.score:
            for index in range(n_levels):
                work.levels.sides[work.levels.order[index]] = index <= chosen
            missing = write_subset(work, node, n_levels, OUTPUTS)
            best = BestSplit(value, column, work.out.used[2], missing)
    return best


@inline
def _sum_cells(work: Work, cells: CellWork, node: Node, n_levels: int) -> None:
    """Fill `cells`, and estimate the classes' `variances`."""
    for level in range(n_levels):
        cells.last[level] = -1
    n_cells = 0
    for k in range(node.outputs):
        cells.starts[k] = n_cells
        for position in range(work.node.runs[k], work.node.runs[k + 1]):
            level = work.tree.spare[position]
            if cells.last[level] < cells.starts[k]:
                cells.levels[n_cells], cells.slots[n_cells], cells.sums[n_cells] = level, k, 0.0
                cells.previous[n_cells], cells.last[level] = cells.last[level], n_cells
                n_cells += 1
            cells.sums[cells.last[level]] += work.node.amounts[position]
        variance = -work.node.shares[k] * work.node.totals[k]
        for cell in range(cells.starts[k], n_cells):
            variance += cells.sums[cell] ** 2 / work.levels.sums[cells.levels[cell] * OUTPUTS + WEIGHT]
        work.levels.variances[k], cells.is_exact[k] = max(variance, 0.0), False
    cells.starts[node.outputs] = n_cells


@inline
def _next_class(work: Work, cells: CellWork, node: Node, n_levels: int) -> int:
    """Of the classes that were not taken yet, the one that differs most between the levels."""
    variances, highest, chosen = work.levels.variances, 0.0, 0
    for k in range(node.outputs):
        highest = max(highest, variances[k])
    for k in range(node.outputs):
        if not cells.is_exact[k] and variances[k] >= highest - ROUNDING * node.weight:
            _spread_class(work, cells, k, n_levels)
            variances[k], cells.is_exact[k] = 0.0, True
            for level in range(n_levels):
                weight = work.levels.sums[level * OUTPUTS + WEIGHT]
                d = work.levels.means[level] - work.node.shares[k] * weight
                variances[k] += d * d / weight
        chosen = k if variances[k] > variances[chosen] else chosen
    variances[chosen] = -1.0
    return chosen


@step
def _spread_class(work: Work, cells: CellWork, k: int, n_levels: int) -> None:
    """Fill `means` with the class's weight in each level."""
    for level in range(n_levels):
        work.levels.means[level] = 0.0
    for cell in range(cells.starts[k], cells.starts[k + 1]):
        work.levels.means[cells.levels[cell]] = cells.sums[cell]


@inline
def _estimate_gains(problem: Problem, work: Work, cells: CellWork, node: Node, n_levels: int) -> float:
    """Fill `ceilings`, and return a gain that some cut is sure to reach."""
    left, floor = work.column.left, 0.0
    _clear(left, node)
    terms = sum_terms(problem, work, node)
    for turn in range(n_levels - 1):
        cell = _add_weight(work, cells, turn)
        while cell >= 0:
            terms = move_left(problem, work, terms, cells.slots[cell], cells.sums[cell])
            left[OUTPUTS + cells.slots[cell]] += cells.sums[cell]
            cell = cells.previous[cell]
        value, error = estimate_gain(problem, node, terms, left[WEIGHT])
        cells.ceilings[turn] = value + error
        floor = max(floor, within_limits(problem, work, node, left, COUNT, left[WEIGHT], value - error))
    return floor


@inline
def _try_runs(
    problem: Problem, work: Work, cells: CellWork, node: Node, n_levels: int, floor: float
) -> tuple[float, int]:
    """The best gain of the cuts whose ceiling reaches `floor`, and where its run of levels ends."""
    left, highest, chosen = work.column.left, NO_GAIN, 0
    _clear(left, node)
    for turn in range(n_levels - 1):
        cell = _add_weight(work, cells, turn)
        while cell >= 0:
            left[OUTPUTS + cells.slots[cell]] += cells.sums[cell]
            cell = cells.previous[cell]
        value = (
            gain(problem, work, node, left, 0, 1, left[WEIGHT]) if cells.ceilings[turn] >= floor else NO_GAIN
        )
        if value > highest:
            highest, chosen = value, turn
    return highest, chosen


@inline
def _clear(left: Array, node: Node) -> None:
    for stat in range(OUTPUTS + node.outputs):
        left[stat] = 0.0


@inline
def _add_weight(work: Work, cells: CellWork, turn: int) -> int:
    """Add the next level's weight and rows to the left side, and return its last cell."""
    level = work.levels.order[turn]
    work.column.left[WEIGHT] += work.levels.sums[level * OUTPUTS + WEIGHT]
    work.column.left[COUNT] += work.levels.sums[level * OUTPUTS + COUNT]
    return cells.last[level]
