"""A fit, from settings and prepared data to a new `Bag`. It never writes to the estimator."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bagging._data import Columns, Encoded, Fingerprint, Header, PreparedData, Summary, summarise
from bagging._ensemble.bag import Bag
from bagging._ensemble.fit.compatibility import differences
from bagging._ensemble.fit.runners import Batch, Job, Runner, run_in_threads, run_with_joblib
from bagging._ensemble.fit.settings import Settings
from bagging._ensemble.fit.sizing import grow_until_enough
from bagging._ensemble.out_of_bag import Accumulator, Evaluation
from bagging._ensemble.uncertainty import MemberQuantiles, fit_residual_scale, readable_data
from bagging._learners.base import Learner, join_members
from bagging._util.messages import remedy
from bagging._util.progress import Advance, progress_bar
from bagging._util.types import Bools, Floats

_CALLER = 4  # frames from a method of `Fit` that `run` calls up to the user's call of `fit`


def summary_of(data: PreparedData, columns: Columns | None, matrix: Any = None) -> Summary | None:
    """Summarise the learning set. Runs of rows in time order count as groups.

    All rows that have a weight count alike, as those of a new batch do.
    """
    groups = data.groups
    if data.block_length and data.given_groups is None:
        groups = np.arange(len(data.target)) // data.block_length
    is_used = None if data.weights is None or data.weights.all() else np.sign(data.weights)
    return summarise(data.X, columns, is_used, groups, matrix)


class Fit:
    """A learner prepared on the data, from which bags are grown.

    `runner` says where the members are fitted. It starts as this machine, and a cluster replaces it.
    """

    transform = None  # the members learn the target as it is given

    def __init__(self, settings: Settings, data: PreparedData) -> None:
        self.settings, self.header, self.target = settings, Header.of(data.X), data.target
        self.estimator, self.voting = settings.estimator, settings.voting
        self.plan = settings.plan_draws(data, self.header.n_columns)
        self.threads = settings.learner.count_threads(settings.n_jobs)
        self.learner = self._start_learner(replace(data, block_length=self.plan.traits.block_length))
        self.columns = self.learner.columns
        self.fingerprint = Fingerprint.of(
            Encoded(self.columns, self.learner.data).checked,
            data.target,
            data.weights,
            data.given_groups,
            self.threads,
        )
        self.runner: Runner = run_in_threads if self.learner.releases_gil else run_with_joblib

    @property
    def scores_out_of_bag(self) -> bool:
        return self.settings.wants_out_of_bag(self.plan)

    @property
    def job(self) -> Job:
        return Job(self.learner, self.plan, self.scores_out_of_bag or self.voting.needs_out_of_bag)

    def run(self, old: Bag | None = None) -> Bag:
        """The bag that the settings ask for. A warm start goes on from `old`."""
        bag = self._resume(old) if old is not None and self.settings.warm_start else None
        if self.settings.n_estimators == "auto":
            with progress_bar(None, shown=bool(self.settings.verbose)) as advance:
                bag = grow_until_enough(
                    partial(self.grow, advance=advance), bag, self.learner.data, self.target
                )
        elif n_more := self.settings.n_estimators - (0 if bag is None else len(bag.members)):
            with progress_bar(n_more, shown=bool(self.settings.verbose)) as advance:
                bag = self.grow(bag, n_more, advance)
        assert bag is not None
        self._warn(bag)
        if bag.has_columns:
            bag = replace(bag, summary=summary_of(self.learner.prepared, self.columns, self.learner.data))
        if bag.accumulator is None or not bag.task.has_residuals:
            return replace(bag, residual_scale=None)
        scale = fit_residual_scale(
            readable_data(self.learner), self.plan, bag.accumulator.mean(), self.threads
        )
        if scale and self.learner.spreads_like_target:
            scale = replace(scale, spread=MemberQuantiles.fit(bag.members, self.learner.data, self.plan))
        return replace(bag, residual_scale=scale)

    def grow(self, bag: Bag | None, n_more: int, advance: Advance = None) -> Bag:
        """A bag with `n_more` further members. `bag` is None or comes from this fit."""
        first = 0 if bag is None else len(bag.members)
        numbers = range(first, first + n_more)
        return self.add_members(bag, self.runner(self.job, numbers, self.settings.n_jobs, advance))

    def add_members(self, bag: Bag | None, batches: list[Batch]) -> Bag:
        """Judge the members that `job` fitted next, and return the bag that has them too."""
        first = 0 if bag is None else len(bag.members)
        members = join_members(([] if bag is None else [bag.members]) + [batch.members for batch in batches])
        packed = [mask for batch in batches if batch.masks is not None for mask in batch.masks]
        del batches
        numbers = range(first, len(members))

        def masks(some: range) -> Bools:
            bits = np.array(packed[some.start - first : some.stop - first])
            return np.unpackbits(bits, axis=1, count=self.plan.n_rows).view(bool)

        sums = None
        if self.scores_out_of_bag:
            sums = Accumulator.empty(self.target) if bag is None else bag.out_of_bag().copy()
        weights = self._evaluation().run(members, numbers, masks, sums)
        weights = weights if bag is None else np.concatenate([bag.member_weights, weights])
        grown = Bag(
            self.estimator, members, self.plan, self.voting, weights, self.fingerprint, self._prior(), sums
        )
        if bag is None:
            return grown
        return replace(grown, table_layout=bag.table_layout, threshold=bag.threshold)

    def _start_learner(self, data: PreparedData) -> Learner:
        return self.settings.learner(self.estimator, data, self.threads)

    def _evaluation(self) -> Evaluation:
        return Evaluation(self.plan, self.learner.data, self.target, self.voting, self.threads)

    def _prior(self) -> Floats | None:
        if not self.plan.traits.corrects_prior:
            return None
        # Members see as many units of each class, so they already know how large each class's groups are.
        labels, groups = self.target.values, self.plan.groups
        by_unit = labels if groups is None else labels[np.unique(groups, return_index=True)[1]]
        sizes = np.bincount(by_unit, self.plan.unit_chances())
        return sizes / sizes.sum()

    def _resume(self, old: Bag) -> Bag:
        """Take over the seeds of `old`, and give it the out-of-bag results that this fit keeps."""
        if names := differences(old, self):
            raise ValueError(
                "warm_start adds members like the fitted ones, but there is a change in "
                f"{' and '.join(names)}. Set warm_start=False to fit anew."
            )
        n_wanted, n_fitted = self.settings.n_estimators, len(old.members)
        if n_wanted != "auto" and n_wanted < n_fitted:
            raise ValueError(
                f"n_estimators={n_wanted} must be larger or equal to len(estimators_)={n_fitted} "
                "when warm_start==True."
            )
        if n_wanted == n_fitted:
            message = "Warm-start fitting without increasing n_estimators does not fit new members."
            warnings.warn(message, stacklevel=_CALLER)
        plan = self.plan if old.plan.withheld else old.plan
        self.plan = replace(plan, seeds=old.plan.seeds, starts=old.plan.starts)
        old = replace(old, plan=self.plan, partitioned=False, sample=None, digest=None)
        if self.scores_out_of_bag == (old.accumulator is not None):
            return old
        return replace(
            old, accumulator=self._evaluation().accumulate(old.members) if self.scores_out_of_bag else None
        )

    def _warn(self, bag: Bag) -> None:
        if caution := self.learner.caution(self.estimator, bag.columns):
            warnings.warn(caution, stacklevel=_CALLER)
        if self.learner.sees_all_rows(self.estimator) and (
            bag.accumulator is not None or self.voting.needs_out_of_bag
        ):
            warnings.warn(
                "These members are shaped by the whole learning set, as with prune='learning_set', so their "
                "out-of-bag results are optimistic.",
                stacklevel=_CALLER,
            )
        weights = self.plan.weights if self.learner.prepared.count_multipliers is None else None
        if weights is not None and not self.plan.leaves_rows_out and np.ptp(weights[weights > 0]):
            warnings.warn(
                "sample_weight is a row's chance of being drawn, and every draw holds all rows, so only its "
                "zeros have an effect. Set bootstrap=True, or lower max_samples.",
                stacklevel=_CALLER,
            )
        if bag.accumulator is not None and (
            n_void := np.count_nonzero(np.isnan(bag.accumulator.total).any(axis=1))
        ):
            warnings.warn(
                f"Members predicted NaN for {n_void} of {self.plan.n_rows} rows, which the out-of-bag score "
                "leaves out.",
                stacklevel=_CALLER,
            )
        if bag.never_out_of_bag:
            # Class weights are meant to put a rare class into every draw. Whoever asks for results is told.
            if self.plan.class_chances is None or self.settings.oob_score != "auto":
                warnings.warn(bag.never_out_of_bag.explain(self.plan, self.target), stacklevel=_CALLER)
        elif (
            bag.accumulator is not None
            and self.settings.oob_score != "auto"
            and not bag.accumulator.count.all()
        ):
            warnings.warn(
                f"Some inputs do not have OOB scores: {np.count_nonzero(bag.accumulator.count == 0)} of "
                f"{self.plan.n_rows} rows were never out-of-bag, and are left out. "
                + remedy("Raise `n_estimators`, or lower `max_samples`."),
                stacklevel=_CALLER,
            )
