"""Ranges of the residual scale that are calibrated apart (Mondrian conformal prediction).

One quantile serves all rows only if scores are alike at every scale. Where most of a target is exactly zero
they are not: the exact rows alone reach the level, and the noisy ones go uncovered. So the rows are cut, in
the order of their scales, wherever the share of high scores clearly changes.
"""

import numpy as np

from bagging._util.types import Bools, Floats, Ints

_LEVELS = (0.5, 0.9)  # above which a score counts as high
_CLEAR = 4.0  # standard errors; the best of all cuts is tested, and chance seldom takes it this far
_MIN_ROWS = 10
_MAX_DEPTH = 4


def find_edges(scales: Floats, scores: Floats, weights: Floats, units: Ints) -> Floats:
    """The lowest scale of each stratum but the first, rising. Ordinary data has none."""
    order = np.argsort(scales, kind="stable")
    return np.array(_edges(scales[order], scores[order], weights[order], units[order], _MAX_DEPTH))


def _edges(scales: Floats, scores: Floats, weights: Floats, units: Ints, depth: int) -> list[float]:
    cuts = np.flatnonzero(np.diff(scales) > 0) + 1
    cuts = cuts[(cuts >= _MIN_ROWS) & (cuts <= len(scales) - _MIN_ROWS)]
    if not depth or not len(cuts):
        return []
    shares = weights / weights.sum()
    limits = np.quantile(scores, _LEVELS, method="inverted_cdf")
    clearness, cut = max(_best_cut(scores > limit, shares, units, cuts) for limit in limits)
    if clearness < _CLEAR:
        return []
    below, above = (
        _edges(scales[part], scores[part], weights[part], units[part], depth - 1)
        for part in (slice(cut), slice(cut, None))
    )
    return [*below, scales[cut], *above]


def _best_cut(is_high: Bools, shares: Floats, units: Ints, cuts: Ints) -> tuple[float, int]:
    """By how many standard errors the two sides differ at most, and the number of rows below that cut."""
    if not is_high.any():
        return 0.0, 0
    high = shares @ is_high
    excess = shares * (is_high - high)
    below, squares = np.cumsum(shares)[cuts - 1], np.cumsum(shares**2)
    spreads = (1 - below) ** 2 * squares[cuts - 1] + below**2 * (squares[-1] - squares[cuts - 1])
    variances = np.maximum(high * (1 - high) * spreads, np.finfo(float).tiny)
    best = np.argmax(np.abs(np.cumsum(excess)[cuts - 1]) / np.sqrt(variances))
    terms = excess * ((np.arange(len(shares)) < cuts[best]) - below[best])
    # The design effect, which is above 1 if a unit's rows agree.
    together = (np.bincount(units, terms) ** 2).sum() / ((terms**2).sum() or 1)
    return float(abs(terms.sum()) / np.sqrt(variances[best] * max(together, 1))), int(cuts[best])
