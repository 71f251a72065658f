"""The part of a plan that has an item for each row. A fit makes it, and so does a model that lost it."""

from typing import Any

import numpy as np

from bagging._core import Target, traits_of
from bagging._data import PreparedData
from bagging._ensemble.draws import DrawPlan
from bagging._learners.base import Draw
from bagging._learners.tree import RowWeights
from bagging._util.types import Array, Floats, Ints


def record_of_rows(sampler: Any, data: PreparedData) -> dict[str, Any]:
    """Make the fields of a `DrawPlan` that come from the learning set."""
    groups = _drawn_groups(sampler, data)
    y = _sampler_target(sampler, data.target, groups)
    return {"y": y, "weights": data.weights, "groups": groups, "copies": data.copies}


def class_chances(class_weight: Any, target: Target, plan: DrawPlan) -> Floats:
    """Multiply the rows' weights by those of their classes. The largest is 1."""
    [weights], _ = RowWeights(class_weight, target).of([Draw(plan.row_weights(), None, 0)])
    return weights / weights.max()


def _drawn_groups(sampler: Any, data: PreparedData) -> Ints | None:
    """Copies are drawn as one, except by samplers to which a row's position may matter."""
    traits = traits_of(sampler)
    return data.given_groups if traits.block_length or not traits.is_built_in else data.groups


def _sampler_target(sampler: Any, target: Target, groups: Ints | None) -> Array | None:
    """The y that the sampler gets, by unit."""
    traits = traits_of(sampler)
    if traits.is_built_in and not traits.by_class:
        return None
    # Small integers sort in linear time.
    y = target.values.astype(np.min_scalar_type(target.n_outputs)) if traits.is_built_in else target.original
    if groups is None:
        return y.copy()
    by_group = y[np.unique(groups, return_index=True)[1]]
    if np.array_equal(by_group[groups], y):
        return by_group
    if traits.by_class:
        name = type(sampler).__name__
        raise ValueError(f"The sampler {name} combines with groups only if each group has one class.")
    return None
