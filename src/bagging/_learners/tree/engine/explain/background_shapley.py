"""Interventional Shapley values, against 64 background rows at a time as the bits of a word.

A mixture of a row and a background row reaches a leaf if one of them passes each column's tests on the path.
Say that the row alone passes a columns, and the background row alone passes b. Then each of the former gets
the leaf's output times B(a, b + 1), where B is the beta function, and each of the latter loses it times
B(a + 1, b). The walk skips every subtree that no mixture reaches.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._learners.tree.engine.layout import goes_right
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats, Ints

WORD = 64  # background rows


class Trail(NamedTuple):
    """The walk's memory. A mask has a bit for each background row."""

    passing: Ints  # (edges,): the mask of those that pass it and all above it on its column
    edges: Ints  # (depths,): the current path
    passes: Ints  # (depths,): as `passing`, but 1 or 0 for the row
    reaching: Ints  # (depths,): the mask of those with which some mixture gets here
    last: Ints  # for each of the path's columns, the depth of its last edge
    columns: Ints  # those that the row passes, and some background rows fail,
    failing: Ints  # with the mask of these
    gains: Floats  # and what the column gets
    beta: Floats  # (width, width): B(a, b), and 0 if either is 0
    width: int

    @classmethod
    def allocate(cls, edges: Array) -> Self:
        n, beta = int(edges["depth"].max()) + 1, _beta(2 ** int(edges["n_columns"].max() + 1).bit_length())
        path, reaching, last, columns, failing = np.zeros((5, n), np.int64)
        passing, passes, gains = np.empty(len(edges), np.int64), np.ones(n, np.int64), np.empty(n)
        return cls(passing, path, passes, reaching, last, columns, failing, gains, beta, len(beta))


@lru_cache(maxsize=4)
def _beta(width: int) -> Floats:
    from scipy.special import beta

    return np.pad(beta(*np.ogrid[1:width, 1:width]), (1, 0))


@kernel
def add_background_values(
    tree: Array, subsets: Array, all_edges: Array, leaf_outputs: Floats, background: Floats, X: Floats,
    values: Floats, memory: Trail,
) -> None:  # fmt: skip
    """Add to the (rows, columns, outputs) `values` their sum over at most `WORD` background rows."""
    nodes, levels, edges, trail = bare(tree), bare(subsets), bare(all_edges), bare(memory)
    outputs, others, flat, total = bare(leaf_outputs), bare(background), bare(X), bare(values)
    n_columns, n_outputs = X.shape[1], values.shape[2]

    trail.passing[0] = trail.reaching[0] = -1 if len(background) == WORD else (1 << len(background)) - 1
    for at in range(len(all_edges)):
        if edges[at].leaf < 0:
            split, left, mask = nodes[edges[at].node], edges[at + 1], 0
            for other in range(len(background)):
                mask |= goes_right(split, levels, others[other * n_columns + left.column]) << other
            passed = trail.passing[left.previous]
            trail.passing[at + 1], trail.passing[left.end] = passed & ~mask, passed & mask

    for row in range(len(X)):
        at = 1
        while at < len(all_edges):
            edge = edges[at]
            side = goes_right(nodes[edges[edge.parent].node], levels, flat[row * n_columns + edge.column])
            passes = trail.passes[edges[edge.previous].depth] & (side == edge.is_right)
            reaching = trail.reaching[edge.depth - 1] & (trail.passing[at] | -passes)
            trail.edges[edge.depth], trail.passes[edge.depth] = at, passes
            trail.reaching[edge.depth] = reaching
            if reaching and edge.leaf >= 0:
                _add_leaf(edges, edge, outputs, n_outputs, total, row * n_columns, trail)
            at = at + 1 if reaching else edge.end


@inline
def _add_leaf(
    edges: Array, edge: Any, outputs: Array, n_outputs: int, total: Array, start: int, trail: Any
) -> None:
    is_needed = False
    for output in range(n_outputs):
        is_needed |= outputs[edge.leaf * n_outputs + output] != 0
    if not is_needed:
        return
    for depth in range(1, edge.depth + 1):
        trail.last[edges[trail.edges[depth]].place] = depth

    reaching, b, count = trail.reaching[edge.depth], 0, 0
    for place in range(edge.n_columns):
        at, passes = trail.edges[trail.last[place]], trail.passes[trail.last[place]]
        trail.columns[count], trail.failing[count] = edges[at].column, reaching & ~trail.passing[at]
        trail.gains[count] = 0
        count += trail.failing[count] != 0  # never if the row fails too: no mixture would be here
        trail.last[b] = edges[at].column  # from now on it lists the columns that the row fails
        b += 1 - passes

    loss = 0.0
    while reaching:
        bit, a = reaching & -reaching, 0
        reaching ^= bit
        for k in range(count):
            a += trail.failing[k] & bit != 0
        gain = trail.beta[a * trail.width + b + 1]
        for k in range(count):
            trail.gains[k] += gain * (trail.failing[k] & bit != 0)
        loss += trail.beta[(a + 1) * trail.width + b]

    for output in range(n_outputs):
        value = outputs[edge.leaf * n_outputs + output]
        if value != 0:
            for k in range(count):
                total[(start + trail.columns[k]) * n_outputs + output] += value * trail.gains[k]
            for k in range(b):
                total[(start + trail.last[k]) * n_outputs + output] -= value * loss
