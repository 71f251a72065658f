"""What the package's own learners share when they are used outside a bag."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted

from bagging._core import Target
from bagging._data import open_source, read_target, read_weights
from bagging._pickling import VersionedPickle
from bagging._util.types import Array, Table


class Standalone(VersionedPickle, BaseEstimator):
    """The fitted state is one attribute, named by `_state`, which holds `Members` of length one."""

    _state: ClassVar[str]

    @property
    def n_features_in_(self) -> int:
        """The number of columns at fit."""
        return len(self._fitted().columns.kinds)

    @property
    def feature_names_in_(self) -> Array:
        """The column names at fit, if all were text."""
        if (names := self._fitted().columns.names) is None:
            raise AttributeError("There is no feature_names_in_, because X had no column names.")
        return np.array(names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, self._state)

    def _fitted(self) -> Any:
        if not hasattr(self, self._state):
            check_is_fitted(self)
        return getattr(self, self._state)

    def _read(self, X: Table, y: Any, sample_weight: Any) -> tuple[Target, Array]:
        """The checked target, and the weights as the counts of a draw."""
        n_rows = open_source(X).n_rows
        target = read_target(y, n_rows, classify=is_classifier(self))
        weights = read_weights(sample_weight, n_rows)
        return target, np.ones(n_rows, np.intp) if weights is None else weights
