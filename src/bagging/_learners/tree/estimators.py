"""The two public trees."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state

from bagging._core import Draw
from bagging._learners.standalone import Standalone
from bagging._learners.tree.forest import Forest, leaves_of
from bagging._learners.tree.learner import TreeLearner
from bagging._learners.tree.text import export_text
from bagging._util.threads import map_in_threads, thread_count
from bagging._util.types import Array, Floats, Ints, Table

_PARAMETERS = """
    max_depth : int, optional
        The most splits from the root to a leaf.
    min_samples_split, min_samples_leaf : int or float
        The fewest distinct rows in a node that is split, and in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf : float
        The least share of the tree's total weight in a leaf.
    max_features : int, float, "sqrt" or "log2", optional
        Columns drawn at each node, which makes a bag a random forest. More are drawn if those have no split.
    max_leaf_nodes : int, optional
        Grow best first, up to so many leaves.
    ccp_alpha : float
        Prune to the smallest subtree with the least impurity + ccp_alpha * leaves, as scikit-learn does.
    prune : "cv", "holdout" or "learning_set", optional
        Choose a cost-complexity subtree by its misclassification or squared error: in 10-fold
        cross-validation, on 10% of the rows kept from growing, or on the whole learning set of a bag.
    categorical_features : "from_dtype", None, or a list of indices, names or booleans
        Columns that split on subsets of their levels. The default is text, category and boolean columns.
    min_category_size : int
        A level with fewer rows in the learning set counts as missing.
    random_state : int or RandomState, optional
        Chooses between equally good splits, and draws the columns and the folds.
"""


class BaseTree(Standalone):
    """The fitted state is the one attribute `_forest`, which holds one tree."""

    random_state: Any
    _state = "_forest"
    _forest: Forest
    _criteria: ClassVar[tuple[str, ...]]

    def fit(self, X: Table, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree. A row of weight zero is left out."""
        target, weights = self._read(X, y, sample_weight)
        seed = int(check_random_state(self.random_state).randint(2**32, dtype=np.int64))
        if isinstance(self.random_state, int | np.integer):
            seed = int(self.random_state)  # as for a member, which a refit on its draw then reproduces
        learner = TreeLearner(self, X, target, weights, thread_count(None))
        draw = Draw(weights, None, seed)
        [self._forest] = map_in_threads(learner.fit, [[draw]], 1, cancel=learner.cancel)
        self.__dict__.pop("fidelity_", None)  # that of a distilled tree, which is now gone
        return self

    def apply(self, X: Table) -> Ints:
        """The number of each row's leaf."""
        forest = self._fitted()
        return leaves_of(forest.trees[0], forest.encode(X))

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return (len(self._fitted().trees[0].nodes) + 1) // 2

    def get_depth(self) -> int:
        """The most splits from the root to a leaf."""
        children = self._fitted().trees[0].nodes["child"]
        depth, level = 0, children[:1]
        while len(level := level[level > 0]):
            depth, level = depth + 1, children[np.concatenate([level, level + 1])]
        return depth

    def export_text(self) -> str:
        """The tree as indented conditions, one branch to a line."""
        return export_text(self._fitted())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = isinstance(self, TreeRegressor)
        return tags

    def _outputs(self, X: Table) -> Floats:
        forest = self._fitted()
        return forest.predict(0, forest.encode(X))


class TreeClassifier(ClassifierMixin, BaseTree):
    __doc__ = f"""An exact CART tree for classes: each node takes the best split there is, on float64 values.

    Parameters
    ----------
    criterion : "gini" or "entropy"
        The impurity that splits lower.
    class_weight : dict or "balanced", optional
        Multiplies each row's weight. "balanced" gives all classes of the tree's own rows the same
        total.{_PARAMETERS}"""

    _criteria = ("gini", "entropy")

    def __init__(
        self, *, criterion: str = "gini", max_depth: int | None = None, min_samples_split: float = 2,
        min_samples_leaf: float = 1, min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None, max_leaf_nodes: int | None = None, class_weight: Any = None,
        ccp_alpha: float = 0.0, prune: str | None = None, categorical_features: Any = "from_dtype",
        min_category_size: int = 5, random_state: Any = None,
    ) -> None:  # fmt: skip
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha
        self.prune = prune
        self.categorical_features = categorical_features
        self.min_category_size = min_category_size
        self.random_state = random_state

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        classes = self._fitted().classes
        assert classes is not None
        return classes

    def predict(self, X: Table) -> Array:
        """The heaviest class of each row's leaf. Ties go to the lowest label."""
        leaves = self.apply(X)
        return self.classes_[self._forest.trees[0].nodes["value"][leaves].astype(np.intp)]

    def predict_proba(self, X: Table) -> Floats:
        """(rows, classes): the shares of the weight in each row's leaf."""
        return self._outputs(X)

    def predict_log_proba(self, X: Table) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class TreeRegressor(RegressorMixin, BaseTree):
    __doc__ = f"""An exact CART tree for one target or several: each node takes the best split there is.

    Parameters
    ----------
    criterion : "squared_error"
        Summed over the targets.{_PARAMETERS}"""

    _criteria = ("squared_error",)

    def __init__(
        self, *, criterion: str = "squared_error", max_depth: int | None = None, min_samples_split: float = 2,
        min_samples_leaf: float = 1, min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None, max_leaf_nodes: int | None = None, ccp_alpha: float = 0.0,
        prune: str | None = None, categorical_features: Any = "from_dtype", min_category_size: int = 5,
        random_state: Any = None,
    ) -> None:  # fmt: skip
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.ccp_alpha = ccp_alpha
        self.prune = prune
        self.categorical_features = categorical_features
        self.min_category_size = min_category_size
        self.random_state = random_state

    def predict(self, X: Table) -> Floats:
        """The weighted mean of each row's leaf: (rows,), or (rows, targets) for several."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
