"""The public estimator."""

from typing import Any

from bagging._learners.standalone import StandaloneRegressor
from bagging._util.types import Floats, Table


class ForwardSelection(StandaloneRegressor):
    """Least squares on a subset, built by entering the input that lowers the residual sum of squares most.

    An input that is constant, or spanned by those that have entered, never enters. Several targets share
    one subset, chosen by their summed squares.

    Parameters
    ----------
    n_features : int, default=None
        How many inputs enter; fewer do if no other can lower the residuals. None picks the size with the
        least error in 10-fold cross-validation, whose folds keep equal rows together.
    fit_intercept : bool, default=True
        Whether the model has an intercept. It does not count towards the size.

    Attributes
    ----------
    coef_ : ndarray of shape (columns,) or (targets, columns)
        Zero for an input that did not enter.
    intercept_ : float or ndarray of shape (targets,)
        Zero without `fit_intercept`.

    Examples
    --------
    >>> X = [[0, 1, 5], [1, 0, 3], [2, 1, 4], [3, 0, 8]]
    >>> ForwardSelection(1).fit(X, [10, 6, 8, 16]).coef_.round(6)
    array([0., 0., 2.])
    """

    def __init__(self, n_features: int | None = None, *, fit_intercept: bool = True) -> None:
        self.n_features = n_features
        self.fit_intercept = fit_intercept

    def path(self, X: Table, y: Any, sample_weight: Any = None) -> tuple[Floats, Floats]:
        """The models of every size, from one pass. The estimator itself is not fitted.

        Returns coefficients and intercepts. Entry m of each is the `coef_` or `intercept_` of size m, from 0
        to `n_features`, or to all columns if that is None.
        """
        learner, draw = self._prepare(X, y, sample_weight)
        coefs, intercepts = learner.path(draw)
        return (coefs[:, 0], intercepts[:, 0]) if learner.n_targets == 1 else (coefs, intercepts)

    @property
    def coef_(self) -> Floats:
        """(columns,), or (targets, columns) for several."""
        coefs = self._fitted().coefs[0]
        return coefs[0] if len(coefs) == 1 else coefs

    @property
    def intercept_(self) -> Any:
        """A number, or one for each target."""
        intercepts = self._fitted().intercepts[0]
        return intercepts[0] if len(intercepts) == 1 else intercepts
