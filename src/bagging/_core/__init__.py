"""The ideas that all other packages share: the task, its losses, the vote, and the seam to the learners."""

from bagging._core.learner import Draw, Learner, Members, join_members
from bagging._core.losses import average, constant_loss, row_losses, squared, standard_error
from bagging._core.resampling import count_picks, deal, pick
from bagging._core.target import Target
from bagging._core.voting import vote

__all__ = [
    "Draw",
    "Learner",
    "Members",
    "Target",
    "average",
    "constant_loss",
    "count_picks",
    "deal",
    "join_members",
    "pick",
    "row_losses",
    "squared",
    "standard_error",
    "vote",
]
