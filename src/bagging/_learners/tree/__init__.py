"""Exact CART trees."""

from bagging._learners.tree.estimators import TreeClassifier, TreeRegressor
from bagging._learners.tree.forest import Forest
from bagging._learners.tree.learner import FOREST_CATEGORIES, TreeLearner
from bagging._learners.tree.text import outline
from bagging._learners.tree.view import TreeView
