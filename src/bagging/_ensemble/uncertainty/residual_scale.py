"""How large the bag's errors are near a row: a small second bag, fitted to its out-of-bag residuals."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy.stats import rankdata

from bagging._core import Target, is_pairwise
from bagging._data import Encoded, Header, PreparedData
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.uncertainty.limits import natural_limits
from bagging._ensemble.uncertainty.spread import MemberQuantiles
from bagging._learners.base import Learner, join_members
from bagging._learners.tree import Forest, TreeLearner, TreeRegressor
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Floats

Reads = Literal["encoded", "table", "prediction"]

_TREES = 20
_SHARE_DRAWN = 0.7  # which leaves half of the rows out
_MAX_DRAWN = 2**14  # rows
_LEAF_ROWS = (5, 25)  # least and most
_FLOOR = 0.05  # of the trend, so that no interval shrinks to a point by chance
_MAX_ROOT = 4.0  # of a residual over its trend
_ARITHMETIC = 1e-13  # of a prediction: what a mean of equal numbers may be off by
_MIN_ROWS = 2
_UNITS_PER_BIN = 50
_MAX_BINS = 40
_EXACT = 1e-6  # the size in a bin without any residual, as a share of the smallest other


@dataclass(frozen=True, eq=False)
class Trend:
    """A line through the bins' typical predictions and residuals, for one target.

    A leaf of a few dozen rows can span orders of magnitude, or hold both exact and noisy rows. The bag's own
    prediction tells them apart more finely.
    """

    predictions: Floats  # rising
    sizes: Floats  # positive

    @classmethod
    def fit(cls, predictions: Floats, residuals: Floats, n_units: int) -> Self:
        """Bins have equal counts, but equal predictions share one. So a target's many zeros get their own."""
        n_bins = min(max(n_units // _UNITS_PER_BIN, 1), _MAX_BINS)
        places = ((rankdata(predictions) - 0.5) * n_bins / len(predictions)).astype(np.intp)
        bins = [places == place for place in np.unique(places)]
        centres = np.array([np.quantile(predictions[rows], 0.5, method="lower") for rows in bins])
        sizes = np.array([np.sqrt(residuals[rows]).mean() ** 2 for rows in bins])
        least = _EXACT * sizes[sizes > 0].min() if sizes.any() else 1.0
        return cls(centres, np.maximum(sizes, max(least, np.finfo(float).tiny)))

    def at(self, predictions: Floats) -> Floats:
        return np.interp(predictions, self.predictions, self.sizes)


@dataclass(frozen=True, eq=False)
class ResidualScale:
    """Only the ratios of the scales matter, since the conformal quantile multiplies them.

    A scale is the trend at the row's prediction, times the factor by which the trees correct it there. The
    trees read the members' encoded data, or else the table that the members get. If that is nothing a tree
    can split, such as texts or a kernel, they read the prediction.
    """

    forest: Forest
    reads: Reads
    out_of_bag: Array  # (rows, targets) float32 factors, by the trees that left the row out, or NaN
    trends: tuple[Trend, ...] | None  # by target; None in a model of format 1, which has no strata either
    spread: MemberQuantiles | None = None  # if the members' own quantiles tell of the target's
    limits: Floats | None = None  # (2, targets) at which intervals and quantiles stop; None before format 3

    def at(self, data: Any, predictions: Floats, threads: int) -> Floats:
        """(rows, targets) for new rows, in the form that the trees read, which have these predictions."""
        if self.reads != "encoded":
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of unseen levels
                data = self.forest.encode(predictions if self.reads == "prediction" else data)
        total = np.zeros_like(predictions)
        self.forest.add_up(data, total, np.ones(len(self.forest)), threads=threads)
        return _from_roots(total / len(self.forest)) * _along(self.trends, predictions)

    def without_rows(self) -> Self:
        """Keep what new rows need."""
        return replace(self, out_of_bag=self.out_of_bag[:0], spread=None)

    def of_learning_rows(self, predictions: Floats) -> Floats:
        """(rows, targets) for their out-of-bag predictions."""
        return self.out_of_bag * _along(self.trends, predictions)

    def slack(self, predictions: Floats) -> Floats | float:
        """What an interval needs on each side to hold a target that is met but for rounding."""
        return 0.0 if self.trends is None else _ARITHMETIC * np.abs(predictions)


def residuals_of(truth: Floats, predictions: Floats) -> Floats:
    """Zero where the target is met but for rounding."""
    residuals = truth - predictions
    return np.where(np.abs(residuals) <= _ARITHMETIC * np.abs(predictions), 0, residuals)


def readable_data(learner: Learner) -> PreparedData:
    """A learner's data, as `fit_residual_scale` takes it."""
    if learner.columns is not None:
        return replace(learner.prepared, X=Encoded(learner.columns, learner.data))
    return replace(learner.prepared, X=None) if is_pairwise(learner.template) else learner.prepared


def fit_residual_scale(
    data: PreparedData, plan: DrawPlan, predictions: Floats, threads: int
) -> ResidualScale | None:
    """From any model's out-of-bag predictions, NaN where there is none. None if too few rows have one.

    `data.X` is `Encoded`, a table, or None if the trees are to read the predictions.
    """
    truth = data.target.values
    is_scored = np.logical_and(np.isfinite(predictions).all(axis=1), plan.row_weights() > 0)
    if (n_scored := np.count_nonzero(is_scored)) < _MIN_ROWS:
        return None
    residuals = np.where(is_scored[:, None], np.abs(residuals_of(truth, predictions)), 0)
    predictions = np.where(residuals > 0, predictions, truth)
    n_units = np.count_nonzero(np.bincount(plan.independent_units()[is_scored]))
    by_target = zip(predictions[is_scored].T, residuals[is_scored].T, strict=True)
    trends = tuple(Trend.fit(*pair, int(n_units)) for pair in by_target)
    # Square roots are nearly normal, and they are capped, so one wild residual does not inflate its leaf.
    roots = np.minimum(np.sqrt(residuals) / np.sqrt(_along(trends, predictions)), _MAX_ROOT)

    tree = TreeRegressor(min_samples_leaf=int(np.clip(n_scored // 100, *_LEAF_ROWS)))
    grower, reads = _prepare(
        tree, replace(data, target=Target.of_numbers(roots), weights=None), predictions, threads
    )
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
    limits = natural_limits(truth[plan.row_weights() > 0])
    return ResidualScale(forest, reads, _from_roots(total).astype(np.float32), trends, limits=limits)


def _along(trends: tuple[Trend, ...] | None, predictions: Floats) -> Floats:
    if trends is None:
        return np.ones_like(predictions)
    return np.column_stack([trend.at(own) for trend, own in zip(trends, predictions.T, strict=True)])


def _from_roots(roots: Floats) -> Floats:
    return roots**2 + _FLOOR


def _prepare(tree: Any, data: PreparedData, predictions: Floats, threads: int) -> tuple[Learner, Reads]:
    if isinstance(data.X, Encoded):
        return TreeLearner(tree, data, threads), "encoded"
    if data.X is not None and Header.of(data.X).n_columns is not None:
        # Another learner may take cells that a tree refuses, such as lists, or text in an array.
        with suppress(ValueError, TypeError), warnings.catch_warnings(action="ignore", category=UserWarning):
            return TreeLearner(tree, data, threads), "table"
    return TreeLearner(tree, PreparedData(predictions, data.target), threads), "prediction"


def _small_draws(plan: DrawPlan) -> DrawPlan:
    """Draws of the same units as the bag's, from a seed that no bag has."""
    share = min(_SHARE_DRAWN, _MAX_DRAWN / plan.n_rows)
    if plan.weights is not None:  # a heavy row that only small draws leave out needs a scale too
        share = min(share, _SHARE_DRAWN * plan.n_draws / plan.n_units)
    return replace(
        plan,
        seeds=(-1 - plan.seeds[0],),
        starts=(0,),
        n_draws=max(int(share * plan.n_units), 1),
        replace=True,
        sampler=plan.sampler if hasattr(plan.sampler, "out_of_bag") else None,
        n_features=None,
    )
