"""A fitted ensemble together with its learning set: what `OutOfBag` and the report compute from."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from bagging._analysis.baselines import Baselines, compare_errors, loss_of
from bagging._analysis.flagging import judged_rows
from bagging._analysis.importance import Score, falls_in_score, mixable, permutation_importance, votes_of
from bagging._analysis.results import Curve, Importance
from bagging._analysis.scoring import score_outputs
from bagging._analysis.thresholds import Thresholds
from bagging._core import Survival, average
from bagging._data import Encoded, as_table
from bagging._ensemble import Accumulator, Bag, Ensemble, Evaluation, Moments, read_seed, with_draws
from bagging._estimators import EnsembleModel
from bagging._util.messages import remedy
from bagging._util.types import Floats, Ints, Table

OPTIMISTIC = "With prune='learning_set' the members have seen all rows, so out-of-bag results are optimistic."


def bag_of(model: Any) -> Ensemble:
    if not isinstance(model, EnsembleModel):
        raise TypeError(
            f"model must be a fitted bag, forest or automatic bag of this package, not "
            f"{type(model).__module__}.{type(model).__name__}. Of a search, pass best_estimator_; of a "
            "threshold or a calibrator, the model inside it; of a pipeline, its last step and the "
            "transformed X."
        )
    return model._fitted()


class OutOfBagData:
    """`X` is the user's table and `data` its encoding. `rows` are those that have weight and were left out.

    `OutOfBag` documents the methods of the same names.
    """

    def __init__(self, model: Any, X: Table, y: Any, sample_weight: Any = None, groups: Any = None) -> None:
        bag = with_draws(bag_of(model), as_table(X), y, sample_weight, groups)
        self.data, self.target = bag.learning_set(X, y, sample_weight, groups)
        self.X = bag.header.align(as_table(X))
        self.kind = type(bag.task)
        self.loss = loss_of(model, bag.task)
        self.weights = bag.plan.row_weights()
        self.threads = bag.count_threads(model.n_jobs)
        self.bag = bag.with_out_of_bag(self.data, self.target, self.threads)
        self.rows = np.flatnonzero((self.bag.out_of_bag().count > 0) & (self.weights > 0))
        if not len(self.rows):
            raise ValueError(
                "No row was ever out-of-bag. "
                + remedy("Fit with more members or a lower `max_samples`")
                + remedy(", or with `bootstrap=True`")
                + "."
            )

    def score(self, scoring: Any = None, *, pos_label: Any = None) -> float:
        if (scoring is None and pos_label is None) or not self.bag.is_judged:
            return self.bag.oob_score
        return self._scorer(scoring, pos_label)(self.bag.oob_outputs, self.rows)

    def thresholds(self, pos_label: Any = None) -> Thresholds:
        if not self.bag.is_judged:
            raise ValueError(self.never_out_of_bag)
        return Thresholds.of(*judged_rows(self.bag), pos_label, "out-of-bag")

    def curve(self) -> Curve:
        bag, sums = self.one_bag, Accumulator.empty(self.target)
        losses, errors = np.full(bag.plan.n_rows, np.nan), np.empty(len(bag.members))
        masks = lru_cache(1)(bag.plan.masks)
        evaluation = Evaluation(bag.plan, self.data, self.target, bag.voting, self.threads)
        for member in range(len(errors)):
            evaluation.run(bag.members, one := range(member, member + 1), masks, sums)
            rows = np.flatnonzero(masks(one))
            outputs = bag.corrected(sums.total.take(rows, axis=0) / sums.weight[rows, None])
            losses[rows] = self.target[rows].losses(outputs)
            errors[member] = average(losses, self.weights)
        return Curve(errors if bag.is_judged else errors * np.nan, self.kind)

    def importance(self, random_state: Any = 0, *, scoring: Any = None, pos_label: Any = None) -> Importance:
        names, seed = self.names, read_seed(random_state)
        if scoring is None and pos_label is None:
            return self._rise_in_error(seed)
        mean, error = self.falls(self._scorer(scoring, pos_label), np.arange(len(names)), seed)
        name = "accuracy" if scoring is None else scoring if isinstance(scoring, str) else "score"
        return Importance(names, mean, error, f"fall in {name}", False)

    def _rise_in_error(self, seed: int) -> Importance:
        """That of a member. Without a typical member it is the model's, which a regression's loss decides."""
        measure = self.kind.error_name
        columns = np.arange(len(self.names))
        if self.has_typical_member:
            rises = permutation_importance(self.one_bag, self._mixable, self.target, seed, self.threads)
        elif self.kind.has_residuals:
            rises = self.falls(self.minus_loss, columns, seed)
            measure = self.loss.title
        else:
            rises = self.falls(self._minus_error, columns, seed)
        return Importance(self.names, *rises, f"rise in {measure}", self.kind.error_is_rate)

    @property
    def has_typical_member(self) -> bool:
        """Whether the members are alike, and predict the target itself."""
        return isinstance(self.bag, Bag) and not self.bag.is_linked

    @cached_property
    def names(self) -> list[str]:
        """Of the columns. A bag that has none is refused."""
        self.bag.check_columns()
        return self.bag.header.names_for(self.X)

    @property
    def one_bag(self) -> Bag:
        if not isinstance(self.bag, Bag):
            raise TypeError(
                "This compares the members of one bag, and an automatic bag blends several. Ask it of one of "
                "them: bagging.out_of_bag(model.bags_[name], X, y)."
            )
        return self.bag

    def _minus_error(self, outputs: Floats, rows: Ints) -> float:
        return -average(self.target[rows].losses(outputs[rows]), self.weights[rows])

    def minus_loss(self, outputs: Floats, rows: Ints) -> float:
        """By the model's own loss, which shows a change that the error rate is too coarse for."""
        task = self.target.task
        losses = self.loss.value(outputs[rows], task.truth(self.target.values[rows]))
        return -average(losses, self.weights[rows]) / task.n_targets

    def _scorer(self, scoring: Any, pos_label: Any) -> Score:
        scoring = "accuracy" if scoring is None else scoring
        threshold = self.bag.threshold

        def score(outputs: Floats, rows: Ints) -> float:
            chosen = threshold.choose(outputs[rows]) if threshold else None
            own = self.target[rows]
            return score_outputs(outputs[rows], own, self.weights[rows], scoring, pos_label, chosen)

        return score

    @cached_property
    def _mixable(self) -> Encoded:
        columns = self.bag.columns
        if columns is None or columns.covering() is columns:  # as that of a blend always is
            return Encoded(columns, self.data)
        return mixable(self.one_bag, self.X, self.target)

    def falls(
        self, score: Score, columns: Ints, seed: int, strata: Floats | None = None
    ) -> tuple[Floats, Floats]:
        votes = votes_of(self.bag, self._mixable, self.target, self.threads)
        return falls_in_score(
            votes, score, self.rows, self.bag.plan.independent_units(), columns, seed, strata
        )

    @cached_property
    def never_out_of_bag(self) -> str:
        """Why the figures are off or missing, if rows that matter were never out-of-bag."""
        lost = self.bag.never_out_of_bag
        return lost.explain(self.bag.plan, self.target) if lost else ""

    @cached_property
    def _tried(self) -> tuple[Moments, Floats]:
        """One pass over the members: their moments, and each row's sum of their losses."""
        bag = self.one_bag
        moments, losses = Moments(self.target, bag.plan), np.zeros(bag.plan.n_rows)
        for member, rows in bag.plan.left_out(range(len(bag.members))):
            outputs = bag.predict_member(member, self.data, rows, hard=bag.hard)
            moments.add(rows, outputs)
            losses[rows] += self.target[rows].losses(outputs)
        return moments, losses

    @property
    def moments(self) -> Moments:
        if self.kind is Survival:
            raise ValueError(
                "This splits a squared error, which survival does not have. See curve() instead."
            )
        return self._tried[0]

    @property
    def member_losses(self) -> Floats:
        moments, losses = self._tried
        return losses / np.where(moments.count > 0, moments.count, np.nan)

    @cached_property
    def errors(self) -> Baselines:
        return compare_errors(self.bag, self.data, self.target)
