"""Stage 2, for each node: sum its targets, and lay them out for the search or write them as a leaf."""

from typing import Any

import numpy as np
from numba import int64

from bagging._learners.tree.engine.grow.state import COUNT, OUTPUTS, WEIGHT, Node, Problem
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import bits, count_bits, lane_numbers, sum_lanes
from bagging._learners.tree.engine.simd.logarithm import x_log_x
from bagging._learners.tree.engine.simd.memory import gather, load, store
from bagging._learners.tree.engine.simd.vectors import LANES, minimum, splat, where, zeros
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@inline
def summarize(problem: Problem, work: Work, start: int, size: int, seed: int) -> Node:
    """Fill the node's part of `work`."""
    if problem.has_labels:
        return _summarize_classes(problem, work, start, size, seed)
    return _summarize_numbers(problem, work, start, size, seed)


@inline
def _summarize_classes(problem: Problem, work: Work, start: int, size: int, seed: int) -> Node:
    rows, amounts, nothing = work.tree.rows, work.node.amounts, zeros(work.node.amounts, lane_numbers())
    for position in range(0, size, LANES):
        if work.node.counts is not None and work.tree.is_unweighted[0]:
            store(amounts, position, nothing + 1)
        else:
            store(amounts, position, gather(work.tree.weights, 0, 1, rows, start + position))
    slot, position, weight, min_weight = 0, 0, 0.0, 1.0
    if work.node.counts is None:
        min_weight = amounts[0]
        for other in range(size):
            min_weight = minimum(min_weight, amounts[other])
    while position < size:
        label, sums = problem.labels[rows[start + position]], nothing
        while True:
            is_own = (load(rows, start + position) < problem.class_ends[label]) & (
                lane_numbers() < size - position
            )
            sums += where(is_own, load(amounts, position), nothing)
            store(work.node.slots, position, splat(slot))
            if bits(is_own) != 2**LANES - 1:
                break
            position += LANES
        position, total = position + count_bits(bits(is_own)), sum_lanes(sums)
        work.node.totals[slot], work.node.runs[slot + 1] = total, position
        slot, weight = slot + 1, weight + total
    entropy = x_log_x(weight) if problem.entropy else 0.0
    for k in range(slot):
        work.node.shares[k] = work.node.totals[k] / weight
        if problem.entropy:
            entropy -= x_log_x(work.node.totals[k])
    return Node(start, size, slot, weight, float(min_weight), entropy, slot == 1, seed)


@inline
def _summarize_numbers(problem: Problem, work: Work, start: int, size: int, seed: int) -> Node:
    amounts, weight, min_weight, pure = work.node.amounts, 0.0, np.inf, True
    for k in range(problem.n_outputs):
        # Differences from one row's target are exact where a mean far from zero is not.
        pivot = problem.targets[work.tree.rows[start] * problem.n_outputs + k]
        at, weight, total = (1 + k) * size, 0.0, 0.0
        for position in range(size):
            row = work.tree.rows[start + position]
            amount, difference = work.tree.weights[row], problem.targets[row * problem.n_outputs + k] - pivot
            amounts[position], amounts[at + position] = amount, difference
            weight += amount
            total += amount * difference
            min_weight = minimum(min_weight, amount)
        for position in range(size if pure and total == 0 else 0):
            pure &= amounts[at + position] == 0
        pure, mean = pure and total == 0, total / weight
        n_whole = size & -LANES
        for position in range(0, n_whole, LANES):
            store(amounts, at + position, load(amounts, position) * (load(amounts, at + position) - mean))
        for position in range(n_whole, size):
            amounts[at + position] = amounts[position] * (amounts[at + position] - mean)
        work.node.totals[k] = pivot + mean
    return Node(start, size, problem.n_outputs, weight, min_weight, 0.0, pure, seed)


@inline
def terms(problem: Problem, work: Work, node: Node, output: int) -> tuple[int, int, int]:
    """(offset, begin, end): positions from begin to end add `amounts[offset + position]` to the output."""
    if problem.has_labels:
        return 0, int64(work.node.runs[output]), int64(work.node.runs[output + 1])
    return (1 + output) * node.size, 0, node.size


@inline
def add_row(problem: Problem, work: Work, node: Node, position: int, sums: Array, at: int) -> None:
    """Add one row to the stats that follow each other from `sums[at]` on."""
    sums[at + WEIGHT] += work.node.amounts[position]
    sums[at + COUNT] += 1
    if problem.has_labels:
        sums[at + OUTPUTS + work.node.slots[position]] += work.node.amounts[position]
    else:
        for k in range(node.outputs):
            sums[at + OUTPUTS + k] += work.node.amounts[(1 + k) * node.size + position]


@inline
def write_leaf(problem: Problem, work: Work, node: Node, at: int, table_start: int) -> None:
    """Make `nodes[at]` the leaf for the node that was summarized last."""
    leaf, first_row = work.out.nodes[at], work.tree.rows[node.start]
    leaf.child, leaf.test = 0, 0
    leaf.value = problem.labels[first_row] if problem.has_labels else work.node.totals[0] * problem.unit
    if node.outputs > 1:
        _write_outputs(problem, work, node, at, table_start)


@inline
def write_single_row(problem: Problem, work: Work, record: Any, leaf: Any) -> None:
    """Half of a full regression tree's nodes are such leaves, which need no summary."""
    row = work.tree.rows[record.start]
    record.weight, record.score, leaf.child, leaf.test = work.tree.weights[row], 0.0, 0, 0
    leaf.value = problem.labels[row] if problem.has_labels else problem.targets[row] * problem.unit + 0.0


@inline
def leaf_variance(problem: Problem, work: Work, node: Node) -> float:
    """The mean squared error of a regression's node, in the targets' own units."""
    total = 0.0
    for k in range(node.outputs):
        for position in range(node.size):
            term = work.node.amounts[(1 + k) * node.size + position]
            total += term * term / work.node.amounts[position]
    return total / (node.weight * node.outputs) * problem.unit * problem.unit


@step
def _write_outputs(problem: Problem, work: Work, node: Node, at: int, table_start: int) -> None:
    row = work.out.used[1]
    work.out.used[1] += problem.n_outputs
    if work.out.used[1] > work.out.capacity[1]:
        return
    work.out.nodes[at].child = -1 - (row - table_start) // problem.n_outputs
    for k in range(problem.n_outputs):
        work.out.table[row + k] = 0.0 if problem.has_labels else work.node.totals[k] * problem.unit
    most = 0.0
    for k in range(node.outputs if problem.has_labels else 0):
        label = problem.labels[work.tree.rows[node.start + work.node.runs[k]]]
        work.out.table[row + label] = work.node.shares[k]
        if work.node.shares[k] > most:
            most, work.out.nodes[at].value = work.node.shares[k], label
