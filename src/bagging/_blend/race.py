"""An automatic fit. Every candidate gets a few members, and only those that earn a weight get the rest.

After the first candidates, a search looks for derived columns that they missed. The others get what it finds.
"""

import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import clone

from bagging._blend.blend import Blend, LeaderboardData, common_columns
from bagging._blend.candidates import (
    BLEND,
    EFFORTS,
    PRICES,
    SEARCH_BREADTHS,
    Turn,
    given_candidates,
    own_candidates,
)
from bagging._blend.judging import Judge
from bagging._blend.scale import score_scale
from bagging._blend.search import search_columns
from bagging._blend.stacking import FOLDS
from bagging._blend.wild import find_wild, wild_warning
from bagging._core import Folds, Target, average, is_pairwise, traits_of
from bagging._data import PreparedData
from bagging._ensemble import (
    Bag,
    Fit,
    Order,
    ResidualScale,
    Settings,
    TargetTransform,
    fit_residual_scale,
    grow_together,
    read_seed,
)
from bagging._learners.tree import TreeRegressor
from bagging._util.blas import one_blas_thread
from bagging._util.messages import remedy
from bagging._util.progress import Advance, progress_bar
from bagging._util.threads import thread_count
from bagging._util.types import Bools, Floats

_MIN_SAMPLED = 12  # members; with fewer, a sampler's draws leave too many rows never out
_FORETELLING_TREES = 4 * FOLDS
_ROWS_FOR_THREADS = 10_000  # in the search and the weighting; with fewer, threads only trade the GIL
_FREE_BYTES = 10**6  # that a bag may take in memory before it has to pay for them


@dataclass
class _Fitted:
    fit: Fit | None  # None once it has all its members, since a learner holds large forms of the table
    bag: Bag
    is_worth_its_size: bool = True


def _cause(error: Exception) -> str:
    return "\n".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])


