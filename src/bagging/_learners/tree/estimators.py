"""The two public trees."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from bagging._learners.standalone import Standalone, StandaloneClassifier, StandaloneRegressor
from bagging._learners.tree.forest import Forest
from bagging._learners.tree.node_arrays import NodeArrays
from bagging._learners.tree.picture import plot_tree
from bagging._learners.tree.rules import count, read_rules
from bagging._learners.tree.text import export_text, outline
from bagging._util.arguments import keep_arguments
from bagging._util.types import Floats, Ints, Table

_PARAMETERS = """
    splitter : "best" or "random"
        "random" draws one cut for each column tried and takes the best of those, which makes extra trees.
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
    min_impurity_decrease : float
        A split must lower the impurity by this much, times its node's share of the weight.
    monotonic_cst : list of 1, -1 or 0, optional
        For each column, whether the prediction must not fall as it rises, must not rise, or is free. With two
        classes, that is the probability of the second.
    ccp_alpha : float
        Prune to the smallest subtree with the least impurity + ccp_alpha * leaves, as scikit-learn does.
    prune : "cv", "holdout" or "learning_set", optional
        Choose a cost-complexity subtree by its misclassification or squared error: in 10-fold
        cross-validation, on 10% of the rows kept from growing, or on the whole learning set of a bag.
        It follows `ccp_alpha`, and ties go to the smaller subtree. The folds are of distinct rows, and ignore
        classes and groups. "learning_set" sees the out-of-bag rows, so it turns `oob_score="auto"` off.
    categorical_features : "from_dtype", None, or a list of indices, names or booleans
        Columns that split on subsets of their levels. The default is text, category and boolean columns.
        A list names the categories beside any text columns.
    min_category_size : int or "auto"
        A level with fewer rows in the learning set counts as missing. "auto" is 5, or 2 in a column whose
        rare levels predict the target, and keeps every level of an ordered category.
    max_categories : "auto", int or None
        "auto" takes off the gain that a subset of many levels reaches by chance, and derives cross-fitted
        means and slopes for a category of over 24 levels. None takes the best subset as it is. So does a
        number, but a category with more levels is then read as one number: its level's mean target.
    random_state : int or RandomState, optional
        Chooses between equally good splits, and draws the columns, the cuts and the folds.
"""


class BaseTree(Standalone):
    """What the two trees share."""

    _members: Forest
    _criteria: ClassVar[tuple[str, ...]]

    @property
    def tree_(self) -> NodeArrays:
        """The nodes, as read-only arrays with scikit-learn's names and meanings."""
        return self._fitted().node_arrays

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in impurity. It favours columns with many values or levels."""
        return self._fitted().importances(0)

    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return self._fitted().task.n_targets

    @property
    def max_features_(self) -> int:
        """The number of columns that are drawn at each node."""
        return read_rules(self._fitted().template, 1, self._fitted().columns.width).max_features

    def apply(self, X: Table) -> Ints:
        """The number of each row's leaf."""
        return self._fitted().first_leaves(X)

    def decision_path(self, X: Table) -> Any:
        """A sparse (rows, nodes) matrix, with a 1 for each node that the row passes."""
        return self._fitted().view(0).paths(self.apply(X))

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._fitted().view(0).n_leaves

    def get_depth(self) -> int:
        """The most splits from the root to a leaf."""
        return int(self._fitted().view(0).depth.max())

    def export_text(self) -> str:
        """The tree as indented conditions, one branch to a line."""
        return export_text(self._outline())

    def _outline(self) -> Iterator[tuple[int, str, str]]:
        forest, is_distilled = self._fitted(), hasattr(self, "fidelity_")
        return outline(forest.view(0), forest.columns, forest.task, "the bag agrees on " * is_distilled)

    def plot(self, ax: Any = None, max_depth: int | None = 3) -> Any:
        """Draw the tree down to `max_depth` splits, or all of it for None, and return the Matplotlib axes."""
        depth = self.get_depth() if max_depth is None else count("max_depth", max_depth, 0)
        forest = self._fitted()
        return plot_tree(forest.view(0), forest.columns, forest.task, ax, depth)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags


class TreeClassifier(StandaloneClassifier, BaseTree):
    __doc__ = f"""An exact CART tree for classes: each node takes the best split there is, on float64 values.

    Parameters
    ----------
    criterion : "gini", "entropy" or "log_loss"
        The impurity that splits lower, averaged over the targets. The last two are the same.
    class_weight : dict, list of dicts, "balanced" or "balanced_subsample", optional
        Multiplies each row's weight. A list has a dict for each target. Both words give all classes of the
        tree's own rows the same total.{_PARAMETERS}
    Examples
    --------
    >>> from bagging import TreeClassifier
    >>> tree = TreeClassifier().fit([[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> float(tree.tree_.threshold[0]), tree.predict([[2.5]]).tolist()
    (1.5, ['yes'])
    """

    _criteria = ("gini", "entropy", "log_loss")

    def __init__(
        self, *, criterion: str = "gini", max_depth: int | None = None, min_samples_split: float = 2,
        min_samples_leaf: float = 1, min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None, max_leaf_nodes: int | None = None, class_weight: Any = None,
        ccp_alpha: float = 0.0, prune: str | None = None, categorical_features: Any = "from_dtype",
        min_category_size: int | str = "auto", max_categories: int | str | None = "auto",
        random_state: Any = None, splitter: str = "best", min_impurity_decrease: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:  # fmt: skip
        keep_arguments(**locals())

    @property
    def n_classes_(self) -> Any:
        """The number of classes, or an array with that of each target."""
        return len(self.classes_) if self.n_outputs_ == 1 else np.array(list(map(len, self.classes_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class TreeRegressor(StandaloneRegressor, BaseTree):
    __doc__ = f"""An exact CART tree for one target or several: each node takes the best split there is.

    Parameters
    ----------
    criterion : "squared_error", "friedman_mse", "poisson" or "absolute_error"
        The impurity that splits lower, averaged over the targets. The first two are the same. The last
        predicts medians, and is grown by scikit-learn's tree.{_PARAMETERS}
    Examples
    --------
    >>> from bagging import TreeRegressor
    >>> TreeRegressor(max_depth=1).fit([[0], [1], [2], [3]], [1, 2, 8, 9]).predict([[0.5]]).tolist()
    [1.5]
    """

    _criteria = ("squared_error", "friedman_mse", "poisson", "absolute_error")

    def __init__(
        self, *, criterion: str = "squared_error", max_depth: int | None = None, min_samples_split: float = 2,
        min_samples_leaf: float = 1, min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None, max_leaf_nodes: int | None = None, ccp_alpha: float = 0.0,
        prune: str | None = None, categorical_features: Any = "from_dtype",
        min_category_size: int | str = "auto", max_categories: int | str | None = "auto",
        random_state: Any = None, splitter: str = "best", min_impurity_decrease: float = 0.0,
        monotonic_cst: Any = None,
    ) -> None:  # fmt: skip
        keep_arguments(**locals())
