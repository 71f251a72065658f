"""The two public trees."""

from collections.abc import Iterator
from typing import Any, ClassVar

from sklearn.utils import Tags

from bagging._learners.standalone import Standalone, StandaloneClassifier, StandaloneRegressor
from bagging._learners.tree.forest import Forest, leaves_of
from bagging._learners.tree.text import export_text, outline
from bagging._util.types import Ints, Table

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
    max_categories : int, optional
        A category with more levels is read as one number: its level's shrunken mean target, which for a
        learning row comes from other rows. None splits every category on subsets of its levels.
    random_state : int or RandomState, optional
        Chooses between equally good splits, and draws the columns and the folds.
"""


class BaseTree(Standalone):
    """What the two trees share."""

    _members: Forest
    _criteria: ClassVar[tuple[str, ...]]

    def apply(self, X: Table) -> Ints:
        """The number of each row's leaf."""
        forest = self._fitted()
        return leaves_of(forest.trees[0], forest.encode(X))

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return (self._fitted().view(0).node_count + 1) // 2

    def get_depth(self) -> int:
        """The most splits from the root to a leaf."""
        return int(self._fitted().view(0).depth.max())

    def export_text(self) -> str:
        """The tree as indented conditions, one branch to a line."""
        return export_text(self._outline())

    def _outline(self) -> Iterator[tuple[int, str, str]]:
        forest, is_distilled = self._fitted(), hasattr(self, "fidelity_")
        return outline(forest.view(0), forest.columns, forest.task, "the bag agrees on " * is_distilled)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class TreeClassifier(StandaloneClassifier, BaseTree):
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
        min_category_size: int = 5, max_categories: int | None = None, random_state: Any = None,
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
        self.max_categories = max_categories
        self.random_state = random_state


class TreeRegressor(StandaloneRegressor, BaseTree):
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
        max_categories: int | None = None, random_state: Any = None,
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
        self.max_categories = max_categories
        self.random_state = random_state
