"""Bagging for numbers."""

from typing import Any

import numpy as np

from bagging._estimators.base import DRAWING, FITTING, BaseBagging
from bagging._estimators.ensembles import EnsembleRegressor
from bagging._learners.tree import TreeRegressor
from bagging._util.types import Floats
from bagging.sampling import Sampler


class BaggingRegressor(EnsembleRegressor, BaseBagging):
    __doc__ = f"""Regressors fitted to bootstrap samples, whose predictions are averaged (Breiman 1996).

    Parameters
    ----------
    estimator : estimator, default=None
        What is bagged: anything with `fit` and `predict`. None is `bagging.TreeRegressor()`.
{DRAWING}
{FITTING}
    oob_score_ : float
        Out-of-bag R².
    oob_prediction_ : ndarray of shape (rows,) or (rows, targets)
        Out-of-bag predictions; NaN for a row that was never left out.
    coef_, intercept_, selection_frequency_ : ndarray
        For linear members: their mean coefficients and intercept, and the share that uses each column.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.arange(100.0)[:, None]
    >>> BaggingRegressor(random_state=0).fit(X, 2 * X[:, 0]).score(X, 2 * X[:, 0]) > 0.99
    True
    """

    _tree = TreeRegressor

    def __init__(
        self, estimator: Any = None, n_estimators: int | str = 100, *, sampler: Sampler | None = None,
        max_samples: float | None = None, max_features: float = 1.0,
        bootstrap: bool = True, bootstrap_features: bool = False, oob_score: bool | str = "auto",
        warm_start: bool = False, n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
    ) -> None:  # fmt: skip
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.sampler = sampler
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.oob_score = oob_score
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def coef_(self) -> Floats:
        """The mean coefficients of linear members: (columns,) or (targets, columns)."""
        return self._by_target(self._linear_terms()[0].mean(axis=0))

    @property
    def intercept_(self) -> Any:
        """The mean intercept of linear members: a number, or one for each target."""
        return self._by_target(self._linear_terms()[1].mean(axis=0))

    @property
    def selection_frequency_(self) -> Floats:
        """The share of linear members that use each column, in the shape of `coef_`."""
        return self._by_target(np.mean(self._linear_terms()[0] != 0, axis=0))

    def _linear_terms(self) -> tuple[Floats, Floats]:
        if (terms := self._fitted().members.linear_terms()) is None:
            raise AttributeError(
                "Only a bag of linear members has coef_, intercept_ and selection_frequency_, and these are "
                f"{type(self.estimator_).__name__}."
            )
        return terms

    def _by_target(self, values: Floats) -> Any:
        return values[0] if len(values) == 1 else values
