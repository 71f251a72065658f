"""Monotone constraints, by scikit-learn's method, for one target or the second of two classes.

A split on a constrained column must leave its children's means in the right order. The point midway between
them then limits all that is predicted below: from above on one side, and from below on the other. A tree
grows with its plain means, and `clip_means` applies the limits afterwards.
"""

from typing import Any

import numpy as np

from bagging._learners.tree.engine.grow.state import NO_GAIN, OUTPUTS, Node, Problem
from bagging._learners.tree.engine.grow.work import PoissonMonotoneWork, Work
from bagging._learners.tree.engine.simd.memory import load_float, take
from bagging._learners.tree.engine.simd.vectors import maximum, minimum, where
from bagging._util.kernel import inline, kernel, step
from bagging._util.types import Array, Floats


@inline
def if_monotone(
    rules: PoissonMonotoneWork, node: Node, sums: Array, at: int, stride: int, columns: Any, gains: Any
) -> Any:
    """The gains of these columns' cuts, with `NO_GAIN` for those that break a constraint."""
    if not rules.monotone:
        return gains
    weight, total = (
        load_float(sums, at, gains),
        load_float(sums, at + (OUTPUTS + node.outputs - 1) * stride, gains),
    )
    left = total / maximum(weight, node.min_weight)
    right = (rules.current[2] - total) / maximum(node.weight - weight, node.min_weight)
    direction = take(rules.directions, 1, columns)
    is_within = (minimum(left, right) >= rules.current[0]) & (maximum(left, right) <= rules.current[1])
    return where(direction == 0, gains, where(is_within & ((right - left) * direction >= 0), gains, NO_GAIN))


@step
def note_limits(problem: Problem, work: Work, rules: PoissonMonotoneWork, index: int) -> None:
    """Fill `current` for the node that was summarized last. A regression's sums are centred on its mean."""
    if index == 0:
        rules.limits[0], rules.limits[1] = -np.inf, np.inf
    centre = 0.0 if problem.has_labels else work.node.totals[0]
    rules.current[0] = rules.limits[2 * index] - centre
    rules.current[1] = rules.limits[2 * index + 1] - centre
    rules.current[2] = work.node.totals[1] if problem.has_labels else 0.0


@step
def limit_children(problem: Problem, work: Work, rules: PoissonMonotoneWork, index: int, left: int) -> None:
    """Give the new children of a node their limits."""
    direction, middle = rules.directions[1 + work.tree.records[index].column], 0.0
    for child in range(left, left + 2 if direction else left):
        weight = total = 0.0
        for position in range(work.tree.records[child].start, work.tree.records[child].end):
            row = work.tree.rows[position]
            weight += work.tree.weights[row]
            total += work.tree.weights[row] * (
                problem.labels[row] if problem.has_labels else problem.targets[row]
            )
        middle += total / weight / 2
    _pass_down(rules.limits, index, left, direction, middle)


@inline
def _pass_down(limits: Array, index: int, left: int, direction: float, middle: float) -> None:
    low, high = limits[2 * index], limits[2 * index + 1]
    middle = min(max(middle, low), high)
    limits[2 * left], limits[2 * left + 1] = (
        middle if direction < 0 else low,
        middle if direction > 0 else high,
    )
    limits[2 * left + 2], limits[2 * left + 3] = (
        middle if direction > 0 else low,
        middle if direction < 0 else high,
    )


@kernel
def clip_means(children: Array, directions: Floats, means: Floats) -> None:
    """Clip each node's mean to its limits, in place. `directions` are those of the nodes' columns."""
    limits = np.empty(2 * len(children))
    limits[0], limits[1] = -np.inf, np.inf
    for node in range(len(children)):
        left = children[node]
        if left > 0:
            _pass_down(limits, node, left, directions[node], means[left] / 2 + means[left + 1] / 2)
        means[node] = min(max(means[node], limits[2 * node]), limits[2 * node + 1])
