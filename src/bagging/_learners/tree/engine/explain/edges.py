"""A tree's edges in the order of a depth-first walk, each linked to the last one above it on its column."""

import numpy as np

from bagging._learners.tree.engine.layout import FLAG_BITS
from bagging._learners.tree.engine.simd.pointers import bare
from bagging._util.kernel import kernel
from bagging._util.types import Array

EDGE = np.dtype(
    [
        ("node", "<i4"),  # that it leads to
        ("leaf", "<i4"),  # how many leaves come before that node, or -1 if it is a split
        ("depth", "<i4"),
        ("column", "<i4"),  # that the split above it tests
        ("is_right", "<i4"),
        ("parent", "<i4"),  # this and the next two are edges
        ("previous", "<i4"),  # the nearest above it with the same column, or 0
        ("end", "<i4"),  # the first after all those below it
        ("n_columns", "<i4"),  # distinct ones, on the path down to it
        ("place", "<i4"),  # of its own column among them
    ],
    align=True,
)
"""One edge. Edge 0 leads to the root, and tests nothing."""


def list_edges(nodes: Array, n_columns: int) -> Array:
    edges = np.zeros(len(nodes), EDGE)
    _fill(nodes, np.zeros(n_columns, np.int32), edges)
    return edges[: edges["end"][0]]


@kernel
def _fill(tree: Array, by_column: Array, result: Array) -> None:
    nodes, latest, edges = bare(tree), bare(by_column), bare(result)
    at, count, n_leaves = 0, 1, 0
    while True:
        edges[at].leaf = -1
        parent, is_right = at, 0
        if nodes[edges[at].node].child <= 0:
            edges[at].leaf, n_leaves, is_right = n_leaves, n_leaves + 1, 1
            while True:  # up to the last left turn
                edges[parent].end = count
                if parent == 0:
                    return
                left = edges[parent]
                latest[left.column], parent = left.previous, left.parent
                if not left.is_right:
                    break
        at, count = count, count + 1
        edge, above = edges[at], edges[parent]
        split = nodes[above.node]
        edge.node, edge.is_right, edge.parent = split.child + is_right, is_right, parent
        edge.depth, edge.column = above.depth + 1, split.test >> FLAG_BITS
        edge.previous, latest[edge.column] = latest[edge.column], at
        edge.n_columns = above.n_columns + (edge.previous == 0)
        edge.place = edges[edge.previous].place if edge.previous else above.n_columns
