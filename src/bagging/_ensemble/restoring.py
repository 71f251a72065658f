"""The draws of an ensemble that was saved without its rows, made again from the learning set."""

from dataclasses import replace
from typing import Any

from bagging._data import PreparedData
from bagging._ensemble.bag import Bag
from bagging._ensemble.ensemble import Ensemble
from bagging._ensemble.fit import class_chances, record_of_rows
from bagging._util.types import Table


def with_draws(ensemble: Ensemble, X: Table, y: Any, sample_weight: Any, groups: Any) -> Ensemble:
    """Complete its plans. `learning_set` then checks the data against the fingerprint."""
    plan = ensemble.plan
    if not plan.withheld:
        return ensemble
    given = {"sample_weight": sample_weight, "groups": groups}
    used = [name for name in given if getattr(ensemble.fingerprint, name) is not None]
    if lacking := [name for name in used if given[name] is None]:
        raise ValueError(
            f"This model was fitted with {' and '.join(lacking)}, which its file does not keep. Pass the "
            "same again, or save the model with `with_rows=True`."
        )
    data = PreparedData(X, *ensemble.checked_rows(X, y, sample_weight, groups))
    if plan.n_copies:
        data = data.with_copies()
    record = record_of_rows(plan.sampler, data)
    n_units = plan.n_rows if record["groups"] is None else record["groups"].max() + 1
    if n_units != plan.n_units or (plan.n_copies and data.copies is None):
        raise ValueError(
            "This is not the data that the bag was fitted on: there is a change in its groups or its copies "
            "of rows. Pass the same rows in the same order."
        )

    def completed(bag: Bag) -> Bag:
        own = replace(bag.plan, withheld=(), **record)
        if "class_chances" in bag.plan.withheld:
            own = replace(own, class_chances=class_chances(bag.estimator.class_weight, data.target, own))
        return replace(bag, plan=own)

    return ensemble.with_bags(completed)
