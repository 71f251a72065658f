"""Stage 6: give each leaf its value, and add that to the scores of its rows."""

from typing import Any

from numba import float32, float64, int64

from bagging._learners.tree.engine.boost.state import ABSOLUTE, LOW_HALF, SQUARED, Rules, Table, Work
from bagging._learners.tree.engine.simd.vectors import maximum, minimum
from bagging._util.kernel import inline, step

_MAX_STEP = 4.0  # in a logarithm; Newton's step overshoots where the hessians are near 0


@step
def add_leaf(table: Table, rules: Rules, work: Work, score: int, node: int) -> float:
    """Return the leaf's value."""
    bud, scale = work.buds[node], work.scale[0]
    first = score * table.stride
    hessian = maximum((bud.pair & LOW_HALF) + scale.l2, 1.0) / scale.hessian
    change = -(bud.pair >> 32) / scale.gradient / hessian
    if rules.loss == ABSOLUTE:
        change = _shrunken_median(table, rules, work, first, bud)
    elif rules.loss != SQUARED:
        change = minimum(maximum(change, -_MAX_STEP), _MAX_STEP)
    value = float32(rules.learning_rate * change)
    for at in range(bud.start, bud.end):
        table.scores[first + int64(work.rows[at])] += value
    for at in range(bud.idle_start, bud.idle_end):
        table.scores[first + int64(work.rows[at])] += value
    return float64(value)


@inline
def _shrunken_median(table: Table, rules: Rules, work: Work, first: int, bud: Any) -> float:
    """Find the weighted median of the leaf's residuals by quickselect, in memory that is free by now."""
    residuals, weights = work.gradients, work.hessians
    count = bud.end - bud.start
    total = 0.0
    for at in range(count):
        row = int64(work.rows[bud.start + at])
        residuals[at] = table.truth[first + row] - table.scores[first + row]
        weights[at] = table.weights[row]
        total += weights[at]
    wanted = total / 2
    pivot = float32(0)
    while count:
        pivot = residuals[count >> 1]
        below = 0.0
        up_to = 0.0
        for at in range(count):
            below += float64(weights[at]) * (residuals[at] < pivot)
            up_to += float64(weights[at]) * (residuals[at] <= pivot)
        if below <= wanted <= up_to:
            break
        direction = float32(1 if wanted > up_to else -1)
        wanted -= up_to * (wanted > up_to)
        n_kept = 0
        for at in range(count):
            residual = residuals[at]
            residuals[n_kept] = residual
            weights[n_kept] = weights[at]
            n_kept += (residual - pivot) * direction > 0
        count = n_kept
    return pivot * total / maximum(total + rules.l2, 1e-300)
