"""Stage 1: each row's gradient and hessian, as a pair. The tests compare them with the losses' own."""

from typing import Any

from bagging._learners.tree.engine.boost.state import ABSOLUTE, LOGISTIC, POISSON, SOFTMAX, Rules, Table, Work
from bagging._learners.tree.engine.simd.lanes import sum_lanes
from bagging._learners.tree.engine.simd.memory import load, store
from bagging._learners.tree.engine.simd.vectors import (
    LANES,
    maximum,
    minimum,
    splat,
    to_double,
    to_int,
    to_long,
    where,
)
from bagging._util.kernel import inline, step

_FULL_SCALE = 2.0**30  # the sum of all rows' hessians, and of the sizes of their gradients
_TINY = 1e-25  # keeps the factors within float32
_MAX_L2 = 1e15  # and so does this the gains
_MAX_SCORE = 30.0


@inline
def _exp(x: Any) -> Any:
    """e^x to five digits, as the 64th power of a series. It has the same bits on every processor."""
    x = minimum(maximum(x, -_MAX_SCORE), _MAX_SCORE) * (1 / 64)
    power = 1.0 + x * (1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(6):
        power = power * power
    return power


@step
def find_probabilities(table: Table, work: Work, n_learning: int) -> None:
    """Take the softmax of each row's scores."""
    for row in range(0, n_learning, LANES):
        end = table.n_scores * table.stride
        highest = load(table.scores, row)
        for at in range(row, end, table.stride):
            highest = maximum(highest, load(table.scores, at))
        total = highest * 0.0
        for at in range(row, end, table.stride):
            odds = _exp(load(table.scores, at) - highest)
            store(work.probabilities, at, odds)
            total += odds
        for at in range(row, end, table.stride):
            store(work.probabilities, at, load(work.probabilities, at) / total)


@step
def find_pairs(table: Table, rules: Rules, work: Work, score: int, n_learning: int) -> None:
    """Fill `work.pairs` and `work.scale` for a tree that adds to this score."""
    sizes = squares = curvature = splat(0.0)
    for row in range(0, n_learning, LANES):
        gradient, hessian = _derivatives(table, rules, work, score * table.stride + row)
        gradient *= load(table.weights, row)
        hessian *= load(table.weights, row)
        store(work.gradients, row, gradient)
        store(work.hessians, row, hessian)
        size = to_double(maximum(gradient, 0.0 - gradient))
        sizes += size
        squares += size * size
        curvature += to_double(hessian)

    scale = work.scale[0]
    per_gradient = _FULL_SCALE / (sum_lanes(sizes) + _TINY)
    per_hessian = _FULL_SCALE / (sum_lanes(curvature) + _TINY)
    scale.gradient = per_gradient
    scale.hessian = per_hessian
    scale.noise = sum_lanes(squares) * per_gradient * per_gradient / _FULL_SCALE + _TINY
    scale.l2 = minimum(rules.l2 * per_hessian, _MAX_L2)
    for row in range(0, n_learning, LANES):
        high = to_long(to_int(load(work.gradients, row) * per_gradient))
        low = to_long(to_int(load(work.hessians, row) * per_hessian) + 1)  # so a bin with rows is never 0
        store(work.pairs, row, (high << 32) + low)


@inline
def _derivatives(table: Table, rules: Rules, work: Work, at: int) -> tuple[Any, Any]:
    score = load(table.scores, at)
    truth = load(table.truth, at)
    ones = truth * 0.0 + 1.0
    if rules.loss == ABSOLUTE:
        return where(score > truth, ones, 0.0) - where(score < truth, ones, 0.0), ones
    if rules.loss == POISSON:
        mean = _exp(score)
        return mean - truth, mean
    if rules.loss == LOGISTIC:
        chance = 1.0 / (1.0 + _exp(0.0 - score))
        return chance - truth, chance * (1.0 - chance)
    if rules.loss == SOFTMAX:
        chance = load(work.probabilities, at)
        return chance - truth, chance * (1.0 - chance)
    return score - truth, ones
