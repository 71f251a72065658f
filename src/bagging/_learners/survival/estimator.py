"""One survival tree, and what it shares with a forest of them."""

import warnings
from typing import Any, ClassVar, NoReturn

import numpy as np
from sklearn.utils import Tags

from bagging._core import Survival, Task
from bagging._data import read_target, read_weights
from bagging._learners.tree import BaseTree
from bagging._util.arguments import keep_arguments, refusal
from bagging._util.types import Floats, Table


class SurvivalMixin:
    """A class that inherits this has `predict`, `_fitted` and `_curves`."""

    _task_type: ClassVar[type[Task]] = Survival
    predict: Any
    _fitted: Any
    _curves: Any

    def predict_survival(self, X: Table, times: Any) -> Floats:
        """The chance that a row has had no event by each of the times.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        times : sequence of float, or float
            In the unit of y, and in any order. For a single number, the result lacks its last axis.

        Returns
        -------
        ndarray of shape (rows, times)
            Past the last time that the fit observed it is NaN, with a warning.
        """
        end = self._fitted().task.timeline.end
        wanted = np.asarray(times)
        if wanted.dtype.kind not in "iuf" or wanted.ndim > 1 or not (wanted >= 0).all():
            raise refusal("times", times, "a list of numbers in the unit of y, none missing or negative")
        if (wanted > end).any():
            message = f"No row was observed for longer than {end:.6g}, so the curves end there."
            warnings.warn(message, stacklevel=2)
        curves = self._curves(X, wanted.astype(np.float64).reshape(-1))
        return curves if wanted.ndim else curves[:, 0]

    def score(self, X: Table, y: Any, sample_weight: Any = None) -> float:
        """Harrell's concordance: how often, of two rows, the one with the earlier event has the higher risk.

        Parameters
        ----------
        X, y : table, and events with their times
            As for `fit`.
        sample_weight : array-like of shape (rows,), optional
            A pair weighs the product of its rows' weights.

        Returns
        -------
        float
            0.5 is chance, and 1 is a perfect order. It is NaN if no pair can be compared.
        """
        risk = self.predict(X)
        target = read_target(y, len(risk), Survival)
        return target.summary(risk[:, None], read_weights(sample_weight, len(risk))).score()

    @property
    def predict_proba(self) -> NoReturn:
        """Not offered: see `predict_survival`."""
        raise AttributeError(
            "A survival model has no classes, sets, intervals or quantiles, since a censored time is no "
            "known target. predict_survival(X, times) gives the chance of no event by each time."
        )

    predict_set = predict_interval = predict_quantiles = predict_proba

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.required = True
        tags.target_tags.multi_output = False
        return tags


class SurvivalTree(SurvivalMixin, BaseTree):
    """One tree for the time until an event: a member of a `SurvivalForest`.

    `fit` takes y as the forest does. `predict` gives the risk of a row's leaf, and `predict_survival` the
    Kaplan-Meier curve of that leaf.

    Parameters
    ----------
    max_depth, min_samples_leaf, max_features, max_leaf_nodes, random_state
        How the tree grows; see `bagging.TreeRegressor`.
    categorical_features, min_category_size, max_categories
        How text and other categories are read; see there too.

    Examples
    --------
    >>> from bagging import SurvivalTree
    >>> y = [(True, 1), (False, 2), (True, 3), (False, 4)]
    >>> SurvivalTree().fit([[0]] * 4, y).predict_survival([[0]], [1, 3]).tolist()
    [[0.75, 0.375]]
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float = 15,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        categorical_features: Any = "from_dtype",
        min_category_size: int | str = "auto",
        max_categories: int | str | None = "auto",
        random_state: Any = None,
    ) -> None:
        keep_arguments(**locals())

    def _prepare(self, X: Table, y: Any, sample_weight: Any) -> tuple[Any, Any]:
        learner, draw = super()._prepare(X, y, sample_weight)
        del learner.windows[1:]  # a tree that stands alone must see all events
        return learner, draw

    def _curves(self, X: Table, times: Floats) -> Floats:
        trees: Any = self._fitted()
        return trees.curves(trees.encode(X), times)
