"""Which learner stands behind which estimator.

The imports wait until they are needed, so that a worker process for another learner starts without Numba.
"""

from collections.abc import Callable
from typing import Any

from bagging._core import Learner


def default_estimator(*, classify: bool) -> Any:
    from bagging._learners.tree import TreeClassifier, TreeRegressor

    return TreeClassifier() if classify else TreeRegressor()


def own_learner(estimator: Any) -> Callable[..., Learner] | None:
    """The package's learner for exactly this type. A subclass may fit otherwise, so it has none."""
    if not type(estimator).__module__.startswith("bagging."):
        return None
    from bagging._learners.selection import ForwardSelection, LinearLearner
    from bagging._learners.tree import TreeClassifier, TreeLearner, TreeRegressor

    learners: dict[type, Callable[..., Learner]] = {
        TreeClassifier: TreeLearner,
        TreeRegressor: TreeLearner,
        ForwardSelection: LinearLearner,
    }
    return learners.get(type(estimator))
