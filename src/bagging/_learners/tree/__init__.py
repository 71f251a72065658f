"""Exact CART trees."""

from bagging._learners.tree.estimators import BaseTree, TreeClassifier, TreeRegressor
from bagging._learners.tree.forest import Forest, leaves_of
from bagging._learners.tree.learner import TreeLearner
from bagging._learners.tree.node_storage import read_trees, write_trees
from bagging._learners.tree.shapley import TreeShapley
from bagging._learners.tree.view import TreeView
from bagging._learners.tree.weights import RowWeights
