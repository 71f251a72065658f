"""The public estimators."""

from collections.abc import Sequence
from typing import Any

from bagging._learners.numeric import NumericEstimator
from bagging._learners.standalone import StandaloneClassifier, StandaloneRegressor
from bagging._util.arguments import keep_arguments

_PARAMETERS = """The table may hold categories, dates and gaps, in any units. The network decides
    when to stop, on a part of the rows that it is given, and then learns from that part too.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(64, 64)
        The units in each hidden layer.
    knots : int or "auto", default="auto"
        Each numeric column also comes as ramps between this many quantiles, which lets the network bend
        sharply. "auto" is 7 for a narrow table, and falls to 0 beyond 32 numeric columns.
    learning_rate : float, default=0.012
        The size of the steps of AdamW.
    weight_decay : float, default=0.03
        Each step shrinks the weights by this share of the learning rate.
    max_epochs : int, default=None
        The most passes over the rows. None allows 20, or 2,000 steps if that is more.
    min_category_size : int or "auto", default="auto"
        A level with fewer rows counts as missing; see `bagging.TreeClassifier`.
    random_state : int or RandomState, default=None
        Seeds the first weights and the order of the rows. In a bag, each member has its own."""


class BaseNetwork(NumericEstimator):
    def __init__(
        self, hidden_layer_sizes: Sequence[int] = (64, 64), *, knots: int | str = "auto",
        learning_rate: float = 0.012, weight_decay: float = 0.03, max_epochs: int | None = None,
        min_category_size: int | str = "auto", random_state: Any = None,
    ) -> None:  # fmt: skip
        keep_arguments(**locals())


class NetworkClassifier(StandaloneClassifier, BaseNetwork):
    __doc__ = f"""A multilayer perceptron for classes, which needs no tuning.

    {_PARAMETERS}

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "other", "other", "same"]
    >>> NetworkClassifier(random_state=0).fit(X, y).predict(X).tolist()
    ['same', 'other', 'other', 'same']
    """


class NetworkRegressor(StandaloneRegressor, BaseNetwork):
    __doc__ = f"""A multilayer perceptron for one target or several, which needs no tuning.

    {_PARAMETERS}

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    >>> NetworkRegressor(random_state=0).fit(X, X[:, 0] * X[:, 1]).score(X, X[:, 0] * X[:, 1]) > 0.98
    True
    """
