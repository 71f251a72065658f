"""A bag's out-of-bag error, beside those of one member and of a constant guess."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import ErrorSummary, Loss, Target, Task, average, losses_for, standard_error
from bagging._ensemble import Ensemble
from bagging._util.types import Floats, Ints

TRIED_MEMBERS = 20  # enough to tell the error of a typical one


class Baselines(NamedTuple):
    """Error rates or mean losses. They are NaN without valid out-of-bag results."""

    bag: float
    standard_error: float  # of the bag's
    member: float
    constant: float
    rare_class: int | None = None  # the position of the rarest, if the classes are uneven
    on_rare_class: float = math.nan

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
    weights = bag.plan.row_weights()
    rows = np.flatnonzero(bag.out_of_bag().count)
    everyone = target.constant_summary(weights)
    if not bag.is_judged:
        nobody = target[:0].constant_summary(None)
        return Baselines.of(nobody, nobody, everyone)
    error = _error_of(bag, target[rows].losses(bag.oob_outputs[rows]), rows)
    members = bag.member_errors(data, target, TRIED_MEMBERS)
    return Baselines.of(target.summary(bag.oob_outputs, weights), members, everyone, error)


def loss_of(model: Any, task: Task) -> Loss:
    """Find the loss that a model minimises. That of a bag is the one that its members name."""
    if task.loss.name != "squared_error":
        return task.loss
    member = getattr(model, "estimator", None)
    learner = model if member is None else member
    name = getattr(learner, "loss", getattr(learner, "criterion", None))
    return losses_for(task.name).get(str(name), task.loss)


def compare_losses(bag: Ensemble, target: Target, loss: Loss) -> Baselines:
    """Compare the bag with the best constant by `loss`, in place of the squared error."""
    weights = bag.plan.row_weights()
    truth = target.as_outputs()
    guess = loss.best_constant(truth, weights / weights.sum())
    constant = average(loss.value(np.broadcast_to(guess, truth.shape), truth), weights) / target.n_outputs
    if not bag.is_judged:
        return Baselines(math.nan, math.nan, math.nan, constant)
    rows = np.flatnonzero(bag.out_of_bag().count)
    losses = loss.value(bag.oob_outputs[rows], truth[rows]) / target.n_outputs
    return Baselines(average(losses, weights[rows]), _error_of(bag, losses, rows), math.nan, constant)


def _error_of(bag: Ensemble, losses: Floats, rows: Ints) -> float:
    """Give the standard error of the mean of these rows' losses."""
    weights = bag.plan.row_weights()[rows]
    units = bag.plan.independent_units()[rows]
    return float(standard_error(np.bincount(units, weights * losses), np.bincount(units, weights)))
