"""Wild targets, such as 99999 for "unknown". One of them flattens a fit by squared error.

A heavy tail is not wild, and must keep its pull on the mean. A few values are wild only if a wide gap parts
them from all others, they outweigh all others, and the inputs do not foretell them.
"""

from collections.abc import Callable

import numpy as np

from bagging._util.types import Bools, Floats
from bagging._util.words import counted

_GAP = 10  # times as far from the median as any other value
_MAX_SHARE = 0.01  # of the rows
_MIN_ROWS = 20
_MAX_NAMED = 5
_MIN_OTHERS = 10  # rows off the median, without which there is no usual spread
_FORETOLD = 0.2  # the mean out-of-bag chance of being wild that the wild rows get


def find_wild(values: Floats, weights: Floats, foretell: Callable[[Bools], Floats]) -> Bools:
    """Mark the wild cells of (rows, targets). `foretell` predicts flags of rows, out-of-bag."""
    is_wild = np.zeros(values.shape, bool)
    rows = np.flatnonzero(weights)
    if len(rows) < _MIN_ROWS:
        return is_wild
    for own, flags in zip(values.T, is_wild.T, strict=True):
        flags[rows] = _beyond_gap(own[rows], weights[rows])
        if flags.sum() > 1 and np.nan_to_num(foretell(flags)[flags]).mean() > _FORETOLD:
            flags[:] = False
    return is_wild


def _beyond_gap(values: Floats, weights: Floats) -> Bools:
    """Mark the values beyond the innermost wide gap. A light row must lie further out, as it pulls less."""
    values = values / (np.abs(values).max() or 1)
    distances = np.abs(values - np.median(values))
    pulls = distances * np.minimum(weights / weights.mean(), 1)
    most = min(max(int(_MAX_SHARE * len(values)), 2), int(np.count_nonzero(distances)) - _MIN_OTHERS)
    order = np.argsort(-distances, kind="stable")[: max(most, 0) + 1]
    gaps = np.flatnonzero(pulls[order[:-1]] > _GAP * distances[order[1:]])
    is_far = np.zeros(len(values), bool)
    if len(gaps):
        is_far[order[: gaps[-1] + 1]] = True
    squares = weights * distances**2
    return is_far & (squares[is_far].sum() > squares[~is_far].sum())


def wild_warning(values: Floats, is_wild: Bools, limits: Floats) -> str:
    """Name the first target's wild rows and values. `limits` are those of the other values."""
    k = int(is_wild.any(axis=0).argmax())
    rows = np.flatnonzero(is_wild[:, k])
    cells = ", ".join(f"{values[row, k]:.10g} in row {row}" for row in rows[:_MAX_NAMED])
    name = "The target" if values.shape[1] == 1 else f"Target {k}"
    return (
        f"{name} has {counted(len(rows), 'wild value')}{', such as' if len(rows) > _MAX_NAMED else ':'} "
        f"{cells}, counting from 0. All others lie from {limits[0, k]:.6g} to {limits[1, k]:.6g}. The model "
        "learns a wild value as the nearer of those two, but the out-of-bag figures count it in full. If it "
        "is a mistake, correct it or leave its row out."
    )
