"""Where a forest's weights go: into the draws or into the trees, as in scikit-learn 1.9."""

from dataclasses import replace

from sklearn import clone

from bagging._data import PreparedData
from bagging._ensemble.fit.local import Fit
from bagging._ensemble.fit.record import class_chances
from bagging._learners.base import Learner


class ForestFit(Fit):
    """A fit whose data has the user's weights as `count_multipliers`, and whose tree may weight the classes.

    If every tree gets all rows, it weights them itself. Otherwise weights are chances, and in a plain
    bootstrap so are those of the classes. A sampler or groups would undo these, so there they stay with the
    tree.
    """

    def _start_learner(self, data: PreparedData) -> Learner:
        plan = self.plan
        if not plan.leaves_rows_out:
            return super()._start_learner(data)
        data = replace(data, count_multipliers=None)
        class_weight = getattr(self.estimator, "class_weight", None)
        is_plain = plan.replace and plan.sampler is None and plan.given_groups is None
        is_for_each_draw = isinstance(class_weight, str) and class_weight == "balanced_subsample"
        if class_weight is None or is_for_each_draw or not is_plain:
            return super()._start_learner(data)
        self.plan = replace(plan, class_chances=class_chances(class_weight, data.target, plan))
        return self.settings.learner(clone(self.estimator).set_params(class_weight=None), data, self.threads)
