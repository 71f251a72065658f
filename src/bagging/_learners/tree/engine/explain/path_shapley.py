"""Path-dependent Shapley values, by quadrature in one walk of the tree.

On the path to a leaf, let z be the product of one column's weight shares, and let o be 1 if the row passes
all of that column's tests and else 0. The column's *factor* at t is z (1 - t) + o t. It gets the leaf's
output times the integral, for t from 0 to 1, of the product of all factors times its *gain*, which is
(o - z) over its own factor. That is a polynomial, so Gauss-Legendre quadrature is exact.

The walk carries the products down, and their sums over the leaves up. An edge adds its own gain and takes
back that of its column's previous edge. Rows differ only in which constant of the edge they get, so they
fill the vectors, and nothing is divided for each row.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from bagging._learners.tree.engine.layout import CATEGORY, MISSING_RIGHT, goes_right
from bagging._learners.tree.engine.simd.memory import load, store
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._learners.tree.engine.simd.vectors import LANES, splat, where
from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats, Ints

BLOCK = 8 * LANES  # rows, at most
MAX_POINTS = 16  # in one walk; further ones take another

# The constants of an edge at a point. A row *passes* it, or *leaves* the path of its column here.
_FACTOR, _GAIN, _PASS_RATIO, _LEAVE_RATIO, _PASS_GAIN, _LEAVE_GAIN, _CONSTANTS = range(7)


class Path(NamedTuple):
    """What the walk holds for each depth of its current path."""

    shares: Floats  # (depths,): z
    constants: Floats  # (depths, points, _CONSTANTS)
    passes: Floats  # (depths, rows): o
    products: Floats  # (depths, points, rows)
    sums: Floats  # (depths, outputs, points, rows)
    has_sum: Ints  # (depths, outputs): 1 or 0; most subtrees hold few of the classes
    n_outputs: int
    n_points: int
    n_rows: int

    @classmethod
    def allocate(cls, depth: int, n_outputs: int, n_points: int, n_rows: int) -> Self:
        n = depth + 1
        constants, passes = np.zeros((n, n_points, _CONSTANTS)), np.empty((n, n_rows))
        products, sums = np.empty((n, n_points, n_rows)), np.empty((n, n_outputs, n_points, n_rows))
        constants[0, :, _FACTOR] = passes[0] = products[0] = 1
        has_sum = np.zeros((n, n_outputs), np.int64)
        return cls(np.ones(n), constants, passes, products, sums, has_sum, n_outputs, n_points, n_rows)


@kernel
def add_path_values(
    tree: Array, subsets: Array, all_edges: Array, node_weights: Floats, leaf_outputs: Floats, rule: Floats,
    X: Floats, values: Floats, memory: Path,
) -> None:  # fmt: skip
    """X is (blocks, columns, rows), and `values` (blocks, columns, outputs, rows).

    `rule` has each point of the quadrature with its weight.
    """
    nodes, edges, weights, outputs = bare(tree), bare(all_edges), bare(node_weights), bare(leaf_outputs)
    path, flat, total = bare(memory), bare(X), bare(values)
    n_columns, n_outputs, n_rows = X.shape[1], path.n_outputs, path.n_rows
    size = path.n_points * n_rows
    for block in range(len(X)):
        for at in range(1, len(all_edges)):
            edge = edges[at]
            is_needed, split = edge.leaf < 0, edges[edge.parent].node
            for output in range(n_outputs):
                path.has_sum[edge.depth * n_outputs + output] = 0
                is_needed |= edge.leaf >= 0 and outputs[edge.leaf * n_outputs + output] != 0
            if is_needed:
                before = edges[edge.previous].depth
                share = weights[edge.node] / weights[split] if weights[split] > 0 else 0.5
                start = (block * n_columns + edge.column) * n_rows
                _test(nodes[split], bare(subsets), edge, before, flat, start, path)
                _set_constants(edge.depth, before, share, bare(rule), path)
                _carry_down(edge.depth, before, share, path)
            while edge.depth and edge.end == at + 1:  # this leaf is the last below the edge
                before = edges[edge.previous].depth
                for output in range(n_outputs):
                    place = edge.depth * n_outputs + output
                    if edge.leaf >= 0:
                        scale = outputs[edge.leaf * n_outputs + output]
                        below = path.products, edge.depth * size, scale
                    else:
                        below = path.sums, place * size, 1.0 if path.has_sum[place] else 0.0
                    if below[2] != 0:
                        start = ((block * n_columns + edge.column) * n_outputs + output) * n_rows
                        _carry_up(edge.depth, before, below, place - n_outputs, total, start, path)
                edge = edges[edge.parent]


@inline
def _test(split: Any, subsets: Array, edge: Any, before: int, X: Array, start: int, path: Any) -> None:
    """Note which rows pass this edge and all above it on its column."""
    own, previous = edge.depth * path.n_rows, before * path.n_rows
    if split.test & CATEGORY:
        for row in range(path.n_rows):
            is_taken = goes_right(split, subsets, X[start + row]) == edge.is_right
            path.passes[own + row] = path.passes[previous + row] * is_taken
        return
    if_above, if_missing = splat(1.0 * edge.is_right), 1.0 * ((split.test & MISSING_RIGHT) == edge.is_right)
    for row in range(0, path.n_rows, LANES):
        x = load(X, start + row)
        taken = where(x == x, where(x > split.value, if_above, 1.0 - if_above), if_missing)
        store(path.passes, own + row, taken * load(path.passes, previous + row))


@inline
def _set_constants(depth: int, before: int, share: float, rule: Array, path: Any) -> None:
    z = path.shares[depth] = path.shares[before] * share
    constants = path.constants
    for k in range(path.n_points):
        t, weight = rule[2 * k], rule[2 * k + 1]
        own, previous = (depth * path.n_points + k) * _CONSTANTS, (before * path.n_points + k) * _CONSTANTS
        factor, undo = z * (1 - t) + t, 1 / constants[previous + _FACTOR]
        gain = weight * (1 - z) / factor
        constants[own + _FACTOR], constants[own + _GAIN] = factor, gain
        constants[own + _PASS_RATIO], constants[own + _LEAVE_RATIO] = factor * undo, z * (1 - t) * undo
        constants[own + _PASS_GAIN] = gain - constants[previous + _GAIN]
        constants[own + _LEAVE_GAIN] = -weight / (1 - t) - constants[previous + _GAIN]


@inline
def _carry_down(depth: int, before: int, share: float, path: Any) -> None:
    """A row that left the path further up has only its z changed, by `share`."""
    n_rows, n_points, constants = path.n_rows, path.n_points, path.constants
    for row in range(0, n_rows, LANES):
        passes = load(path.passes, depth * n_rows + row) > 0.0
        passed = load(path.passes, before * n_rows + row) > 0.0
        for point in range(depth * n_points, (depth + 1) * n_points):
            own, at = point * _CONSTANTS, point * n_rows + row
            ratio = where(passed, splat(constants[own + _LEAVE_RATIO]), share)
            ratio = where(passes, constants[own + _PASS_RATIO], ratio)
            store(path.products, at, load(path.products, at - n_points * n_rows) * ratio)


@inline
def _carry_up(
    depth: int, before: int, below: Any, parent: int, total: Array, start: int, path: Any
) -> None:  # fmt: skip
    """Add one output's sums below an edge to its column's values, and to the sums of the parent."""
    n_rows, n_points, constants = path.n_rows, path.n_points, path.constants
    source, first, scale = below
    is_first, path.has_sum[parent] = path.has_sum[parent] == 0, 1
    for row in range(0, n_rows, LANES):
        passes, value = load(path.passes, depth * n_rows + row) > 0.0, splat(0.0)
        for k in range(n_points):
            own, at = (depth * n_points + k) * _CONSTANTS, (parent * n_points + k) * n_rows + row
            sums = load(source, first + k * n_rows + row) * scale
            value += sums * where(passes, splat(constants[own + _PASS_GAIN]), constants[own + _LEAVE_GAIN])
            store(path.sums, at, sums if is_first else sums + load(path.sums, at))
        value *= load(path.passes, before * n_rows + row)  # the gain of a row that left earlier stays
        store(total, start + row, load(total, start + row) + value)
