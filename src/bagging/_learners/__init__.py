"""What is bagged. Each subpackage is one learner, and none is imported here.

Learners and bags also use `standalone` and `storage`, which are too slow to import for the command's start.
"""

from bagging._learners.registry import COMMANDS, LEARNERS, learner_for
