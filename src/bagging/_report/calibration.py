"""What happened, against what the model said out-of-bag or in a backtest."""

from typing import Any, NamedTuple

import numpy as np

from bagging._analysis import OutOfBagData, Trial
from bagging._util.types import Array, Floats

MAX_CURVES = 4
_EDGES = np.arange(1, 10) / 10
_ROWS_PER_BIN = 10


class CalibrationCurve(NamedTuple):
    """Means in bins of what was said."""

    label: str
    said: Floats
    happened: Floats
    error: Floats  # the standard error of `happened`


def mean_curve(said: Floats, truth: Floats, weights: Floats) -> CalibrationCurve:
    return CalibrationCurve("", *binned_means(said, truth, weights, np.quantile(said, _EDGES)))


def later_class_curve(later: Trial, label: str) -> CalibrationCurve:
    position = [str(own) for own in later.target.task.classes].index(label)
    happened = later.target.values == position
    return CalibrationCurve(label, *binned_means(later.outputs[:, position], happened, later.weights, _EDGES))


def class_curves(oob: OutOfBagData) -> list[CalibrationCurve]:
    """Of single classes: pooled, their errors would cancel.

    Of two classes, one mirrors the other. Of many, these are the rarest and those that are furthest off.
    """
    outputs, truth, weights = (
        oob.bag.oob_outputs[oob.rows],
        oob.target.values[oob.rows],
        oob.weights[oob.rows],
    )
    sizes, labels = np.bincount(truth, weights), oob.bag.task.classes

    def misfit(k: int) -> float:
        """The probability that is misplaced, over the size of the class."""
        excess = np.bincount(np.searchsorted(_EDGES, outputs[:, k]), weights * (outputs[:, k] - (truth == k)))
        return np.abs(excess).sum() / sizes[k]

    rarest, *others = sorted(np.flatnonzero(sizes).tolist(), key=lambda k: (sizes[k], -k))
    chosen = [rarest, *sorted(others, key=misfit, reverse=True)][: MAX_CURVES if len(labels) > 2 else 1]
    return [
        CalibrationCurve(str(labels[k]), *binned_means(outputs[:, k], truth == k, weights, _EDGES))
        for k in chosen
    ]


def binned_means(said: Floats, happened: Any, weights: Floats, edges: Floats) -> tuple[Array, ...]:
    """For each bin: the means of `said` and `happened`, and the latter's standard error.

    A bin with few entries is joined to the next.
    """
    bins, places, waiting = np.searchsorted(edges, said), [0], 0
    sizes = np.bincount(bins)
    for size, left in zip(sizes, len(bins) - np.cumsum(sizes), strict=True):
        is_full = min(waiting := waiting + size, left) >= min(_ROWS_PER_BIN, len(bins) / 4)
        places.append(places[-1] + int(is_full))
        waiting *= not is_full
    bins = np.array(places)[bins]
    shares = weights / np.bincount(bins, weights)[bins]
    means = np.bincount(bins, shares * happened)
    errors = np.sqrt(np.bincount(bins, (shares * (happened - means[bins])) ** 2))
    return np.bincount(bins, shares * said), means, errors
