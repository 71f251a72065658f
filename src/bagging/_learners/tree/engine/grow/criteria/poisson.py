"""The Poisson deviance as a criterion. On the 0/1 indicators of several outputs' classes it is their entropy.

A side that would have the sum e at the node's mean, and has c, lowers the deviance by c ln(c / e).
"""

from typing import Any

from bagging._learners.tree.engine.grow.state import NO_GAIN, OUTPUTS, Node
from bagging._learners.tree.engine.grow.work import PoissonMonotoneWork
from bagging._learners.tree.engine.simd.logarithm import x_log_x
from bagging._learners.tree.engine.simd.memory import load_float
from bagging._learners.tree.engine.simd.vectors import maximum, minimum, where
from bagging._util.kernel import step
from bagging._util.types import Array

LEAST_MEAN = 1e-200  # stands in for 0 in a divisor
_ROUNDING = 1e-12  # a smaller share of the node's sum cannot be told from 0


@step
def deviance_gain(
    rules: PoissonMonotoneWork, node: Node, sums: Array, at: int, stride: int, weight: Any
) -> Any:
    """As `gain`, for each unit of the node's weight."""
    total, least_share = weight - weight, weight - weight + 1.0
    for k in range(node.outputs):
        mean, d = maximum(rules.means[k], LEAST_MEAN), load_float(sums, at + (OUTPUTS + k) * stride, weight)
        left = mean * maximum(weight, node.min_weight)
        right = mean * maximum(node.weight - weight, node.min_weight)
        total += left * x_log_x(maximum((left + d) / left, 0.0))
        total += right * x_log_x(maximum((right - d) / right, 0.0))
        share = minimum(left + d, right - d) * ((rules.means[k] > 0) / (mean * node.weight))
        least_share = minimum(least_share, share)
    total = maximum(total, 0.0) * (1 / node.weight)
    return where(least_share > _ROUNDING, total, NO_GAIN) if rules.positive else total


@step
def leaf_deviance(rules: PoissonMonotoneWork, node: Node, amounts: Array) -> float:
    """The mean over the node's rows and targets of y ln(y / mean)."""
    total = 0.0
    for k in range(node.outputs):
        for position in range(node.size if rules.means[k] > 0 else 0):
            expected = amounts[position] * rules.means[k]
            total += expected * x_log_x(max(1 + amounts[(1 + k) * node.size + position] / expected, 0.0))
    return max(total, 0.0) / (node.weight * node.outputs)
