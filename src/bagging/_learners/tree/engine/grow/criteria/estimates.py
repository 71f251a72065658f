"""The gain of a split of many classes, estimated in a time that does not grow with their number.

A side's purity depends on its classes only through the sum of their *terms*: a class's weight squared, or
for entropy its weight times the logarithm. Moving rows of one class changes one term on each side. The
running sums round otherwise than `gain` does, so they only tell which cuts are worth that function's time.
"""

from bagging._learners.tree.engine.grow.state import OUTPUTS, Node, Problem
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.logarithm import x_log_x
from bagging._learners.tree.engine.simd.vectors import maximum, minimum
from bagging._util.kernel import inline, step

ROUNDING = 1e-10  # of the node's weight: more than any estimate is off


@step
def sum_terms(problem: Problem, work: Work, node: Node) -> tuple[float, float, float]:
    """Those of the side in `work.column.left`, of the other side, and of the whole node."""
    on_left = on_right = whole = 0.0
    for k in range(node.outputs):
        left, total = work.column.left[OUTPUTS + k], work.node.totals[k]
        on_left, on_right = on_left + _term(problem, left), on_right + _term(problem, total - left)
        whole += _term(problem, total)
    return on_left, on_right, whole


@inline
def move_left(
    problem: Problem, work: Work, terms: tuple[float, float, float], k: int, weight: float
) -> tuple[float, float, float]:
    """The terms once this weight of class k is added to `work.column.left`."""
    before, total = work.column.left[OUTPUTS + k], work.node.totals[k]
    on_left = terms[0] + (_term(problem, before + weight) - _term(problem, before))
    on_right = terms[1] + (_term(problem, total - before - weight) - _term(problem, total - before))
    return on_left, on_right, terms[2]


@inline
def estimate_gain(
    problem: Problem, node: Node, terms: tuple[float, float, float], weight: float
) -> tuple[float, float]:
    """The gain when the left side has these terms and this weight, and the most that it may be off."""
    rest = maximum(node.weight - weight, node.min_weight)
    sides = _purity(problem, terms[0], weight) + _purity(problem, terms[1], rest)
    error = ROUNDING * node.weight * node.weight / minimum(weight, rest)
    return sides - _purity(problem, terms[2], node.weight), error


@inline
def _term(problem: Problem, weight: float) -> float:
    return x_log_x(maximum(weight, 0.0)) if problem.entropy else weight * weight


@inline
def _purity(problem: Problem, terms: float, weight: float) -> float:
    return terms - x_log_x(weight) if problem.entropy else terms / weight
