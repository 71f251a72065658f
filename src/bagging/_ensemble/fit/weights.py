"""Where a forest's weights go: into the draws or into the trees, as in scikit-learn 1.9."""

from dataclasses import replace
from typing import Any

from sklearn import clone

from bagging._data import PreparedData
from bagging._ensemble.draws import DrawPlan
from bagging._learners.base import Draw
from bagging._learners.tree import RowWeights


def forest_weights(tree: Any, data: PreparedData, plan: DrawPlan) -> tuple[Any, PreparedData, DrawPlan]:
    """The tree, the data and the draws that the members are fitted with.

    If every tree gets all rows, it weights them itself. Otherwise weights are chances, and in a plain
    bootstrap so are those of the classes. A sampler or groups would undo these, so there they stay with the
    tree.
    """
    if not plan.leaves_rows_out:
        return tree, data, plan
    data, class_weight = replace(data, fit_weights=None), getattr(tree, "class_weight", None)
    is_plain = plan.replace and plan.sampler is None and plan.groups is None
    is_for_all_draws = class_weight is not None and not (
        isinstance(class_weight, str) and class_weight == "balanced_subsample"
    )
    if not (is_plain and is_for_all_draws):
        return tree, data, plan
    [weights], _ = RowWeights(class_weight, data.target).of([Draw(plan.row_weights(), None, 0)])
    return clone(tree).set_params(class_weight=None), data, replace(plan, chances=weights / weights.max())
