"""What the members predict for the rows that they did not see."""

from bagging._ensemble.out_of_bag.accumulator import (
    Excerpt,
    Judge,
    Tally,
    masks_at_once,
    says,
    score,
    train_accuracy,
)
from bagging._ensemble.out_of_bag.moments import MAX_AUTO_MEMBERS, Moments, errors_of

__all__ = [
    "MAX_AUTO_MEMBERS",
    "Excerpt",
    "Judge",
    "Moments",
    "Tally",
    "errors_of",
    "masks_at_once",
    "says",
    "score",
    "train_accuracy",
]
