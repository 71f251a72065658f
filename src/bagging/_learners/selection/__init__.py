"""Forward selection in linear regression."""

from bagging._learners.selection.estimator import ForwardSelection
from bagging._learners.selection.learner import LinearLearner
from bagging._learners.selection.members import LinearModels

__all__ = ["ForwardSelection", "LinearLearner", "LinearModels"]
