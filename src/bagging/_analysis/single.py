"""The learner that is bagged, fitted once to all its rows."""

import numpy as np

from bagging._core import Draw, Learner, Members, Target, average, row_losses
from bagging._learners.adapter import Adapter
from bagging._util.types import Floats

_SHARE_DRAWN = 0.632


def fit_single(learner: Learner, weights: Floats, seed: int) -> Members:
    """A learner that takes no weights gets each row repeated in proportion to its weight."""
    counts = weights / weights[weights > 0].mean()
    if isinstance(learner, Adapter) and not learner.takes_weights:
        counts = np.diff(np.floor(np.cumsum(counts) + 0.5), prepend=0).astype(np.intp)
    return learner.fit([Draw(counts, None, seed)])


def error_632plus(learner: Learner, target: Target, weights: Floats, seed: int, unseen: float) -> float:
    """Efron and Tibshirani (1997). `unseen` is a member's loss on the rows it left out."""
    outputs = fit_single(learner, weights, seed).predict(0, learner.data, hard=True)
    seen = average(row_losses(outputs, target, np.arange(len(weights))), weights)
    blind = _no_information_loss(outputs, target, weights / weights.sum())
    unseen = min(unseen, blind)
    overfit = (unseen - seen) / (blind - seen) if unseen > seen else 0.0
    share = _SHARE_DRAWN / (1 - (1 - _SHARE_DRAWN) * overfit)
    return (1 - share) * seen + share * unseen


def _no_information_loss(outputs: Floats, target: Target, shares: Floats) -> float:
    """The mean loss over all pairs of one row's prediction and another's truth."""
    centre = shares @ outputs
    if target.classes is not None:
        return float(1 - centre @ np.bincount(target.values, shares))
    return float(np.mean(shares @ (outputs - centre) ** 2 + shares @ (target.values - centre) ** 2))
