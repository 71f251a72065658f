"""Passes over a grown tree, for pruning and statistics. `children` is the `child` field of its nodes."""

import numpy as np

from bagging._util.kernel import inline, kernel
from bagging._util.types import Array, Floats


@kernel
def sum_upward(children: Array, sums: Floats) -> None:
    """Add to each split's row of `sums` those of all the nodes below it."""
    for node in range(len(children) - 1, -1, -1):
        left = children[node]
        if left > 0:
            for k in range(sums.shape[1]):
                sums[node, k] += sums[left, k] + sums[left + 1, k]


@kernel
def weakest_links(children: Array, gains: Floats) -> Floats:
    """The price of a leaf from which each split is pruned, given what the splits save in cost. 0 for leaves.

    Splits that are pruned at one price form a block, and that price is their mean gain. A split takes into
    its block the blocks below it that would outlast it, dearest first. Each branch keeps its blocks in a
    skew heap, so the whole sequence of subtrees takes n log n steps.
    """
    n_nodes = len(children)
    prices, totals, sizes = np.zeros(n_nodes), gains.copy(), np.ones(n_nodes)
    lefts, rights = np.full(n_nodes + 1, -1), np.full(n_nodes + 1, -1)
    tops = np.where(children > 0, np.arange(n_nodes), -1)  # a split's own block is the dearest of its branch
    for node in range(n_nodes - 1, -1, -1):
        left = children[node]
        if left <= 0:
            continue
        top = _merge(prices, lefts, rights, tops[left], tops[left + 1])
        while top >= 0 and prices[top] > totals[node] / sizes[node]:
            totals[node] += totals[top]
            sizes[node] += sizes[top]
            top = _merge(prices, lefts, rights, lefts[top], rights[top])
        prices[node], lefts[node] = totals[node] / sizes[node], top
    for node in range(n_nodes):
        left = children[node]
        if left > 0:
            prices[left] = min(prices[left], prices[node])
            prices[left + 1] = min(prices[left + 1], prices[node])
    return prices


@inline
def _merge(prices: Floats, lefts: Array, rights: Array, first: int, second: int) -> int:
    """Merge two heaps, of which an empty one is -1, and return the top. The last of `lefts` is spare."""
    tail = len(prices)
    while first >= 0 and second >= 0:
        if prices[first] < prices[second]:
            first, second = second, first
        lefts[tail], tail = first, first
        first, rights[tail] = rights[tail], lefts[tail]
    lefts[tail] = max(first, second)
    return lefts[len(prices)]
