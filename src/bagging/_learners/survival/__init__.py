"""Trees for the time until an event."""

from bagging._learners.survival.estimator import SurvivalMixin, SurvivalTree
from bagging._learners.survival.learner import SurvivalLearner