class Race:
    """`settings` are those that all bags share. `make_fit` is where a cluster steps in."""

    def __init__(
        self, settings: Settings, learners: Mapping[str, Any] | None, effort: str, data: PreparedData,
        make_fit: Callable[[Settings, PreparedData], Fit] = Fit,
    ) -> None:  # fmt: skip
        self.settings, self.make_fit, self.traits = settings, make_fit, traits_of(settings.sampler)
        self.data = data = replace(data, block_length=self.traits.block_length)
        data.target.task.refuse_several_labels(settings.name)
        self.seed, self.task = read_seed(settings.random_state), data.target.task
        plan = replace(settings, random_state=0).plan_draws(data, None)  # which refuses an unfit sampler
        self.n_units = plan.n_drawable
        if self.n_units < 2:
            unit = "sample" if data.groups is None else "group"
            raise ValueError(
                f"{settings.name} judges by rows that it leaves out, which 1 {unit} does not allow."
            )
        self.weights = plan.row_weights()
        self.target = data.target  # as given, whereas that of `data` is as the members learn it
        self.transform = self._choose_transform() if self.task.has_residuals else None
        if self.transform:
            self.data = replace(data, target=self.transform.apply(data.target))
        self.capped = self.transform.cap(self.target) if self.transform else self.target
        self.truth = self.capped.as_outputs()  # by which the bags are weighted
        self.candidates = (
            own_candidates(self.data, effort) if learners is None else given_candidates(learners, effort)
        )
        level = EFFORTS.index(effort)
        self.breadth = SEARCH_BREADTHS[level] if learners is None else 0
        self.threads = thread_count(settings.n_jobs) if len(data.target) >= _ROWS_FOR_THREADS else 1
        self.price = PRICES[level]
        self.fitted: dict[str, _Fitted] = {}
        self.failures: dict[str, Exception] = {}

    def run(self) -> Blend:
        total = sum(self._sizes(name)[1] for name in self.candidates)
        with progress_bar(total, shown=bool(self.settings.verbose)) as advance, one_blas_thread():
            self._begin([name for name, own in self.candidates.items() if own.turn != Turn.AFTER], advance)
            self._search()
            self._begin([name for name, own in self.candidates.items() if own.turn == Turn.AFTER], advance)
            self._drop_costly()
            self._finish(advance)
            blend = self._blend()
        for name in [name for name in self.candidates if name in self.failures]:
            cause = _cause(self.failures[name])
            warnings.warn(f"The candidate {name!r} failed, and is left out. {cause}", stacklevel=4)
        if blend.never_out_of_bag:
            cause = blend.never_out_of_bag.cause
            warnings.warn(cause + remedy(". Leave `sampler` out, so that every row is judged."), stacklevel=4)
        return blend

    def _choose_transform(self) -> TargetTransform | None:
        """Cap wild targets. A loss that is a squared error after its link is learned on that scale."""
        values = self.target.values
        loss = self.task.loss
        is_linked = loss.has_link and loss.is_quadratic
        is_wild = find_wild(loss.link(values) if is_linked else values, self.weights, self._foretell)
        if not (is_linked or is_wild.any()):
            return None
        tame = np.where(is_wild, np.nan, values)[self.weights > 0]
        limits = np.array([np.nanmin(tame, axis=0), np.nanmax(tame, axis=0)])
        if is_wild.any() and loss.name != "absolute_error":  # which is chosen for such targets
            warnings.warn(wild_warning(values, is_wild, limits), stacklevel=5)
        return TargetTransform(limits, is_linked)

    def _foretell(self, flags: Bools) -> Floats:
        """Predict the flags out-of-bag, by a few trees. If trees cannot read the table, all get 0."""
        settings = replace(
            self.settings,
            estimator=TreeRegressor(max_depth=8),
            sampler=Folds(min(FOLDS, self.n_units)),
            oob_score=True,
            random_state=self.seed,
        )
        data = replace(self.data, target=Target.of_numbers(flags[:, None].astype(np.float64)))
        try:
            return Fit(settings, data).grow(None, _FORETELLING_TREES).oob_outputs[:, 0]
        except (ValueError, TypeError):
            return np.zeros(len(flags))

    def _begin(self, names: list[str], advance: Advance) -> None:
        """Give these candidates their first members. Those that start slowly do so while the others grow."""
        slow = [name for name in names if self.candidates[name].starts_slowly]
        orders = self._first_orders([name for name in names if name not in slow])
        later: dict[str, Order] = {}
        self._grow(orders, advance, lambda: later.update(self._first_orders(slow)))
        self._grow(later, advance)
        self.fitted = {name: self.fitted[name] for name in self.candidates if name in self.fitted}

    def _first_orders(self, names: list[str]) -> dict[str, Order]:
        orders = {}
        for name in names:
            try:
                orders[name] = Order(self._start(name), None, self._sizes(name)[0])
            except Exception as error:
                self._fail(name, error)
        return orders

    def _search(self) -> None:
        """Look for columns that the bags so far missed, and give them to all later bags."""
        names = [name for name in self.fitted if self.candidates[name].turn == Turn.BEFORE]
        if not self.breadth or not names:
            return
        residuals, weights = self._judge(names).residuals()
        members = [self.fitted[name].bag.members for name in names]
        found = search_columns(self.data, members, residuals, weights, self.breadth, self.threads)
        self.data = replace(self.data, derived=found)

    def _drop_costly(self) -> None:
        """Drop the large bags, such as deep forests of a long table, that add too little for their size."""
        sizes = {
            name: (own.bag.members.member_bytes() or 0) * self._sizes(name)[1]
            for name, own in self.fitted.items()
        }
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            names = self._contenders()
            if sizes[name] > _FREE_BYTES and len(names) > 1:
                saving = self._judge(names).saving(names.index(name))
                self.fitted[name].is_worth_its_size = saving > self.price * (sizes[name] - _FREE_BYTES)

    def _finish(self, advance: Advance) -> None:
        """Give the candidates that earn a weight the rest of their members."""
        names = self._contenders()
        weights = dict(zip(names, self._judge(names).bag_weights(), strict=True))
        orders = {}
        for name in self.candidates:
            n_first, n_members = self._sizes(name)
            if weights.get(name) and (fit := self.fitted[name].fit):
                orders[name] = Order(fit, self.fitted[name].bag, n_members - n_first)
            elif advance:
                advance(n_members - n_first)
        self._grow(orders, advance)

    def _contenders(self) -> list[str]:
        """List the bags that are weighted. Those that were dropped return if all others have failed."""
        return [name for name, own in self.fitted.items() if own.is_worth_its_size] or list(self.fitted)

    def _sizes(self, name: str) -> tuple[int, int]:
        """Members at first and in the end. Without a sampler they come in whole rounds of folds."""
        candidate = self.candidates[name]
        sizes = candidate.n_first, candidate.n_members
        if self.settings.sampler is not None:
            return max(sizes[0], _MIN_SAMPLED), max(sizes[1], 2 * _MIN_SAMPLED)
        n_folds = min(candidate.n_folds, self.n_units)
        return sizes[0] // n_folds * n_folds, sizes[1] // n_folds * n_folds

    def _grow(
        self, orders: Mapping[str, Order], advance: Advance, meanwhile: Callable[[], None] | None = None
    ) -> None:
        for name, bag in grow_together(orders, self.settings.n_jobs, advance, meanwhile).items():
            if isinstance(bag, Exception):
                self._fail(name, bag)
            elif not np.isfinite(bag.out_of_bag().total).all():
                self._fail(name, ValueError("Its members predicted NaN or infinity."))
            else:
                if self.transform:
                    bag = bag.for_target(self.target, self.transform)
                is_whole = bag.n_members == self._sizes(name)[1]
                self.fitted[name] = _Fitted(None if is_whole else orders[name].fit, bag)

    def _fail(self, name: str, error: Exception) -> None:
        """Leave a candidate out. If it was the last, raise its error."""
        self.fitted.pop(name, None)
        self.failures[name] = error
        if len(self.failures) == len(self.candidates):
            error.add_note(f"That was the candidate {name!r}, and no other is left.")
            for other, earlier in list(self.failures.items())[:-1]:
                error.add_note(f"The candidate {other!r} failed before it. {_cause(earlier)}")
            raise error

    def _start(self, name: str) -> Fit:
        candidate = self.candidates[name]
        settings = replace(
            self.settings,
            task_type=type(self.data.target.task),
            estimator=clone(candidate.estimator, safe=False),
            sampler=self.settings.sampler or Folds(min(candidate.n_folds, self.n_units)),
            oob_score=True,
            random_state=self.seed * len(self.candidates) + list(self.candidates).index(name),
        )
        if settings.learner.sees_all_rows(settings.estimator):
            raise ValueError("Its members see all rows, so its out-of-bag results are optimistic.")
        return self.make_fit(settings, self.data)

    def _judge(self, names: Collection[str]) -> Judge:
        candidates = [self.candidates[name] for name in names]
        scale = score_scale(candidates, self.task, self.truth[self.weights > 0])
        outputs = [self.fitted[name].bag.oob_outputs for name in names]
        return Judge(replace(self.data, target=self.capped), self.traits, scale, outputs, self.threads)

    def _blend(self) -> Blend:
        names = self._contenders()
        stacker, sums = self._judge(names).run(self.target)
        weights = zip(names, stacker.weighting.weights, strict=True)
        bags = {name: self.fitted[name].bag for name, weight in weights if weight}
        scale = self._residual_scale(bags, sums.mean()) if self.task.has_residuals else None
        return Blend(bags, stacker.without_dropped(), self._leaderboard(sums.mean(), bags), sums, scale)

    def _residual_scale(self, kept: Mapping[str, Bag], predictions: Floats) -> ResidualScale | None:
        """Its trees read a table in the form that `Blend.encode` gives."""
        first, data = next(iter(kept.values())), self.data
        encoding = first.learner.encoding(first.estimator)
        columns = common_columns(list(kept.values()))
        if encoding is not None and columns:
            encoded = data.encoded(encoding)
            data = replace(data, X=encoded if encoded.columns == columns else data.encoded_by(columns))
        elif is_pairwise(first.estimator):
            data = replace(data, X=None)
        data = replace(data, target=self.capped)
        return fit_residual_scale(data, first.plan, predictions, first.count_threads(self.settings.n_jobs))

    def _leaderboard(self, outputs: Floats, kept: Mapping[str, Bag]) -> LeaderboardData:
        def loss(own: Floats) -> float:
            with np.errstate(over="ignore"):
                losses = np.where(self.weights > 0, self.target.loss_values(own), 0)
                return average(losses, self.weights) / self.task.n_targets

        losses = [*(loss(own.bag.oob_outputs) for own in self.fitted.values()), loss(outputs)]
        sizes = [len(own.bag.members) for own in self.fitted.values()]
        n_kept = sum(len(bag.members) for bag in kept.values())
        return LeaderboardData((*self.fitted, BLEND), np.array(losses), (*sizes, n_kept), ())
