"""A bag's out-of-bag error, beside those of one member and of a constant guess."""

import math
from typing import Any, NamedTuple

import numpy as np

from bagging._core import Target, average, constant_loss, row_losses, standard_error
from bagging._ensemble import Bag
from bagging._util.types import Array

TRIED_MEMBERS = 20  # enough to tell the error of a typical one
_RARE = 0.2  # of the commonest class; below it, the overall error hides that on the rarest


class Errors(NamedTuple):
    """Error rates or mean squared errors. They are NaN if no row was out-of-bag."""

    bag: float
    standard_error: float  # of the bag's
    member: float
    constant: float
    rare_class: int | None = None  # the position of the rarest, if the classes are uneven
    on_rare_class: float = math.nan


def compare_errors(bag: Bag, data: Any, target: Target) -> Errors:
    weights = bag.plan.row_weights()
    rows = np.flatnonzero(bag.out_of_bag().count)
    losses, scored = row_losses(bag.oob_outputs[rows], target, rows), weights[rows]
    units = bag.plan.independent_units()[rows]
    error = float(standard_error(np.bincount(units, scored * losses), np.bincount(units, scored)))

    total = weight = 0.0
    for member, unseen in bag.plan.left_out(range(min(len(bag.members), TRIED_MEMBERS))):
        outputs = bag.members.predict(member, data, unseen)
        total += float(np.sum(weights[unseen] * row_losses(outputs, target, unseen)))
        weight += float(weights[unseen].sum())
    errors = Errors(
        average(losses, scored), error, total / weight if weight else math.nan, constant_loss(target, weights)
    )
    if target.classes is None:
        return errors
    if (rarest := rare_class(np.bincount(target.values, weights))) is None:
        return errors
    on_rarest = average(losses, scored * (target.values[rows] == rarest))
    return errors._replace(rare_class=rarest, on_rare_class=on_rarest)


def rare_class(sizes: Array) -> int | None:
    """The position of the rarest class, if the classes are uneven."""
    rarest = int(np.where(sizes > 0, sizes, np.inf).argmin())
    return rarest if sizes[rarest] < _RARE * sizes.max() else None
