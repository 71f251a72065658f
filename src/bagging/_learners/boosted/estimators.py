"""The public estimators."""

from typing import Any

from bagging._learners.numeric import NumericEstimator
from bagging._learners.standalone import StandaloneClassifier, StandaloneRegressor
from bagging._util.arguments import keep_arguments

_PARAMETERS = """learning_rate : float, default=0.1
        The share of its Newton step that each tree takes.
    max_iter : int, default=1000
        The most rounds. A round grows one tree, or one for each target or each of more than two classes.
    max_leaf_nodes : int or None, default=16
        A tree grows best first, up to so many leaves. None allows 4,096.
    max_depth : int, optional
        The most splits from the root to a leaf.
    min_samples_leaf : int, default=5
        The fewest rows in a leaf. They are reckoned from the leaf's share of its parent's hessians, so
        heavy and uncertain rows count for more.
    l2_regularization : float, default=1.0
        It is added to each leaf's hessians, with the rows' weights scaled to a mean of 1.
    max_features : float, default=0.5
        The share of the columns that a split tries. Each tree first draws the square root of that share.
    max_bins : int or "auto", default="auto"
        The most bins of a column of numbers. "auto" rises with the rows, from 63 to 255.
    categorical_features : "from_dtype", None, or a list of indices, names or booleans
        Columns that split on subsets of their levels. The default is text, category and boolean columns.
    min_category_size : int or "auto", default="auto"
        A level with fewer rows counts as missing; see `bagging.TreeClassifier`.
    max_categories : int or "auto", default="auto"
        A category with more levels, at most 255, is read as its levels' mean targets. "auto" derives means
        and slopes as a tree does, and splits on subsets of the commonest levels.
    early_stopping : bool, default=True
        Whether a quick trial, which is judged on rows that it sets aside, chooses the number of rounds. The
        model then learns from all rows.
    validation_fraction : float, default=0.2
        The share that the trial sets aside, up to 10,000 rows.
    n_iter_no_change : int, default=30
        The trial ends when its loss has not fallen for so many rounds, nor for half as many as went before.
    random_state : int or RandomState, optional
        Draws the columns and the rows. In a bag, each member has its own.

    Attributes
    ----------
    n_iter_ : int
        The rounds that were taken."""


class BaseBoostedTrees(NumericEstimator):
    @property
    def n_iter_(self) -> int:
        """The rounds that were taken."""
        return len(self._fitted().sums[0][0]) - 1


class BoostedTreesClassifier(StandaloneClassifier, BaseBoostedTrees):
    __doc__ = f"""Gradient-boosted trees for classes, on a table as it is.

    Parameters
    ----------
    loss : "log_loss"
        What is minimised.
    {_PARAMETERS}

    Examples
    --------
    >>> X = [[age] for age in range(60)]
    >>> y = ["child" if age < 18 else "adult" for age in range(60)]
    >>> BoostedTreesClassifier(random_state=0).fit(X, y).predict([[9], [40]]).tolist()
    ['child', 'adult']
    """

    def __init__(
        self,
        *,
        loss: str = "log_loss",
        learning_rate: float = 0.1,
        max_iter: int = 1000,
        max_leaf_nodes: int | None = 16,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        l2_regularization: float = 1.0,
        max_features: float = 0.5,
        max_bins: int | str = "auto",
        categorical_features: Any = "from_dtype",
        min_category_size: int | str = "auto",
        max_categories: int | str = "auto",
        early_stopping: bool = True,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 30,
        random_state: Any = None,
    ) -> None:
        keep_arguments(**locals())


class BoostedTreesRegressor(StandaloneRegressor, BaseBoostedTrees):
    __doc__ = f"""Gradient-boosted trees for one target or several, on a table as it is.

    Parameters
    ----------
    loss : "squared_error", "absolute_error", "squared_log_error" or "poisson"
        What is minimised. The prediction is the mean, the median, expm1 of the mean of log1p, or a mean that
        is always positive. The last two take no negative target.
    {_PARAMETERS}

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    >>> BoostedTreesRegressor(random_state=0).fit(X, X[:, 0] * X[:, 1]).score(X, X[:, 0] * X[:, 1]) > 0.98
    True
    """

    def __init__(
        self,
        *,
        loss: str = "squared_error",
        learning_rate: float = 0.1,
        max_iter: int = 1000,
        max_leaf_nodes: int | None = 16,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        l2_regularization: float = 1.0,
        max_features: float = 0.5,
        max_bins: int | str = "auto",
        categorical_features: Any = "from_dtype",
        min_category_size: int | str = "auto",
        max_categories: int | str = "auto",
        early_stopping: bool = True,
        validation_fraction: float = 0.2,
        n_iter_no_change: int = 30,
        random_state: Any = None,
    ) -> None:
        keep_arguments(**locals())
