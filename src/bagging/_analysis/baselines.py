"""A bag's out-of-bag error, beside those of one member and of a constant guess."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import ErrorSummary, Target, standard_error
from bagging._ensemble import Ensemble

TRIED_MEMBERS = 20  # enough to tell the error of a typical one


class Baselines(NamedTuple):
    """Error rates or mean squared errors. They are NaN without valid out-of-bag results."""

    bag: float
    standard_error: float  # of the bag's
    member: float
    constant: float
    rare_class: int | None  # the position of the rarest, if the classes are uneven
    on_rare_class: float

    @classmethod
    def of(
        cls, bag: ErrorSummary, members: ErrorSummary, everyone: ErrorSummary, error: float = math.nan
    ) -> Self:
        """From the summaries of the bag, of single members, and of all rows, even those never left out."""
        rarest = everyone.rare_class()
        return cls(
            bag.loss(), error, members.loss(), everyone.constant_loss(), rarest, bag.class_loss(rarest)
        )


def compare_errors(bag: Ensemble, data: Any, target: Target) -> Baselines:
    weights, rows = bag.plan.row_weights(), np.flatnonzero(bag.out_of_bag().count)
    members, everyone = target[:0].constant_summary(None), target.constant_summary(weights)
    if not bag.is_judged:
        return Baselines.of(members, members, everyone)
    losses, units = target[rows].losses(bag.oob_outputs[rows]), bag.plan.independent_units()[rows]
    error = standard_error(np.bincount(units, weights[rows] * losses), np.bincount(units, weights[rows]))
    if bag.members is not None:
        for member, unseen in bag.plan.left_out(range(min(len(bag.members), TRIED_MEMBERS))):
            members += target[unseen].summary(bag.members.predict(member, data, unseen), weights[unseen])
    summary = target.summary(bag.oob_outputs, weights)
    return Baselines.of(summary, members, everyone, float(error))
