"""One bag from several."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np
from sklearn import clone

from bagging._core import join_members
from bagging._ensemble import Bag, differences
from bagging._estimators.base import BaseBagging

Model = TypeVar("Model", bound=BaseBagging)


def merge(models: Iterable[Model]) -> Model:
    """Join bags that were fitted apart, to the same data, with different seeds.

    Parameters
    ----------
    models : list of BaggingClassifier, or of BaggingRegressor
        Fitted bags. They may differ in `n_estimators`, `oob_score`, `warm_start`, `n_jobs` and `verbose`,
        and must differ in `random_state`. They are not changed.

    Returns
    -------
    BaggingClassifier or BaggingRegressor
        A bag of all their members, in order. If all have out-of-bag results, these are pooled.

    Raises
    ------
    ValueError
        If the bags do not belong together.
    """
    if isinstance(models, BaseBagging):
        raise TypeError("merge takes a list of bags, as in merge([a, b]).")
    models = list(models)
    if not models:
        raise ValueError("merge needs at least one bag.")
    for model in models:
        if not isinstance(model, BaseBagging):
            raise TypeError(f"merge takes this package's bags, not {type(model).__name__}.")
        if type(model) is not type(models[0]):
            raise ValueError(f"Cannot merge a {type(models[0]).__name__} with a {type(model).__name__}.")
    bag = _merge_bags([model._fitted() for model in models])
    merged = clone(models[0]).set_params(n_estimators=len(bag.members))
    merged._bag = bag
    if layout := getattr(models[0], "table_layout_", None):
        vars(merged)["table_layout_"] = layout
    return merged


def _merge_bags(bags: list[Bag]) -> Bag:
    seeds: list[int] = []
    starts: list[int] = []
    n_members = 0
    for k, bag in enumerate(bags):
        if names := differences(bags[0], bag):
            raise ValueError(f"Bags 0 and {k} do not belong together: they differ in {' and '.join(names)}.")
        if shared := set(seeds) & set(bag.plan.seeds):
            raise ValueError(
                f"Two bags have the same seed ({min(shared)}), so their members are copies of each other. "
                "Give each its own random_state."
            )
        seeds += bag.plan.seeds
        starts += [n_members + start for start in bag.plan.starts]
        n_members += len(bag.members)
    tallies = [bag.tally for bag in bags if bag.tally is not None]
    excerpts = [bag.excerpt for bag in bags if bag.excerpt is not None]
    is_scored = len(bags) in (len(tallies), len(excerpts))
    # One bag's spread serves all: the quantile that scales it is taken from the pooled residuals.
    spreads = [bag.spread for bag in bags if bag.spread is not None and is_scored]
    return replace(
        bags[0],
        spread=spreads[0] if spreads else None,
        members=join_members([bag.members for bag in bags]),
        plan=replace(bags[0].plan, seeds=tuple(seeds), starts=tuple(starts)),
        member_weights=np.concatenate([bag.member_weights for bag in bags]),
        tally=reduce(add, tallies) if is_scored and tallies else None,
        partitioned=any(bag.partitioned for bag in bags),
        excerpt=reduce(add, excerpts) if is_scored and excerpts else None,
    )
