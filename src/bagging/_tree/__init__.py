"""Exact CART trees."""

from bagging._tree.estimators import TreeClassifier, TreeRegressor
from bagging._tree.forest import Forest
from bagging._tree.learner import TreeLearner

__all__ = ["Forest", "TreeClassifier", "TreeLearner", "TreeRegressor"]
