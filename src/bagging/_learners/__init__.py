"""What is bagged. Each subpackage is one learner. This face is light: it imports none of them."""

from bagging._learners.registry import COMMANDS, LEARNERS, key_of, learner_for

__all__ = ["COMMANDS", "LEARNERS", "key_of", "learner_for"]
