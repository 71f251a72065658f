"""Stage 2, for each node: sum its targets, and lay them out for the search or write them as a leaf."""

import numpy as np
from numba import int64

from bagging._learners.tree.engine.gain import x_log_x
from bagging._learners.tree.engine.state import COUNT, OUTPUTS, WEIGHT, Node, Task, Work
from bagging._learners.tree.engine.vectors import minimum
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@inline
def describe(task: Task, work: Work, start: int, size: int, salt: int) -> Node:
    """Fill the node's part of `work`."""
    if task.classify:
        return _describe_classes(task, work, start, size, salt)
    return _describe_numbers(task, work, start, size, salt)


@inline
def _describe_classes(task: Task, work: Work, start: int, size: int, salt: int) -> Node:
    slot, position, weight, lightest = 0, 0, 0.0, work.weights[work.rows[start]]
    while position < size:
        label, total = task.labels[work.rows[start + position]], lightest - lightest
        while position < size and task.labels[work.rows[start + position]] == label:
            amount = work.weights[work.rows[start + position]]
            work.amounts[position], work.slots[position] = amount, slot
            total, lightest, position = total + amount, minimum(lightest, amount), position + 1
        work.totals[slot], work.runs[slot + 1] = total, position
        slot, weight = slot + 1, weight + total
    entropy = x_log_x(weight) if task.entropy else 0.0
    for k in range(slot):
        work.shares[k] = work.totals[k] / weight
        if task.entropy:
            entropy -= x_log_x(work.totals[k])
    return Node(start, size, slot, weight, float(lightest), entropy, slot == 1, salt)


@inline
def _describe_numbers(task: Task, work: Work, start: int, size: int, salt: int) -> Node:
    weight, lightest, pure = 0.0, np.inf, True
    for k in range(task.n_outputs):
        # Differences from one row's target are exact where a mean far from zero is not.
        pivot = task.targets[work.rows[start] * task.n_outputs + k]
        at, weight, total = (1 + k) * size, 0.0, 0.0
        for position in range(size):
            row = work.rows[start + position]
            amount, difference = work.weights[row], task.targets[row * task.n_outputs + k] - pivot
            work.amounts[position] = amount
            work.amounts[at + position] = difference
            weight += amount
            total += amount * difference
            lightest = minimum(lightest, amount)
            pure &= difference == 0
        mean = total / weight
        for position in range(size):
            work.amounts[at + position] = work.amounts[position] * (work.amounts[at + position] - mean)
        work.totals[k] = pivot + mean
    return Node(start, size, task.n_outputs, weight, lightest, 0.0, pure, salt)


@inline
def terms(task: Task, work: Work, node: Node, output: int) -> tuple[int, int, int]:
    """(offset, begin, end): positions from begin to end add `amounts[offset + position]` to the output."""
    if task.classify:
        return 0, int64(work.runs[output]), int64(work.runs[output + 1])
    return (1 + output) * node.size, 0, node.size


@inline
def add_row(task: Task, work: Work, node: Node, position: int, sums: Array, at: int) -> None:
    """Add one row to the slabs that follow each other from `sums[at]` on."""
    sums[at + WEIGHT] += work.amounts[position]
    sums[at + COUNT] += 1
    if task.classify:
        sums[at + OUTPUTS + work.slots[position]] += work.amounts[position]
    else:
        for k in range(node.outputs):
            sums[at + OUTPUTS + k] += work.amounts[(1 + k) * node.size + position]


@inline
def write_leaf(task: Task, work: Work, node: Node, at: int, table_start: int) -> None:
    """Make `nodes[at]` the leaf for the node that was described last."""
    leaf = work.nodes[at]
    leaf.child, leaf.test = 0, 0
    leaf.value = task.labels[work.rows[node.start]] if task.classify else work.totals[0] * task.unit
    if node.outputs > 1:
        _write_outputs(task, work, node, at, table_start)


@step
def _write_outputs(task: Task, work: Work, node: Node, at: int, table_start: int) -> None:
    row = work.used[1]
    work.used[1] += task.n_outputs
    if work.used[1] > work.room[1]:
        return
    work.nodes[at].child = -1 - (row - table_start) // task.n_outputs
    for k in range(task.n_outputs):
        work.table[row + k] = 0.0 if task.classify else work.totals[k] * task.unit
    most = 0.0
    for k in range(node.outputs if task.classify else 0):
        label = task.labels[work.rows[node.start + work.runs[k]]]
        work.table[row + label] = work.shares[k]
        if work.shares[k] > most:
            most, work.nodes[at].value = work.shares[k], label
