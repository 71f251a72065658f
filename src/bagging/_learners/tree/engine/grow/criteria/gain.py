"""How good a split is, for one column or for a vector of them.

Let the left side have weight w of the node's W, and let d_k be its sum of output k less its fair share of the
node's. Gini impurity and squared error both fall by sum(d_k^2) W / (w (W - w)).

Ties are broken by scaling each gain by a seeded factor within `TIE` of 1. That is above the noise of
rounding, so the seed decides between equal splits and not the order of additions.
"""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.grow.criteria.poisson import deviance_gain
from bagging._learners.tree.engine.grow.state import COUNT, NO_GAIN, OUTPUTS, Node, Problem
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.logarithm import x_log_x
from bagging._learners.tree.engine.simd.memory import load_float
from bagging._learners.tree.engine.simd.vectors import maximum, to_float, where
from bagging._util.kernel import inline, step
from bagging._util.types import Array

TIE = 1e-11


@inline
def gain(problem: Problem, work: Work, node: Node, sums: Array, at: int, stride: int, weight: Any) -> Any:
    """The gain of the split whose left side has `weight`, and other stats at `sums[at + stat * stride]`."""
    if problem.entropy:
        result = entropy_gain(node, work.node.totals, sums, at, at, stride, weight)
    elif problem.poisson:
        result = deviance_gain(work.poisson_monotone, node, sums, at, stride, weight)
    else:
        square = weight - weight
        for k in range(node.outputs):
            d = load_float(sums, at + (OUTPUTS + k) * stride, weight)
            if problem.has_labels:
                d -= work.node.shares[k] * weight
            square += d * d
        result = square / (maximum(weight, node.min_weight) * maximum(node.weight - weight, node.min_weight))
    # The slight tilt lets the seed choose between equal cuts of one column.
    result *= node.weight + ((node.seed & 2) - 1) * (TIE / 8) * weight
    return within_limits(problem, work, node, sums, at + COUNT * stride, weight, result)


@inline
def within_limits(
    problem: Problem, work: Work, node: Node, sums: Array, count_at: int, weight: Any, result: Any
) -> Any:
    """`result`, or `NO_GAIN` where a side has too few rows or too little weight."""
    if problem.min_leaf > 1:
        count = load_float(sums, count_at, weight)
        result = where((count >= problem.min_leaf) & (count <= node.size - problem.min_leaf), result, NO_GAIN)
    if problem.min_share > 0:
        least = problem.min_share * work.tree.records[0].weight
        result = where((weight >= least) & (node.weight - weight >= least), result, NO_GAIN)
    return result


@step
def entropy_gain(
    node: Node, totals: Array, sums: Array, left: int, right: int, stride: int, like: Any
) -> Any:
    """The fall in entropy if the rows summed at `left` go left, and those not summed at `right` go right."""
    rest = x_log_x(load_float(sums, left, like)) + x_log_x(node.weight - load_float(sums, right, like))
    for k in range(node.outputs):
        stat = (OUTPUTS + k) * stride
        on_right = totals[k] - load_float(sums, right + stat, like)
        rest -= x_log_x(load_float(sums, left + stat, like)) + x_log_x(on_right)
    return maximum(node.entropy - rest, 0.0) * (1 / node.weight)


@inline
def score(node: Node, columns: Any, gains: Any) -> Any:
    """Gains, with ties between columns broken. A gain of zero still beats no split."""
    return (gains + 1e-200) * (1.0 + to_float(scramble(columns + node.seed)) * (TIE / 2**31))


@inline
def scramble(numbers: Any) -> Any:
    """31 random bits for each of the numbers. Those that differ in their low 31 bits stay apart."""
    mixed = (numbers * 0x2C1B3C6D) & 0x7FFFFFFF
    return ((mixed ^ (mixed >> 15)) * 0x297A2D39) & 0x7FFFFFFF


@inline
def mix(state: int) -> int:
    """31 random bits for each value of `state` (SplitMix64)."""
    z = np.uint64(state) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int64(z >> np.uint64(33))
