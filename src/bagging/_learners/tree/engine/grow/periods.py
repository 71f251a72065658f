"""Tiles of fewer than `LANES` columns, as a forest draws them.

A tile's *period* is its number of columns, rounded up to 2, 4 or 8. Its arrays have that many lanes, so one
vector holds several rows or cuts, and the work shrinks with the period. A vector that has one value for each
column repeats those values in its other lanes.
"""

from typing import Any

from bagging._learners.tree.engine.simd.lanes import rearranger
from bagging._learners.tree.engine.simd.vectors import LANES
from bagging._util.kernel import inline

_first_two, _first_four = rearranger(*[0, 1] * 4), rearranger(*[0, 1, 2, 3] * 2)
_last_two, _last_four = rearranger(*[6, 7] * 4), rearranger(*[4, 5, 6, 7] * 2)
_up_two, _up_four = rearranger(*[LANES] * 2, *range(6)), rearranger(*[LANES] * 4, *range(4))


@inline
def period_of(n_columns: int) -> int:
    return 2 if n_columns <= 2 else 4 if n_columns <= 4 else LANES


@inline
def repeat(vector: Any, period: int) -> Any:
    """The first `period` lanes, in all lanes."""
    return vector if period == LANES else _first_four(vector) if period == 4 else _first_two(vector)


@inline
def accumulate(vector: Any, before: Any, period: int) -> Any:
    """Each column's running sums, given the result for the vector before this one."""
    if period == LANES:
        return before + vector
    if period == 4:
        return _last_four(before) + (vector + _up_four(vector))
    vector += _up_two(vector)
    return _last_two(before) + (vector + _up_four(vector))
