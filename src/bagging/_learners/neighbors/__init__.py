"""Nearest neighbours, from one search for all members."""

from bagging._learners.neighbors.estimators import NeighborsClassifier, NeighborsRegressor
from bagging._learners.neighbors.learner import NeighborsLearner
