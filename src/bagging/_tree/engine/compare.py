"""Stage 3a, for few rows or few values: sum the left side of every cut by comparing each row with it."""

from typing import Any

from bagging._kernel import inline
from bagging._tree.engine.node import terms
from bagging._tree.engine.state import COUNT, OUTPUTS, Node, Task, Work
from bagging._tree.engine.vectors import LANES, load, splat, store, where
from bagging._types import Array


@inline
def sum_by_comparing(task: Task, work: Work, node: Node, low: Any, span: int) -> tuple[int, int]:
    """Fill `cuts` and `sums`. Returns the number of cuts and the stride between slabs.

    The cuts are all ranks in reach, or the rows' own if those are fewer.
    """
    n_cuts = min(span, node.size)
    stride = ((n_cuts + 3) & ~3) * LANES
    for cut in range(stride // LANES):
        store(work.cuts, cut * LANES, low + cut if span < node.size else load(work.tile, cut * LANES))
    for at in range(0, stride, 4 * LANES):
        w0 = w1 = w2 = w3 = splat(0.0)
        for k in range(node.outputs):
            offset, begin, end = terms(task, work, node, k)
            a, b, c, d = _sum_four(work.tile, work.cuts, at, work.amounts, offset, begin, end)
            _store_four(work.sums, (OUTPUTS + k) * stride + at, a, b, c, d)
            w0, w1, w2, w3 = w0 + a, w1 + b, w2 + c, w3 + d
        if not task.classify:
            w0, w1, w2, w3 = _sum_four(work.tile, work.cuts, at, work.amounts, 0, 0, node.size)
        _store_four(work.sums, at, w0, w1, w2, w3)
        if task.min_leaf > 1:
            a, b, c, d = _sum_four(work.tile, work.cuts, at, work.ones, 0, 0, node.size)
            _store_four(work.sums, COUNT * stride + at, a, b, c, d)
    return n_cuts, stride


@inline
def _sum_four(tile: Array, cuts: Array, at: int, amounts: Array, offset: int, begin: int, end: int) -> Any:
    """Four cuts at a time keep the adders busy."""
    cut_a, cut_b = load(cuts, at), load(cuts, at + LANES)
    cut_c, cut_d = load(cuts, at + 2 * LANES), load(cuts, at + 3 * LANES)
    a = b = c = d = splat(0.0)
    for position in range(begin, end):
        ranks, amount = load(tile, position * LANES), amounts[offset + position]
        a = where(ranks <= cut_a, a + amount, a)
        b = where(ranks <= cut_b, b + amount, b)
        c = where(ranks <= cut_c, c + amount, c)
        d = where(ranks <= cut_d, d + amount, d)
    return a, b, c, d


@inline
def _store_four(sums: Array, at: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(sums, at, a)
    store(sums, at + LANES, b)
    store(sums, at + 2 * LANES, c)
    store(sums, at + 3 * LANES, d)
