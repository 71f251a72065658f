"""The public estimators."""

from bagging._learners.numeric import NumericEstimator
from bagging._learners.standalone import StandaloneClassifier, StandaloneRegressor
from bagging._util.arguments import keep_arguments

_PARAMETERS = """The distance is Euclidean, and the table may hold categories, dates and gaps. In a bag, a row
    drawn twice counts twice, and one search serves all members. A saved model holds the learning rows.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many of the nearest rows decide. If there are fewer, all do. Equally near rows are taken in a
        fixed shuffled order. Outside a bag, `sample_weight` says how many rows each stands for. It is first
        scaled to a mean of 1, unless it is whole numbers whose least, apart from 0, is 1.
    weights : {"uniform", "distance"}, default="uniform"
        "distance" weights a neighbour by the inverse of its distance. Rows at distance 0 then decide alone.
    scale : bool, default=True
        Standardises the numeric columns and pulls their outliers in. False takes them as they are.
    min_category_size : int or "auto", default="auto"
        A level with fewer rows counts as missing; see `bagging.TreeClassifier`."""


class BaseNeighbors(NumericEstimator):
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        scale: bool = True,
        min_category_size: int | str = "auto",
    ) -> None:
        keep_arguments(**locals())


class NeighborsClassifier(StandaloneClassifier, BaseNeighbors):
    __doc__ = f"""The classes' shares among the nearest learning rows.

    {_PARAMETERS}

    Examples
    --------
    >>> NeighborsClassifier(3).fit([[1], [2], [8], [9]], ["low", "low", "high", "high"]).predict([[7]])
    array(['high'], dtype='<U4')
    """


class NeighborsRegressor(StandaloneRegressor, BaseNeighbors):
    __doc__ = f"""The mean target of the nearest learning rows, for one target or several.

    {_PARAMETERS}

    Examples
    --------
    >>> NeighborsRegressor(2).fit([[1], [2], [8], [9]], [10, 20, 80, 90]).predict([[7]])
    array([85.])
    """
