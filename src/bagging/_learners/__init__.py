"""What is bagged. Each subpackage is one learner, and none is imported here.

`base`, `standalone` and `storage` are imported by name, since they would slow the start of the command.
"""

from bagging._learners.registry import COMMANDS, LEARNERS, learner_for
