"""Exact CART trees."""

from bagging._learners.tree.engine.layout import FLAG_BITS, Tree
from bagging._learners.tree.engine.memory import load
from bagging._learners.tree.engine.permutation import Walks, add_rises
from bagging._learners.tree.engine.ranks import read_only
from bagging._learners.tree.estimators import BaseTree, TreeClassifier, TreeRegressor
from bagging._learners.tree.forest import Forest
from bagging._learners.tree.learner import TreeLearner
from bagging._learners.tree.node_storage import Frame, columns_used, read_trees, write_trees
from bagging._learners.tree.onnx_layers import join, layers
from bagging._learners.tree.rules import count, read_rules
from bagging._learners.tree.sparse import dense_blocks
from bagging._learners.tree.text import outline

__all__ = [
    "FLAG_BITS",
    "BaseTree",
    "Forest",
    "Frame",
    "Tree",
    "TreeClassifier",
    "TreeLearner",
    "TreeRegressor",
    "Walks",
    "add_rises",
    "columns_used",
    "count",
    "dense_blocks",
    "join",
    "layers",
    "load",
    "outline",
    "read_only",
    "read_rules",
    "read_trees",
    "write_trees",
]
