"""Gradient-boosted trees."""

from bagging._learners.boosted.estimators import BoostedTreesClassifier, BoostedTreesRegressor
from bagging._learners.boosted.learner import BoostingLearner
from bagging._learners.boosted.members import Boosters
