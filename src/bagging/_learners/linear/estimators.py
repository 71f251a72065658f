"""The public estimators."""

from typing import Any

from sklearn.utils import Tags

from bagging._learners.numeric import NumericEstimator
from bagging._learners.standalone import StandaloneClassifier, StandaloneRegressor
from bagging._util.arguments import keep_arguments
from bagging._util.types import Floats

_PARAMETERS = """The table may hold categories, dates and gaps. Levels and gaps get indicators. A sparse
    matrix stays sparse, and `scale` then only brings the columns within 1.

    Parameters
    ----------
    alpha : float or "auto", default="auto"
        The penalty on the squared coefficients: {}.
        "auto" chooses it by cross-validation, once for all members of a bag.
    knots : int, default=0
        Gives each numeric column a piecewise-linear curve that bends at this many quantiles, which makes
        an additive model. With `scale`, a curve is flat beyond the range of the learning rows.
    scale : bool, default=True
        Standardises the numeric columns, so that their units do not matter. False takes them as they are.
    extrapolate : bool, default=True
        False reads a number beyond the range of the learning rows as the end of that range.
    min_category_size : int or "auto", default="auto"
        A level with fewer rows counts as missing; see `bagging.TreeClassifier`.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        In the columns' own units, and in the shapes that scikit-learn gives them. They exist if every column
        has one slope, so not with knots, categories, gaps or a calendar."""


class BaseLinear(NumericEstimator):
    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        knots: int = 0,
        scale: bool = True,
        extrapolate: bool = True,
        min_category_size: int | str = "auto",
    ) -> None:
        keep_arguments(**locals())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def coef_(self) -> Floats:
        """The slope of each column, in its own units."""
        return self._terms()[0]

    @property
    def intercept_(self) -> Any:
        """The score of a row of zeros."""
        return self._terms()[1]

    def _terms(self) -> tuple[Floats, Any]:
        members = self._fitted()
        [coefs], [intercepts] = members.slopes()
        if members.task.classify and len(coefs) == 2:
            return coefs[1:] - coefs[:1], intercepts[1:] - intercepts[:1]
        return (coefs, intercepts) if members.task.classify or len(coefs) > 1 else (coefs[0], intercepts[0])


class LinearClassifier(StandaloneClassifier, BaseLinear):
    __doc__ = f"""Logistic regression, which is multinomial for more than two classes.

    {_PARAMETERS.format("1 / `C` of scikit-learn's `LogisticRegression`")}

    Examples
    --------
    >>> LinearClassifier(0.1).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"]).predict([[7]])
    array(['high'], dtype='<U4')
    """


class LinearRegressor(StandaloneRegressor, BaseLinear):
    __doc__ = f"""Ridge regression, for one target or several.

    {_PARAMETERS.format("that of scikit-learn's `Ridge`")}

    Examples
    --------
    >>> LinearRegressor(0).fit([[1], [2], [4]], [12, 14, 18]).coef_.round(6)
    array([2.])
    """
