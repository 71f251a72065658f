"""Forward selection in linear regression."""

from bagging._linear.estimator import ForwardSelection
from bagging._linear.learner import LinearLearner
from bagging._linear.models import LinearModels

__all__ = ["ForwardSelection", "LinearLearner", "LinearModels"]
