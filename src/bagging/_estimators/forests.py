"""Random forests and extra trees, with the arguments of scikit-learn's."""

from typing import Any, ClassVar

from bagging._estimators.forest_base import ForestClassifier, ForestRegressor
from bagging._util.arguments import keep_arguments
from bagging.sampling import Sampler

_SHARED = """\
    n_estimators : int or "auto", default=100
        The number of trees. "auto" adds trees for as long as they help, up to 2000.
    max_depth, max_leaf_nodes : int, optional
        The most splits from the root to a leaf, and the most leaves.
    min_samples_split, min_samples_leaf : int or float
        The fewest distinct rows in a node that is split, and in a leaf. A float is a share of all rows.
    min_weight_fraction_leaf, min_impurity_decrease, ccp_alpha : float
        The least share of the weight in a leaf, the least gain of a split, and the price of a leaf.
    max_features : int, float, "sqrt", "log2" or None
        The columns that are drawn for each split: a count, a share, or a function of their number.
    monotonic_cst : list of 1, -1 or 0, optional
        For each column, whether the prediction must not fall as it rises, must not rise, or is free.
    bootstrap : bool
        Whether rows are drawn with replacement. `sample_weight` is then a row's chance of being drawn. If
        every tree gets all rows, it is the row's weight in the tree.
    max_samples : int or float, optional
        Rows in a draw: a count or a share. None is as many as there are.
    sampler : object, optional
        Another way to draw rows; see `bagging.sampling`.
    oob_score : "auto", bool or function, default="auto"
        Whether to predict each row by the trees that did not see it. "auto" does so whenever draws leave rows
        out. A function of the true and the predicted values replaces accuracy or R² in `oob_score_`.
    categorical_features, min_category_size, max_categories
        How text and other categories are read; see `bagging.TreeClassifier`.
    warm_start : bool, default=False
        Whether `fit` keeps the fitted trees, and adds more up to `n_estimators`.
    n_jobs : int, optional
        Threads. None is all the cores that this process may use.
    random_state : int, RandomState or Generator, optional
        A tree depends only on this and on its own number, whatever `n_jobs` is.
    verbose : int, default=0
        Above 0, a progress bar is shown on standard error.

    Attributes
    ----------
    estimators_ : list of trees
        Each has `tree_`, `plot()` and `export_text()`.
    feature_importances_ : ndarray of shape (columns,)
        Each column's share of the fall in impurity.
    n_outputs_ : int
        The number of targets.
"""
_CLASSIFIER = f"""
    It is a `BaggingClassifier`, and has its methods and attributes too.

    Parameters
    ----------
    criterion : "gini", "entropy" or "log_loss"
        The impurity that splits lower.
    class_weight : dict, list of dicts, "balanced" or "balanced_subsample", optional
        Multiplies `sample_weight`, so a class of great weight is never out-of-bag. "balanced_subsample"
        leaves the draws alone, and gives all classes the same weight within each tree.
{_SHARED}"""
_REGRESSOR = f"""
    It is a `BaggingRegressor`, and has its methods and attributes too.

    Parameters
    ----------
    criterion : "squared_error", "friedman_mse", "poisson" or "absolute_error"
        The impurity that splits lower. The last is grown by scikit-learn's tree, and is slow.
{_SHARED}"""


class RandomForestClassifier(ForestClassifier):
    __doc__ = f"""Bagged trees for classes, whose splits choose among a few random columns (Breiman 2001).
{_CLASSIFIER}
    Examples
    --------
    >>> from bagging import RandomForestClassifier
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> RandomForestClassifier(random_state=0).fit(X, y).predict([[0.5], [8.5]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self, n_estimators: int | str = 100, *, criterion: str = "gini",
        max_depth: int | None = None, min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None, min_impurity_decrease: float = 0.0, bootstrap: bool = True,
        oob_score: Any = "auto", n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
        warm_start: bool = False, class_weight: Any = None, ccp_alpha: float = 0.0,
        max_samples: float | None = None, monotonic_cst: Any = None, sampler: Sampler | None = None,
        categorical_features: Any = "from_dtype", min_category_size: int | str = "auto",
        max_categories: int | str | None = "auto",
    ) -> None:  # fmt: skip
        keep_arguments(**locals())


class RandomForestRegressor(ForestRegressor):
    __doc__ = f"""Bagged trees for numbers, whose splits may choose among random columns (Breiman 2001).
{_REGRESSOR}
    Examples
    --------
    >>> from bagging import RandomForestRegressor
    >>> X = [[k, 0] for k in range(50)]
    >>> RandomForestRegressor(random_state=0).fit(X, range(50)).feature_importances_.tolist()
    [1.0, 0.0]
    """

    def __init__(
        self, n_estimators: int | str = 100, *, criterion: str = "squared_error",
        max_depth: int | None = None, min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None, min_impurity_decrease: float = 0.0, bootstrap: bool = True,
        oob_score: Any = "auto", n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
        warm_start: bool = False, ccp_alpha: float = 0.0,
        max_samples: float | None = None, monotonic_cst: Any = None, sampler: Sampler | None = None,
        categorical_features: Any = "from_dtype", min_category_size: int | str = "auto",
        max_categories: int | str | None = "auto",
    ) -> None:  # fmt: skip
        keep_arguments(**locals())


class ExtraTreesClassifier(ForestClassifier):
    __doc__ = f"""Trees for classes, which split at the best of a few random cuts (Geurts and others 2006).
{_CLASSIFIER}
    Examples
    --------
    >>> from bagging import ExtraTreesClassifier
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> ExtraTreesClassifier(random_state=0).fit(X, y).predict([[0.5], [8.5]]).tolist()
    ['low', 'high']
    """

    _tree_options: ClassVar = {"splitter": "random"}

    def __init__(
        self, n_estimators: int | str = 100, *, criterion: str = "gini",
        max_depth: int | None = None, min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None, min_impurity_decrease: float = 0.0, bootstrap: bool = False,
        oob_score: Any = "auto", n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
        warm_start: bool = False, class_weight: Any = None, ccp_alpha: float = 0.0,
        max_samples: float | None = None, monotonic_cst: Any = None, sampler: Sampler | None = None,
        categorical_features: Any = "from_dtype", min_category_size: int | str = "auto",
        max_categories: int | str | None = "auto",
    ) -> None:  # fmt: skip
        keep_arguments(**locals())


class ExtraTreesRegressor(ForestRegressor):
    __doc__ = f"""Trees for numbers, which split at the best of a few random cuts (Geurts and others 2006).
{_REGRESSOR}
    Examples
    --------
    >>> from bagging import ExtraTreesRegressor
    >>> X = [[k, 0] for k in range(50)]
    >>> ExtraTreesRegressor(random_state=0).fit(X, range(50)).feature_importances_.tolist()
    [1.0, 0.0]
    """

    _tree_options: ClassVar = {"splitter": "random"}

    def __init__(
        self, n_estimators: int | str = 100, *, criterion: str = "squared_error",
        max_depth: int | None = None, min_samples_split: float = 2, min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0, max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None, min_impurity_decrease: float = 0.0, bootstrap: bool = False,
        oob_score: Any = "auto", n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
        warm_start: bool = False, ccp_alpha: float = 0.0,
        max_samples: float | None = None, monotonic_cst: Any = None, sampler: Sampler | None = None,
        categorical_features: Any = "from_dtype", min_category_size: int | str = "auto",
        max_categories: int | str | None = "auto",
    ) -> None:  # fmt: skip
        keep_arguments(**locals())
