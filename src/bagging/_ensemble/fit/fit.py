"""A fit, from the user's arguments to a new `Bag`. It never writes to the estimator."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bagging._core import join_members
from bagging._data import Fingerprint, Header, as_table, count_rows, read_weights
from bagging._ensemble.arguments import as_chances, plan_draws, read_groups
from bagging._ensemble.bag import Bag, count_threads, read_bag_target
from bagging._ensemble.fit.compatibility import differences
from bagging._ensemble.fit.runners import Advance, Job, Runner, progress_bar, run_in_threads, run_with_joblib
from bagging._ensemble.fit.setup import LearningSet, Setup
from bagging._ensemble.fit.sizing import grow_until_enough
from bagging._ensemble.out_of_bag import Judge, Tally
from bagging._ensemble.uncertainty import fit_spread
from bagging._util.types import Bools, Floats, Table
from bagging.sampling import Balanced

_CALLER = 4  # frames from a method of `Fit` that `run` calls up to the user's call of `fit`


class Fit(Setup):
    """The checked learning set with its prepared learner, from which bags are grown.

    `runner` says where the members are fitted. It starts as this machine, and a cluster replaces it.
    """

    def __init__(
        self, model: Any, X: Table, y: Any, sample_weight: Any, groups: Any, fit_params: Mapping[str, Any]
    ) -> None:
        super().__init__(model)
        X = as_table(X)
        n_rows = count_rows(X)
        self.header = Header.of(X)
        self.target = read_bag_target(y, n_rows, classify=self.classify)
        chances, groups = as_chances(read_weights(sample_weight, n_rows)), read_groups(groups, n_rows)
        self.plan = plan_draws(model, self.target, chances, groups, self.header.n_columns)
        self.check_conflicts(self.plan, fit_params)
        self.threads = count_threads(model.n_jobs, adapted=self.adapted)
        self.learning_set = LearningSet(self.estimator, X, self.target, chances, groups, fit_params)
        self.learner = self.learning_set.prepare(self.threads)
        self.fingerprint = Fingerprint.of(self.learner.data, self.target, chances, groups)
        self.runner: Runner = run_with_joblib if self.adapted else run_in_threads

    @property
    def scores_out_of_bag(self) -> bool:
        return self.wants_out_of_bag(self.plan, sees_all_rows=self.learner.sees_all_rows)

    def run(self, old: Bag | None) -> Bag:
        """The bag that the model's arguments ask for. A warm start goes on from `old`."""
        bag = self._resume(old) if old is not None and self.model.warm_start else None
        if self.model.n_estimators == "auto":
            with progress_bar(None, shown=bool(self.model.verbose)) as advance:
                bag = grow_until_enough(
                    partial(self.grow, advance=advance), bag, self.learner.data, self.target
                )
        elif n_more := self.model.n_estimators - (0 if bag is None else len(bag.members)):
            with progress_bar(n_more, shown=bool(self.model.verbose)) as advance:
                bag = self.grow(bag, n_more, advance)
        assert bag is not None
        self._warn(bag)
        if bag.tally is None or bag.classes is not None:
            return replace(bag, spread=None)
        return replace(bag, spread=fit_spread(self.learner, self.plan, bag.tally, self.threads))

    def grow(self, bag: Bag | None, n_more: int, advance: Advance = None) -> Bag:
        """A bag with `n_more` further members. `bag` is None or comes from this fit."""
        first = 0 if bag is None else len(bag.members)
        numbers = range(first, first + n_more)
        job = Job(self.learner, self.plan, self.scores_out_of_bag or self.voting == "oob_accuracy")
        batches = self.runner(job, numbers, self.model.n_jobs, advance)
        members = join_members(([] if bag is None else [bag.members]) + [batch.members for batch in batches])
        packed = [mask for batch in batches if batch.masks is not None for mask in batch.masks]
        del batches

        def masks(some: range) -> Bools:
            bits = np.array(packed[some.start - first : some.stop - first])
            return np.unpackbits(bits, axis=1, count=self.plan.n_rows).view(bool)

        tally = None
        if self.scores_out_of_bag:
            tally = Tally.empty(self.target) if bag is None else bag.out_of_bag().copy()
        weights = self._judge().judge(members, numbers, masks, tally)
        return Bag(
            estimator=self.estimator,
            members=members,
            plan=self.plan,
            header=self.header,
            classes=self.target.classes,
            n_outputs=self.target.n_outputs,
            voting=self.voting,
            member_weights=weights if bag is None else np.concatenate([bag.member_weights, weights]),
            prior=self._prior(),
            tally=tally,
            fingerprint=self.fingerprint,
        )

    def _judge(self) -> Judge:
        return Judge(self.plan, self.learner.data, self.target, self.voting, self.threads)

    def _prior(self) -> Floats | None:
        if not (isinstance(self.plan.sampler, Balanced) and self.plan.sampler.correct_prior):
            return None
        # Members see as many units of each class, so they already know how large each class's groups are.
        labels, groups = self.target.values, self.plan.groups
        by_unit = labels if groups is None else labels[np.unique(groups, return_index=True)[1]]
        sizes = np.bincount(by_unit, self.plan.unit_weights())
        return sizes / sizes.sum()

    def _resume(self, old: Bag) -> Bag:
        """Take over the seeds of `old`, and give it the out-of-bag results that this fit keeps."""
        if names := differences(old, self):
            raise ValueError(
                "warm_start adds members like the fitted ones, but there is a change in "
                f"{' and '.join(names)}. Set warm_start=False to fit anew."
            )
        n_wanted, n_fitted = self.model.n_estimators, len(old.members)
        if n_wanted != "auto" and n_wanted < n_fitted:
            raise ValueError(
                f"n_estimators={n_wanted} must be larger or equal to len(estimators_)={n_fitted} "
                "when warm_start==True."
            )
        if n_wanted == n_fitted:
            message = "Warm-start fitting without increasing n_estimators does not fit new members."
            warnings.warn(message, stacklevel=_CALLER)
        self.plan, old = old.plan, replace(old, partitioned=False, excerpt=None)
        if self.scores_out_of_bag == (old.tally is not None):
            return old
        tally = Tally.empty(self.target) if self.scores_out_of_bag else None
        if tally is not None:
            self._judge().judge(old.members, range(n_fitted), self.plan.masks, tally)
        return replace(old, tally=tally)

    def _warn(self, bag: Bag) -> None:
        if self.learner.sees_all_rows and (bag.tally is not None or self.voting == "oob_accuracy"):
            warnings.warn(
                "These members are shaped by the whole learning set, as with prune='learning_set', so their "
                "out-of-bag results are optimistic.",
                stacklevel=_CALLER,
            )
        weights = self.plan.weights
        if weights is not None and not self.plan.leaves_rows_out and np.ptp(weights[weights > 0]):
            warnings.warn(
                "sample_weight is a row's chance of being drawn, and every draw holds all rows, so only its "
                "zeros have an effect. Set bootstrap=True, or lower max_samples.",
                stacklevel=_CALLER,
            )
        if bag.tally is not None and (n_void := np.count_nonzero(np.isnan(bag.tally.total).any(axis=1))):
            warnings.warn(
                f"Members predicted NaN for {n_void} of {self.plan.n_rows} rows, which the out-of-bag score "
                "leaves out.",
                stacklevel=_CALLER,
            )
        # Balanced without replacement draws the whole rarest class, which the score then knows nothing of.
        is_told = self.model.oob_score != "auto" or (
            isinstance(self.plan.sampler, Balanced) and not self.plan.replace
        )
        if bag.tally is not None and is_told and not bag.tally.count.all():
            warnings.warn(
                f"Some inputs do not have OOB scores: {np.count_nonzero(bag.tally.count == 0)} of "
                f"{self.plan.n_rows} rows were never out-of-bag, and are left out. "
                "Raise n_estimators, or lower max_samples.",
                stacklevel=_CALLER,
            )
