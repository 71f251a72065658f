"""What a fit takes from the model's arguments, wherever the data is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn import clone
from sklearn.base import is_classifier

from bagging._core import Learner, Target
from bagging._ensemble.arguments import check_arguments
from bagging._ensemble.draws import DrawPlan
from bagging._learners.adapter import Adapter, is_pairwise
from bagging._learners.registry import default_estimator, own_learner
from bagging._util.types import Floats, Ints, Table


class LearningSet(NamedTuple):
    """All that a learner is prepared from, in any process."""

    estimator: Any
    X: Table
    target: Target
    weights: Floats | None
    groups: Ints | None
    fit_params: Mapping[str, Any]

    def prepare(self, threads: int) -> Learner:
        if build := own_learner(self.estimator):
            return build(self.estimator, self.X, self.target, self.weights, threads)
        return Adapter(self.estimator, self.X, self.target, self.groups, self.fit_params)


class Setup:
    """A model's checked arguments."""

    def __init__(self, model: Any) -> None:
        check_arguments(model)
        self.model = model
        self.classify = not model._is_regressor
        self.voting: str = model.voting if self.classify else "soft"
        self.estimator = (
            default_estimator(classify=self.classify)
            if model.estimator is None
            else clone(model.estimator, safe=False)
        )
        self.adapted = own_learner(self.estimator) is None

    def wants_out_of_bag(self, plan: DrawPlan, *, sees_all_rows: bool = False) -> bool:
        if self.model.oob_score != "auto":
            return bool(self.model.oob_score)
        return not self.adapted and not sees_all_rows and plan.leaves_rows_out

    def check_conflicts(self, plan: DrawPlan, fit_params: Mapping[str, Any]) -> None:
        name = type(self.estimator).__name__
        if self.adapted and plan.n_features is not None and is_pairwise(self.estimator):
            raise ValueError("max_features and bootstrap_features do not combine with a precomputed kernel.")
        if not self.adapted and fit_params:
            raise TypeError(f"fit got arguments that {name} does not take: {sorted(fit_params)}.")
        is_chosen_own = self.model.estimator is not None and not self.adapted
        if is_chosen_own and is_classifier(self.estimator) == self.model._is_regressor:
            raise ValueError(f"{name} cannot be the estimator of a {type(self.model).__name__}.")
        needs = {
            "oob_score=True": self.model.oob_score != "auto" and self.model.oob_score,
            "voting='oob_accuracy'": self.voting == "oob_accuracy",
            "n_estimators='auto'": self.model.n_estimators == "auto",
        }
        if (argument := next(filter(needs.get, needs), None)) and not plan.leaves_rows_out:
            raise ValueError(
                f"{argument} needs out-of-bag rows, but every draw holds all rows. "
                "Set bootstrap=True, or lower max_samples."
            )
