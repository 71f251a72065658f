"""The ways in which a bag's members vote. The command lists them, so this module imports nothing heavy."""

from enum import StrEnum


class Voting(StrEnum):
    SOFT = "soft"  # the mean of the probabilities; a regression always averages
    MAJORITY = "majority"
    TRAIN_ACCURACY = "train_accuracy"  # labels, weighted by the member's accuracy on its own draw
    OOB_ACCURACY = "oob_accuracy"  # likewise, on the rows that it left out

    @property
    def is_hard(self) -> bool:
        """Whether a member votes with its label, and not with its probabilities."""
        return self is not Voting.SOFT

    @property
    def needs_out_of_bag(self) -> bool:
        return self is Voting.OOB_ACCURACY
