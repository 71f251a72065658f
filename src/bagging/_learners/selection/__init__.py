"""Forward selection in linear regression."""

from bagging._learners.selection.estimator import ForwardSelection
from bagging._learners.selection.learner import SelectionLearner
