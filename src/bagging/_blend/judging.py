"""The bags' out-of-bag outputs, turned into weights and into honest outputs of the blend."""

from collections.abc import Sequence

import numpy as np

from bagging._blend.scale import ScoreScale
from bagging._blend.stacking import FOLDS, Stacker, fit_stacker
from bagging._blend.weighting import StackingData, Weighting
from bagging._core import FIXED_SEED, SamplerTraits, Target
from bagging._data import PreparedData
from bagging._ensemble import Accumulator
from bagging._util.blas import map_with_blas
from bagging._util.types import Floats, Ints


class Judge:
    """`data` has the target in its own unit, with wild values capped.

    `outputs` has an item for each bag.
    """

    def __init__(
        self,
        data: PreparedData,
        traits: SamplerTraits,
        scale: ScoreScale,
        outputs: Sequence[Floats],
        threads: int = 1,
    ) -> None:
        self.data = data
        self.traits = traits
        self.scale = scale
        self.threads = threads
        self.scores, self.is_judged = scale.stacked(outputs)
        self.weights = np.ones(len(data.target)) if data.weights is None else data.weights

    def stacking_data(self) -> tuple[StackingData, Ints]:
        """Give it with the numbers of its rows, which are those that count and that some bag judged."""
        weights = self.weights
        if self.traits.balances and not self.traits.corrects_prior:  # the user counts each class the same
            labels = self.data.target.values
            weights = weights / np.maximum(np.bincount(labels, weights), 1e-300)[labels]
        stacking = StackingData(self.scores, self.data.target.as_outputs(), weights, self.scale)
        rows = np.flatnonzero(self.is_judged * weights)
        if not len(rows):
            raise ValueError("The sampler's draws leave no row out, so the candidates cannot be judged.")
        return stacking if len(rows) == len(weights) else stacking.take(rows), rows

    def bag_weights(self) -> Floats:
        return Weighting.fit(self.stacking_data()[0]).weights

    def saving(self, bag: int) -> float:
        """Find the share of the loss that one bag saves beside the others, as a mean over the targets."""
        stacking = self.stacking_data()[0]
        is_other = np.arange(len(self.scores)) != bag
        others = stacking._replace(scores=stacking.scores[is_other], scale=self.scale.take(is_other))
        without, with_it = map_with_blas(_least_losses, [others, stacking], self.threads)
        return float(np.mean((without - with_it) / np.where(without > 0, without, 1)))

    def residuals(self) -> tuple[Floats, Floats]:
        """Find what the weighted bags miss in each row, and its weight, which is 0 if no bag judged it."""
        stacking, rows = self.stacking_data()
        scores = Weighting.fit(stacking).apply(stacking.scores)
        residuals = np.zeros(self.scores.shape[1:])
        residuals[rows] = self.scale.loss.residuals(scores, stacking.truth)
        return residuals, np.bincount(rows, stacking.weights, len(residuals)).astype(np.float64)

    def run(self, target: Target) -> tuple[Stacker, Accumulator]:
        """Fit the stacker, and find the out-of-bag results of the whole procedure for `target`, as given."""
        stacking, rows = self.stacking_data()
        stacker, crossed = fit_stacker(stacking, self._folds(rows), self.threads)
        outputs = np.full(self.scores.shape[1:], np.nan)
        outputs[rows] = crossed
        if not self.weights.all():  # rows of weight zero did not shape the weights, which are honest for them
            spare = self.is_judged & (self.weights == 0)
            outputs[spare] = stacker.apply(list(self.scores[:, spare]))
        sums = Accumulator.empty(target)
        is_known = ~np.isnan(outputs[:, 0])
        sums.total[is_known] = outputs[is_known]
        sums.weight[is_known] = sums.count[is_known] = 1
        return stacker, sums

    def _folds(self, rows: Ints) -> Ints:
        """Deal the rows into folds for the honest score, so that all folds have about the same mean target.

        A fold's outputs lean on the mean of the others, which is low where its own is high. If the folds
        differed, as stretches of time do, that would rank the rows of a weak model backwards.
        """
        data = self.data
        folds = data.folds(FOLDS)[rows]
        truth = data.target.values[rows].reshape(len(rows), -1)[:, 0]
        if data.block_length:
            n_blocks = max(len(data.target) // data.block_length, FOLDS)
            return _deal_evenly(data.folds(n_blocks)[rows], truth)
        if not data.target.task.classify:
            return folds
        if data.groups is not None:
            return _deal_evenly(data.groups[rows], truth)
        folds[np.lexsort((folds, truth))] = np.arange(len(rows)) % FOLDS
        return folds


def _least_losses(data: StackingData) -> Floats:
    """Weight the bags, and give their summed loss for each target."""
    loss = data.scale.loss
    outputs = data.scale.outputs(Weighting.fit(data).apply(data.scores))
    n_targets = 1 if loss.task_name == "classification" else outputs.shape[1]
    pairs = zip(np.hsplit(outputs, n_targets), np.hsplit(data.truth, n_targets), strict=True)
    return np.array([data.weights @ loss.value(own, truth) for own, truth in pairs])


def _deal_evenly(units: Ints, truth: Floats) -> Ints:
    """Give each row's fold. Whole units are dealt by their mean truth, to and fro."""
    units = np.unique(units, return_inverse=True)[1]
    means = np.bincount(units, truth) / np.bincount(units)
    ties = np.random.default_rng(FIXED_SEED).random(len(means))
    turns = np.argsort(np.lexsort((ties, means))) % (2 * FOLDS)
    return np.minimum(turns, 2 * FOLDS - 1 - turns)[units]
