"""Values that a target does not pass, at which its intervals and quantiles stop."""

import numpy as np

from bagging._util.types import Floats

_PILED_UP = 0.01  # of the rows; if so many share the least or the greatest value, it is a limit


def piled_limits(truth: Floats) -> tuple[float, float]:
    """Find the values at which one target piles up, or else zero for one that is never negative."""

    def piled_up(value: float, otherwise: float) -> float:
        return value if np.count_nonzero(truth == value) > max(_PILED_UP * len(truth), 2) else otherwise

    return piled_up(truth.min(), 0 if truth.min() >= 0 else -np.inf), piled_up(truth.max(), np.inf)


def natural_limits(truth: Floats) -> Floats:
    """Give (2, targets) of `piled_limits`, and zero as the upper one of a target that is never positive."""
    low, high = np.array([piled_limits(own) for own in truth.T], np.float64).T
    return np.array([low, np.where(truth.max(axis=0) > 0, high, np.minimum(high, 0))])


def keep_within(values: Floats, predictions: Floats, limits: Floats | None) -> Floats:
    """Clip (rows, targets, any) values to the `natural_limits`.

    A model may extrapolate. So where its prediction lies beyond a limit, only the target's sign holds.
    """
    if limits is None:
        return values
    low, high = limits
    least = np.where(predictions >= low, low, np.where(low >= 0, 0, -np.inf))
    most = np.where(predictions <= high, high, np.where(high <= 0, 0, np.inf))
    return values.clip(least[..., None], most[..., None])
