"""Which learner stands behind which estimator."""

from collections.abc import Callable
from typing import Any

from bagging._learner import Learner


def default_estimator(*, classify: bool) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    return DecisionTreeClassifier() if classify else DecisionTreeRegressor()


def own_learner(estimator: Any) -> Callable[..., Learner] | None:
    """The package's learner for exactly this type. A subclass may fit otherwise, so it has none."""
    return None
