"""`out_of_bag`: a fitted bag, tried on the rows that its members did not see."""

import math
import warnings
from dataclasses import replace
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np

from bagging._analysis.baselines import Baselines, compare_errors
from bagging._analysis.importance import permutation_importance
from bagging._analysis.mixing import column_names
from bagging._analysis.results import Curve, Decomposition, Importance, RowValues
from bagging._analysis.scoring import class_position, score_outputs
from bagging._analysis.shuffling import Score, falls_in_score, votes_of
from bagging._analysis.single import error_632plus
from bagging._analysis.thresholds import Thresholds
from bagging._core import average, squared
from bagging._data import PreparedData, as_table
from bagging._display import Sheet, Shown, figure, loss_name
from bagging._ensemble import (
    MAX_AUTO_MEMBERS,
    TOLERANCE,
    Accumulator,
    Bag,
    Ensemble,
    Evaluation,
    Moments,
    read_seed,
)
from bagging._estimators import EnsembleModel
from bagging._util.types import Floats, Ints, Table
from bagging._util.words import counted, listing

OPTIMISTIC = "With prune='learning_set' the members have seen all rows, so out-of-bag results are optimistic."


def out_of_bag(model: Any, X: Table, y: Any, sample_weight: Any = None, *, groups: Any = None) -> "OutOfBag":
    """Analyse a fitted bag on the rows that each member left out. No member is fitted again.

    Parameters
    ----------
    model : bag, forest or automatic bag
        Fitted, with or without `oob_score`.
    X, y : table and array-like
        The data of the fit, in the same order. Any other is refused.
    sample_weight, groups : array-like of shape (rows,), optional
        The bag remembers those of the fit. If given, they are checked against them.

    Returns
    -------
    OutOfBag
        With `score`, `curve`, `members_needed`, `importance`, `thresholds`, `row_values`, `decomposition`
        and `error_632plus`.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import BaggingRegressor
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> oob = out_of_bag(BaggingRegressor(random_state=0).fit(X, X[:, 1]), X, X[:, 1])
    >>> int(oob.importance().mean.argmax())
    1
    """
    oob = OutOfBag(model, X, y, sample_weight, groups)
    if oob._is_optimistic:
        warnings.warn(OPTIMISTIC, stacklevel=2)
    if oob._unjudged:
        warnings.warn(oob._unjudged, stacklevel=2)
    return oob


def bag_of(model: Any) -> Ensemble:
    if not isinstance(model, EnsembleModel):
        raise TypeError(
            f"model must be a fitted bag, forest or automatic bag of this package, not "
            f"{type(model).__module__}.{type(model).__name__}. Of a search, pass best_estimator_; of a "
            "pipeline, pass its last step and the transformed X."
        )
    return model._fitted()


