"""`n_estimators="auto"`: grow in rounds until more members would hardly lower the out-of-bag loss."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from bagging._core import Target
from bagging._ensemble.bag import Bag
from bagging._ensemble.out_of_bag import MAX_AUTO_MEMBERS, Moments

TOLERANCE = 0.01
_FIRST_ROUND = 32
_MIN_ROUND = 8
_UNMEASURED = 128  # members, at which a bag whose rows are not left out twice stops
_CALLER = 4


def grow_until_enough(
    grow: Callable[[Bag | None, int], Bag], bag: Bag | None, data: Any, target: Target
) -> Bag:
    """The rounds depend on the members alone, so a warm start ends where a direct fit does, or keeps more."""
    moments, measured, size = None, 0, _FIRST_ROUND
    while True:
        if bag is None or len(bag.members) < size:
            bag = grow(bag, size - (0 if bag is None else len(bag.members)))
        moments = moments or Moments(target, bag.plan)
        for member, rows in bag.plan.left_out(range(measured, size)):
            moments.add(rows, bag.members.predict(member, data, rows, hard=bag.hard))
        needed = moments.members_needed(TOLERANCE)
        if needed <= size:
            return bag
        if size >= (_UNMEASURED if math.isnan(needed) else MAX_AUTO_MEMBERS):
            warnings.warn(_why_stopped(needed, len(bag.members)), stacklevel=_CALLER)
            return bag
        # An estimate from few members may be far off, so a round at most doubles the bag.
        measured, size = size, int(min(np.fmin(max(needed, size + _MIN_ROUND), 2 * size), MAX_AUTO_MEMBERS))


def _why_stopped(needed: float, size: int) -> str:
    reason = (
        "too few rows are left out to tell how many are needed"
        if math.isnan(needed)
        else f"its loss is not yet within {TOLERANCE:.0%} of that of infinitely many"
    )
    return f"n_estimators='auto' stopped at {size} members, although {reason}. Give a number to get more."
