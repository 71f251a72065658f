"""The quantiles of the members' predictions for a row.

A grown tree predicts the target of a learning row nearby, so many trees sketch the target's distribution
there, with its skew and its ties. That is the idea of quantile regression forests (Meinshausen 2006).
"""

from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import FIXED_SEED
from bagging._data import count_rows
from bagging._ensemble.draws import DrawPlan
from bagging._learners.base import Members
from bagging._util.arrays import chunks
from bagging._util.types import Bools, Floats, Ints

# Model files hold quantiles at these levels.
GRID = np.array([1, 2.5, 5, 10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90, 95, 97.5, 99]) / 100
_MAX_MEMBERS = 200
_MAX_ROWS = 4096
_CELLS_AT_ONCE = 2**21


class MemberQuantiles(NamedTuple):
    """For a sample of the learning rows, by the members that left each out."""

    rows: Ints
    weights: Floats
    quantiles: Floats  # (rows, targets, levels); NaN if no member did

    @classmethod
    def fit(cls, members: Members, data: Any, plan: DrawPlan) -> Self:
        rows, weights = _sample(plan.row_weights())
        draws = plan.draws(range(min(len(members), _MAX_MEMBERS)))
        masks = np.array([plan.out_of_bag(draw.counts)[rows] for draw in draws])
        return cls(rows, weights, _quantiles(members, data, rows, masks))


def member_quantiles(members: Members, data: Any) -> Floats:
    """(rows, targets, levels) for new rows."""
    rows = np.arange(count_rows(data))
    return _quantiles(
        members, data, rows, np.broadcast_to(True, (min(len(members), _MAX_MEMBERS), len(rows)))
    )


def _sample(weights: Floats) -> tuple[Ints, Floats]:
    """One row from each of many ranges of equal weight, so that no heavy row is missed."""
    if len(rows := np.flatnonzero(weights)) <= _MAX_ROWS:
        return rows, weights[rows]
    ends = np.cumsum(weights[rows])
    spots = (np.arange(_MAX_ROWS) + np.random.default_rng(FIXED_SEED).random(_MAX_ROWS)) / _MAX_ROWS
    chosen, counts = np.unique(np.searchsorted(ends, spots * ends[-1]), return_counts=True)
    return rows[chosen], counts.astype(np.float64)


def _quantiles(members: Members, data: Any, rows: Ints, masks: Bools) -> Floats:
    """Of c values, the one at position level (c + 1): its coverage does not depend on c."""
    n_targets = members.task.n_outputs
    result = np.empty((len(rows), n_targets, len(GRID)))
    for chunk in chunks(len(rows), _CELLS_AT_ONCE // (len(masks) * n_targets)):
        some, own = rows[chunk], masks[:, chunk]
        values = np.full((len(some), n_targets, len(masks)), np.nan)
        for member in np.flatnonzero(own.any(axis=1)).tolist():
            asked = np.flatnonzero(own[member])
            values[asked, :, member] = members.predict(member, data, some[asked])
        values.sort(axis=2)
        last = np.maximum(own.sum(axis=0) - 1, 0)[:, None, None]
        places = np.clip(GRID * (last + 2) - 1, 0, last)
        below, above = (
            np.take_along_axis(values, end(places).astype(np.intp), 2) for end in (np.floor, np.ceil)
        )
        result[chunk] = below + places % 1 * (above - below)
    return result
