"""Least squares by orthogonal steps, which keep the digits that normal equations lose.

BLAS is not used, because the order of its sums depends on its threads and on the shape of the call.
"""

import numpy as np

from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats

_BLOCK = 64  # rows reflected at once; they stay in the cache
_TIE = 1 + 1e-12  # gains closer than this are equal, and the first column wins


@inline
def _add_multiple(total: Array, factor: float, terms: Array) -> None:
    for j in range(len(terms)):
        total[j] += factor * terms[j]


@kernel
def triangle(table: Floats) -> Floats:
    """R of the table's QR factorisation: a square table with the same sums of products. `table` is spent."""
    width = table.shape[1]
    square, sums = np.zeros((width, width)), np.empty(width)
    for start in range(0, len(table), _BLOCK):
        block = table[start : start + _BLOCK]
        for j in range(width):  # a Householder reflection folds the block's column into square[j, j]
            below = 0.0
            for i in range(len(block)):
                below += block[i, j] ** 2
            if below < 1e-280:
                continue
            top, rest = square[j, j], sums[j + 1 :]
            square[j, j] = -np.copysign(np.sqrt(top**2 + below), top)
            head = top - square[j, j]
            rest[:] = 0
            _add_multiple(rest, head, square[j, j + 1 :])
            for i in range(len(block)):
                _add_multiple(rest, block[i, j], block[i, j + 1 :])
            scale = -2 / (head**2 + below)
            _add_multiple(square[j, j + 1 :], scale * head, rest)
            for i in range(len(block)):
                _add_multiple(block[i, j + 1 :], scale * block[i, j], rest)
    return square


@kernel
def enter(
    table: Floats, n_fitted: int, floors: Floats, n_targets: int, size: int
) -> tuple[Array, Floats, Floats]:
    """Enter column 0, then up to `size` more by their gain, with modified Gram-Schmidt. `table` is spent.

    The last columns are the targets. The first `n_fitted` rows are fitted and the others are held out. A
    column whose sum of squares has fallen to its floor is rounding error. Returns the columns in order of
    entry, the (steps, steps, targets) coefficients after each step, and the held-out squared errors.
    """
    width, n_inputs = table.shape[1], table.shape[1] - n_targets
    order, errors = np.zeros(size + 1, np.int64), np.zeros(size + 1)
    path = np.zeros((size + 1, size + 1, n_targets))
    taken = np.zeros((size + 1, width))  # how much of each entered column has been taken from each column
    squares, products = np.empty(width), np.empty((n_targets, width))
    steps = pivot = 0
    while pivot >= 0:
        order[steps], taken[steps, pivot] = pivot, -1
        _take_out(table, n_fitted, taken[: steps + 1], pivot, squares)
        for target in range(n_targets):
            for step in range(steps + 1):
                path[steps, step, target] = taken[step, n_inputs + target]
            for i in range(n_fitted, len(table)):
                errors[steps] += table[i, n_inputs + target] ** 2
        steps += 1
        pivot = _best(table[:n_fitted], floors, squares, products) if steps <= size else -1
    return order[:steps], path[:steps, :steps], errors[:steps]


@inline
def _take_out(table: Floats, n_fitted: int, taken: Floats, pivot: int, sums: Floats) -> None:
    """Replace every column by its residual on the pivot, which itself becomes zero."""
    sums[:] = 0
    for i in range(n_fitted):
        _add_multiple(sums, table[i, pivot], table[i])
    norm = sums[pivot]
    for j in range(len(sums)):
        sums[j] = sums[j] / norm if norm else 0.0
    for i in range(len(table)):
        _add_multiple(table[i], -table[i, pivot], sums)
    for i in range(len(taken)):
        _add_multiple(taken[i], -taken[i, pivot], sums)


@inline
def _best(table: Floats, floors: Floats, squares: Floats, products: Floats) -> int:
    """The input that lowers the residual sum of squares most, or -1 if none can."""
    n_inputs = len(squares) - len(products)
    squares[:], products[:] = 0, 0
    for i in range(len(table)):
        row = table[i]
        for j in range(len(row)):
            squares[j] += row[j] ** 2
        for target in range(len(products)):
            _add_multiple(products[target], row[n_inputs + target], row)
    best, most = -1, 0.0
    for j in range(n_inputs):
        gain = 0.0
        for target in range(len(products)):
            if squares[j] > floors[j] and squares[n_inputs + target] > floors[n_inputs + target]:
                gain += products[target, j] ** 2 / squares[j]
        if gain > most * _TIE:
            best, most = j, gain
    return best


@kernel
def evaluate(X: Floats, rows: Array, coefs: Floats, intercepts: Floats) -> Floats:
    """(rows, targets) of one model. A row's bits do not depend on the other rows."""
    outputs = np.empty((len(rows), len(coefs)))
    for target in range(len(coefs)):
        used = np.flatnonzero(coefs[target])
        for index, row in enumerate(rows):
            total = intercepts[target]
            for j in used:
                total += coefs[target, j] * X[row, j]
            outputs[index, target] = total
    return outputs
