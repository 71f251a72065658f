"""A random forest for the time until an event."""

from functools import partial
from typing import Any

from bagging._estimators.forest_base import BaseForest
from bagging._learners.survival import SurvivalMixin, SurvivalTree
from bagging._util.arguments import keep_arguments
from bagging._util.threads import thread_count
from bagging._util.types import Floats, Table
from bagging.sampling import Sampler


class SurvivalForest(SurvivalMixin, BaseForest):
    """A random forest for the time until an event, such as churn or failure, that some rows have yet to have.

    The y of `fit` has two columns, in a frame or a structured array: whether the event happened, and the time
    until it did or until the row was last seen.

    Parameters
    ----------
    n_estimators : int, default=100
        The number of trees.
    min_samples_leaf : int or float, default=15
        The fewest distinct rows in a leaf. A float is a share of all rows. Larger leaves smooth the curves.
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
        The columns that are drawn for each split.
    max_depth, max_leaf_nodes, bootstrap, max_samples, sampler, warm_start, n_jobs, random_state, verbose
        As for `bagging.RandomForestRegressor`.
    categorical_features, min_category_size, max_categories
        How text and other categories are read; see there too.
    oob_score : "auto", bool or function, default="auto"
        Whether to judge each row by the trees that did not see it. A function of y and the risks replaces
        concordance in `oob_score_`.

    Attributes
    ----------
    oob_score_ : float
        Harrell's concordance of the out-of-bag risks.
    oob_prediction_ : ndarray of shape (rows,)
        Those risks; NaN for a row that was never left out.
    estimators_ : list of SurvivalTree
        The fitted trees.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import SurvivalForest
    >>> X = np.repeat([[0], [1]], 500, axis=0)
    >>> months = np.random.default_rng(0).exponential(np.where(X[:, 0], 10, 40))
    >>> y = np.rec.fromarrays([months < 24, months.clip(max=24)])
    >>> SurvivalForest(random_state=0).fit(X, y).predict_survival([[0], [1]], [12]).round(1).tolist()
    [[0.8], [0.3]]
    """

    _tree = SurvivalTree

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_leaf: float = 15,
        max_features: float | str | None = "sqrt",
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        sampler: Sampler | None = None,
        oob_score: Any = "auto",
        categorical_features: Any = "from_dtype",
        min_category_size: int | str = "auto",
        max_categories: int | str | None = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        keep_arguments(**locals())

    def predict(self, X: Table) -> Floats:
        """Each row's risk. A higher one means a sooner event.

        Parameters
        ----------
        X : table
            With the columns of the fit.

        Returns
        -------
        ndarray of shape (rows,)
            The logarithm of the row's hazard over that of all learning rows, so 0.7 is about twice that.
        """
        return self._outputs(X, {})[:, 0]

    @property
    def oob_prediction_(self) -> Floats:
        """Out-of-bag risks; NaN for a row that was never left out."""
        return self._fitted().oob_outputs[:, 0]

    def _curves(self, X: Table, times: Floats) -> Floats:
        bag = self._fitted()
        return bag.in_chunks(partial(bag.members.curves, times=times, threads=thread_count(self.n_jobs)), X)
