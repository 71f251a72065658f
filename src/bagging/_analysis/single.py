"""The learner that is bagged, fitted once to all its rows."""

import numpy as np

from bagging._core import Target, average
from bagging._learners.base import Draw, Learner, Members
from bagging._util.types import Floats

_SHARE_DRAWN = 0.632


def fit_single(learner: Learner, weights: Floats, seed: int) -> Members:
    """A learner that takes no weights gets each row repeated in proportion to its weight."""
    counts = weights / weights[weights > 0].mean()
    if not learner.takes_weights:
        counts = np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0).astype(np.intp)
    return learner.fit([Draw(counts, None, seed)])


def error_632plus(learner: Learner, target: Target, weights: Floats, seed: int, unseen: float) -> float:
    """Efron and Tibshirani (1997), equation 32. `unseen` is a member's loss on the rows it left out."""
    outputs = fit_single(learner, weights, seed).predict(0, learner.data, hard=True)
    seen = average(target.losses(outputs), weights)
    blind = target.task.no_information_loss(outputs, target.values, weights / weights.sum())
    capped = min(unseen, blind)
    overfit = (capped - seen) / (blind - seen) if capped > seen else 0.0
    left_out = 1 - _SHARE_DRAWN
    plain = left_out * seen + _SHARE_DRAWN * unseen
    return plain + (capped - seen) * left_out * _SHARE_DRAWN * overfit / (1 - left_out * overfit)
