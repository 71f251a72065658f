"""Harrell's concordance, in n log n steps."""

import math

import numpy as np

from bagging._util.types import Bools, Floats, Ints


def concordance(risk: Floats, event: Bools, time: Floats, weights: Floats) -> float:
    """Find the share of comparable pairs in which the row with the earlier event has the higher risk.

    An event is comparable with each row that lasted longer, or was censored at that very time. A pair weighs
    the product of its rows' weights, and equal risks count half. It is NaN if no pair is comparable.
    """
    turns = 2 * np.unique(-time, return_inverse=True)[1] + event
    order = np.argsort(turns, kind="stable")  # each event follows all rows that outlast it
    events = np.flatnonzero(event)
    n_outlasting = np.searchsorted(turns[order], turns[events])
    pairs = (weights[events] * _running_sum(weights[order])[n_outlasting]).sum()
    if not pairs:
        return math.nan
    ranks = np.unique(risk, return_inverse=True)[1]
    lower = _weight_below(ranks[order], weights[order], n_outlasting, ranks[events])
    return float((weights[events] * lower).sum() / pairs)


def _weight_below(ranks: Ints, weights: Floats, ends: Ints, limits: Ints) -> Floats:
    """For each limit, add up the weights of lower ranks before its end, and half those of equal ranks.

    The rows are sorted by one bit of their ranks after another, from the highest. Each limit follows the
    stretch of rows that still agree with it, as in a wavelet matrix (Claude and Navarro 2012).
    """
    starts = np.zeros_like(ends)
    below = np.zeros(len(ends))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_low = ranks >> bit & 1 == 0
        n_low = _running_sum(is_low)
        low_weight = _running_sum(weights * is_low)
        is_above = limits >> bit & 1 == 1
        below += is_above * (low_weight[ends] - low_weight[starts])
        starts = np.where(is_above, n_low[-1] + starts - n_low[starts], n_low[starts])
        ends = np.where(is_above, n_low[-1] + ends - n_low[ends], n_low[ends])
        order = np.argsort(~is_low, kind="stable")
        ranks = ranks[order]
        weights = weights[order]
    total = _running_sum(weights)
    return below + (total[ends] - total[starts]) / 2


def _running_sum(values: Floats | Bools) -> Floats:
    return np.concatenate([[0], np.cumsum(values)])
