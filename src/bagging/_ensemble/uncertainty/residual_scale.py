"""How large the bag's errors are near a row: a small second bag, fitted to its out-of-bag residuals."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from bagging._core import Learner, Target, is_pairwise, join_members
from bagging._data import Encoded, Header, PreparedData
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.out_of_bag import Accumulator
from bagging._learners.tree import Forest, TreeLearner, TreeRegressor
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Floats

Reads = Literal["encoded", "table", "prediction"]

_TREES = 20
_SHARE_DRAWN = 0.7  # which leaves half of the rows out
_MAX_DRAWN = 2**14  # rows
_LEAF_ROWS = (5, 25)  # least and most
_FLOOR = 0.05  # of the mean scale, so that no interval shrinks to a point by chance
_MIN_ROWS = 2


@dataclass(frozen=True, eq=False)
class ResidualScale:
    """Only the ratios of the scales matter, since the conformal quantile multiplies them.

    The trees read the members' encoded data, or else the table that the members get. If that is nothing a
    tree can split, such as texts or a kernel, they read the bag's prediction.
    """

    forest: Forest
    reads: Reads
    out_of_bag: Array  # (rows, targets) float32, from the trees that left the row out; NaN if none did

    def at(self, data: Any, predictions: Floats, threads: int) -> Floats:
        """(rows, targets) for the members' encoded data, where the bag has these predictions."""
        if self.reads != "encoded":
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of unseen levels
                data = self.forest.encode(predictions if self.reads == "prediction" else data)
        total = np.zeros_like(predictions)
        self.forest.add_up(data, total, np.ones(len(self.forest)), threads=threads)
        return _from_roots(total / len(self.forest))


def fit_residual_scale(
    learner: Learner, plan: DrawPlan, sums: Accumulator, threads: int
) -> ResidualScale | None:
    """None if too few rows have residuals."""
    predictions = sums.mean()
    is_scored = np.isfinite(predictions).all(axis=1) & (plan.weights is None or plan.weights > 0)
    if (n_scored := np.count_nonzero(is_scored)) < _MIN_ROWS:
        return None
    predictions[~is_scored] = sums.target.values[~is_scored]
    # Square roots are nearly normal, so one wild residual does not inflate its whole leaf.
    roots = np.sqrt(np.abs(sums.target.values - predictions))
    means = roots.sum(axis=0) / n_scored
    roots /= np.where(means > 0, means, 1)

    tree = TreeRegressor(min_samples_leaf=int(np.clip(n_scored // 100, *_LEAF_ROWS)))
    grower, reads = _prepare(tree, learner, Target.of_numbers(roots), predictions, threads)
    own_plan = _small_draws(plan)
    draws, masks = [], []
    for draw in own_plan.draws(range(_TREES)):
        if (counts := draw.counts * is_scored).any():
            draws.append(draw._replace(counts=counts.astype(np.int32)))
            masks.append(own_plan.out_of_bag(draw.counts))
    if not draws:
        return None
    step = min(grower.batch_size, -(-len(draws) // threads))
    batches = [draws[start : start + step] for start in range(0, len(draws), step)]
    forest = join_members(map_in_threads(grower.fit, batches, threads))
    assert isinstance(forest, Forest)

    total, mask = np.zeros_like(roots), np.array(masks)
    forest.add_up(grower.data, total, np.ones(len(forest)), mask=mask, threads=threads)
    count = mask.view(np.uint8).sum(axis=0, dtype=np.uint8)
    total /= np.where(count > 0, count, np.nan)[:, None]
    forest = replace(forest, columns=replace(forest.columns, rare=()))
    return ResidualScale(forest, reads, _from_roots(total).astype(np.float32))


def _from_roots(roots: Floats) -> Floats:
    return roots**2 + _FLOOR


def _prepare(
    tree: Any, learner: Learner, target: Target, predictions: Floats, threads: int
) -> tuple[Learner, Reads]:
    data = replace(learner.prepared, target=target, weights=None)
    if learner.columns is not None:
        return TreeLearner(tree, replace(data, X=Encoded(learner.columns, learner.data)), threads), "encoded"
    if Header.of(data.X).n_columns is not None and not is_pairwise(learner.template):
        # Another learner may take cells that a tree refuses, such as lists, or text in an array.
        with suppress(ValueError, TypeError), warnings.catch_warnings(action="ignore", category=UserWarning):
            return TreeLearner(tree, data, threads), "table"
    return TreeLearner(tree, PreparedData(predictions, target), threads), "prediction"


def _small_draws(plan: DrawPlan) -> DrawPlan:
    """Draws of the same units as the bag's, from a seed that no bag has."""
    share = min(_SHARE_DRAWN, _MAX_DRAWN / plan.n_rows)
    return replace(
        plan,
        seeds=(-1 - plan.seeds[0],),
        starts=(0,),
        n_draws=max(int(share * plan.n_units), 1),
        replace=True,
        sampler=plan.sampler if hasattr(plan.sampler, "out_of_bag") else None,
        n_features=None,
    )
