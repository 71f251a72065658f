"""Which learner stands behind which estimator."""

from collections.abc import Callable
from typing import Any

from bagging._learner import Learner
from bagging._tree import TreeClassifier, TreeLearner, TreeRegressor

_LEARNERS: dict[type, Callable[..., Learner]] = {TreeClassifier: TreeLearner, TreeRegressor: TreeLearner}


def default_estimator(*, classify: bool) -> Any:
    return TreeClassifier() if classify else TreeRegressor()


def own_learner(estimator: Any) -> Callable[..., Learner] | None:
    """The package's learner for exactly this type. A subclass may fit otherwise, so it has none."""
    return _LEARNERS.get(type(estimator))
