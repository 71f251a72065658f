"""Multilayer perceptrons."""

from bagging._learners.network.estimators import NetworkClassifier, NetworkRegressor
from bagging._learners.network.learner import NetworkLearner
