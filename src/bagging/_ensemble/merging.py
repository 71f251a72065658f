"""One bag from several that were fitted apart."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from bagging._ensemble.bag import Bag
from bagging._ensemble.draws import NoRowsError
from bagging._ensemble.fit import differences
from bagging._learners.base import join_members


def merge_bags(bags: list[Bag]) -> Bag:
    seeds: list[int] = []
    starts: list[int] = []
    n_members = 0
    for k, bag in enumerate(bags):
        if bag.digest:
            raise NoRowsError.of(f"To be merged, bag {k} needs")
        if names := differences(bags[0], bag):
            raise ValueError(f"Bags 0 and {k} do not belong together: they differ in {' and '.join(names)}.")
        if bag.threshold != bags[0].threshold:
            raise ValueError(f"Bags 0 and {k} differ in their threshold. Give all one with set_threshold.")
        if shared := set(seeds) & set(bag.plan.seeds):
            raise ValueError(
                f"Two bags have the same seed ({min(shared)}), so their members are copies of each other. "
                "Give each its own random_state."
            )
        seeds += bag.plan.seeds
        starts += [n_members + start for start in bag.plan.starts]
        n_members += len(bag.members)
    sums = [bag.accumulator for bag in bags if bag.accumulator is not None]
    samples = [bag.sample for bag in bags if bag.sample is not None]
    is_scored = len(bags) in (len(sums), len(samples))
    # One bag's residual scale serves all: the quantile that multiplies it is taken from the pooled residuals.
    scales = [bag.residual_scale for bag in bags if bag.residual_scale is not None and is_scored]
    return replace(
        bags[0],
        summary=next((bag.summary for bag in bags if bag.summary), None),
        residual_scale=scales[0] if scales else None,
        members=join_members([bag.members for bag in bags]),
        plan=replace(bags[0].plan, seeds=tuple(seeds), starts=tuple(starts)),
        member_weights=np.concatenate([bag.member_weights for bag in bags]),
        accumulator=reduce(add, sums) if is_scored and sums else None,
        partitioned=any(bag.partitioned for bag in bags),
        sample=reduce(add, samples) if is_scored and samples else None,
    )