class OutOfBag(Shown):
    """What `out_of_bag` returns. All results follow the weights, groups and blocks of the fit."""

    def __init__(self, model: Any, X: Table, y: Any, sample_weight: Any = None, groups: Any = None) -> None:
        bag = bag_of(model)
        self._data, self._target = bag.learning_set(X, y, sample_weight, groups)
        self._X = bag.header.align(as_table(X))
        self._classify, self._weights = bag.task.classify, bag.plan.row_weights()
        self._is_optimistic = isinstance(bag, Bag) and bag.learner.sees_all_rows(bag.estimator)
        self._threads = bag.count_threads(model.n_jobs)
        if isinstance(bag, Bag) and bag.accumulator is None:
            bag = replace(bag, accumulator=self._evaluation(bag).accumulate(bag.members), sample=None)
        self._bag, self._rows = bag, np.flatnonzero((bag.out_of_bag().count > 0) & (self._weights > 0))
        if not len(self._rows):
            raise ValueError(
                "No row was ever out-of-bag. Fit with bootstrap=True, a lower max_samples or more members."
            )

    def score(self, scoring: Any = None, *, pos_label: Any = None) -> float:
        """Score the out-of-bag predictions.

        Parameters
        ----------
        scoring : str or callable, optional
            A scikit-learn scorer or its name, such as "roc_auc". By default, accuracy or R².
        pos_label : label, optional
            Score this class against all others, as "recall" or "average_precision" need for text labels.

        Returns
        -------
        float
        """
        if (scoring is None and pos_label is None) or not self._bag.is_judged:
            return self._bag.oob_score
        return self._scorer(scoring, pos_label)(self._bag.oob_outputs, self._rows)

    def thresholds(self, pos_label: Any = None) -> Thresholds:
        """Precision and recall if a class is predicted wherever its probability reaches a threshold.

        Parameters
        ----------
        pos_label : label, optional
            The class to find. Of two classes, by default the second in `classes_`.

        Returns
        -------
        Thresholds
            With `threshold`, `precision` and `recall`, `best` for the threshold of least cost, and `plot`.
        """
        task, rows = self._bag.task, self._rows
        if not task.classify or task.n_targets > 1:
            raise ValueError("Thresholds are for classification with one target.")
        if not self._bag.is_judged:
            raise ValueError(self._unjudged)
        labels = task.classes.tolist()
        if pos_label is None and len(labels) != 2:
            raise ValueError(f"Name the class to find with pos_label: one of {listing(labels)}.")
        k = 1 if pos_label is None else class_position(pos_label, task)
        is_positive = self._target.values[rows] == k
        return Thresholds.of(self._bag.oob_outputs[rows, k], is_positive, self._weights[rows], labels[k])

    def curve(self) -> Curve:
        """The error rate or mean squared error of the first 1, 2, ... members.

        Returns
        -------
        ndarray of shape (members,), with `plot`
            Entry k - 1 is the out-of-bag error that a fit of k members has.
        """
        bag, sums = self._one_bag, Accumulator.empty(self._target)
        losses, errors = np.full(bag.plan.n_rows, np.nan), np.empty(len(bag.members))
        masks = lru_cache(1)(bag.plan.masks)
        for member in range(len(errors)):
            self._evaluation(bag).run(bag.members, one := range(member, member + 1), masks, sums)
            rows = np.flatnonzero(masks(one))
            outputs = bag.corrected(sums.total.take(rows, axis=0) / sums.weight[rows, None])
            losses[rows] = self._target[rows].losses(outputs)
            errors[member] = average(losses, self._weights)
        return Curve(errors if bag.is_judged else errors * np.nan, self._classify)

    def members_needed(self, tol: float = 0.01) -> int:
        """How many members bring the squared or Brier loss close to that of infinitely many.

        Parameters
        ----------
        tol : float, default=0.01
            The excess that is allowed, as a share of that loss.

        Returns
        -------
        int
            At most 20 / `tol`, with a warning: if that loss is zero, no number is enough.
        """
        if isinstance(tol, bool) or not isinstance(tol, Real) or not 1e-12 < tol < math.inf:
            raise ValueError(f"tol must be a share above 0, such as 0.01, not {tol!r}.")
        needed, most = self._moments.members_needed(tol), math.ceil(MAX_AUTO_MEMBERS * TOLERANCE / tol)
        if math.isnan(needed):
            raise ValueError(
                "No row was out-of-bag twice, so members cannot be compared. Raise n_estimators."
            )
        if needed > most:
            message = f"The members' variance is nearly all of their loss, so the answer is capped at {most}."
            warnings.warn(message, stacklevel=2)
        return int(min(needed, most))

    def importance(self, random_state: Any = 0, *, scoring: Any = None, pos_label: Any = None) -> Importance:
        """What is lost when a column is shuffled: by default, the rise in a member's or a blend's error.

        Parameters
        ----------
        random_state : int, RandomState or Generator, default=0
            Seeds the shuffles.
        scoring : str or callable, optional
            A scikit-learn scorer or its name. The result is then the fall in the whole model's out-of-bag
            score. That is slower, and suits a rare class, of which the error rate says little.
        pos_label : label, optional
            As for `score`.

        Returns
        -------
        Importance
            With `names`, `mean` and `standard_error`, in the order of the columns, and `plot`.
        """
        names, seed = column_names(self._bag, self._X), read_seed(random_state)
        if scoring is None and pos_label is None:
            if isinstance(self._bag, Bag):
                mean, error = permutation_importance(self._bag, self._data, self._target, seed, self._threads)
            else:
                mean, error = self._falls(self._minus_loss, np.arange(len(names)), seed)
            return Importance(names, mean, error, f"rise in {loss_name(self._classify)}", self._classify)
        mean, error = self._falls(self._scorer(scoring, pos_label), np.arange(len(names)), seed)
        name = "accuracy" if scoring is None else scoring if isinstance(scoring, str) else "score"
        return Importance(names, mean, error, f"fall in {name}", False)

    def row_values(self) -> RowValues:
        """How well each row agrees with the others (Kwon and Zou 2023). A wrong label gives a low value.

        Returns
        -------
        ndarray of shape (rows,), with `plot`
            Over the members that left the row out, the share that were right, or minus their mean squared
            error. NaN if none did.
        """
        return RowValues(self._classify - self._member_losses, self._classify)

    def decomposition(self) -> Decomposition:
        """Split a member's squared or Brier loss into the bag's and the variance between the members.

        Returns
        -------
        Decomposition
            With `member_error`, `ensemble_error`, `variance` and `plot`.
        """
        member, ensemble, _, shares = self._moments.losses()
        parts = (shares @ part * self._moments.scale for part in (ensemble, np.maximum(member - ensemble, 0)))
        ensemble_error, variance = (float(part) if self._bag.is_judged else math.nan for part in parts)
        return Decomposition(ensemble_error + variance, ensemble_error, variance, self._classify)

    def error_632plus(self) -> float:
        """The .632+ estimate of the error of the learner alone, which is fitted once to all rows.

        Returns
        -------
        float
            An error rate or mean squared error.
        """
        bag, plan = self._one_bag, self._bag.plan
        is_bootstrap = plan.replace and plan.n_draws == plan.n_units and plan.n_features is None
        if not is_bootstrap or plan.traits.balances:
            warnings.warn(
                "The .632+ estimate is for members fitted to full bootstrap samples of all columns. These "
                "draws differ, so it may be far off.",
                stacklevel=2,
            )
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit gave them
            data = PreparedData(
                self._X, self._target, plan.weights, plan.groups, {}, plan.traits.block_length
            )
            learner = bag.learner(bag.estimator, data, self._threads)
        unseen = average(self._member_losses, self._weights) if bag.is_judged else math.nan
        return error_632plus(learner, self._target, self._weights, plan.draw(0).seed, unseen)

    def plot(self, ax: Any = None) -> Any:
        """Draw the curve, and return the Matplotlib axes."""
        return self.curve().plot(ax)

    @property
    def _one_bag(self) -> Bag:
        if not isinstance(self._bag, Bag):
            raise TypeError(
                "This compares the members of one bag, and an automatic bag blends several. Ask it of one of "
                "them: bagging.out_of_bag(model.bags_[name], X, y)."
            )
        return self._bag

    def _evaluation(self, bag: Bag) -> Evaluation:
        return Evaluation(bag.plan, self._data, self._target, bag.voting, self._threads)

    def _minus_loss(self, outputs: Floats, rows: Ints) -> float:
        return -average(self._target[rows].losses(outputs[rows]), self._weights[rows])

    def _minus_squared_loss(self, outputs: Floats, rows: Ints) -> float:
        """Of classes it is the Brier loss, which shows a change that the error rate is too coarse for."""
        return -average(squared(self._target[rows].errors(outputs[rows])), self._weights[rows])

    def _scorer(self, scoring: Any, pos_label: Any) -> Score:
        scoring = "accuracy" if scoring is None else scoring
        return lambda outputs, rows: score_outputs(
            outputs[rows], self._target[rows], self._weights[rows], scoring, pos_label
        )

    def _falls(self, score: Score, columns: Ints, seed: int) -> tuple[Floats, Floats]:
        votes = votes_of(self._bag, self._data, self._target, self._threads)
        return falls_in_score(votes, score, self._rows, self._bag.plan.independent_units(), columns, seed)

    @cached_property
    def _unjudged(self) -> str:
        """Why the figures are off or missing, if rows that matter were never out-of-bag."""
        return self._bag.unjudged.explain(self._bag.plan, self._target) if self._bag.unjudged else ""

    @cached_property
    def _tried(self) -> tuple[Moments, Floats]:
        """One pass over the members: their moments, and each row's sum of their losses."""
        bag = self._one_bag
        moments, losses = Moments(self._target, bag.plan), np.zeros(bag.plan.n_rows)
        for member, rows in bag.plan.left_out(range(len(bag.members))):
            outputs = bag.members.predict(member, self._data, rows, hard=bag.hard)
            moments.add(rows, outputs)
            losses[rows] += self._target[rows].losses(outputs)
        return moments, losses

    @property
    def _moments(self) -> Moments:
        return self._tried[0]

    @property
    def _member_losses(self) -> Floats:
        moments, losses = self._tried
        return losses / np.where(moments.count > 0, moments.count, np.nan)

    @cached_property
    def _errors(self) -> Baselines:
        return compare_errors(self._bag, self._data, self._target)

    def _columns(self) -> dict[str, Any]:
        errors = self._errors
        own = (
            {"The bag": errors.bag, "One member": errors.member}
            if isinstance(self._bag, Bag)
            else {"The blend": errors.bag}
        )
        return {"name": [*own, "A constant guess"], "error": [*own.values(), errors.constant]}

    def _sheet(self) -> Sheet:
        named = zip(*self._columns().values(), strict=True)
        rows = [(who, figure(error, percent=self._classify)) for who, error in named]
        members, scored = counted(self._bag.n_members, "member"), counted(len(self._rows), "row")
        title = f"Out-of-bag results of {members} on {scored}"
        return Sheet(title, ["", loss_name(self._classify).capitalize()], rows, self._unjudged)
