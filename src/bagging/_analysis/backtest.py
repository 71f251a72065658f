"""`backtest`: the error on later rows, which out-of-bag results understate when the world drifts."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.base import is_classifier

from bagging._analysis.baselines import loss_of
from bagging._analysis.periods import Period, cut_periods, read_times, time_text
from bagging._analysis.trials import LEVEL, Backtest, Trial
from bagging._core import Classification, Regression, Survival, Target, Task
from bagging._data import PreparedData, read_weights, take_rows
from bagging._ensemble import unwatched
from bagging._estimators import EnsembleModel
from bagging._util.arguments import refusal
from bagging._util.types import Floats, Ints, Table
from bagging._util.words import counted


def backtest(
    estimator: Any,
    X: Table,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    n_splits: int = 3,
) -> Backtest:
    """Try an estimator on the latest periods of a table, after fitting a clone to the rows before each.

    Parameters
    ----------
    estimator : classifier with probabilities, or regressor
        Fitted or not. It is left as it is. The clones get its threshold, if it has one.
    X, y : table and array-like
        The rows, in any order if `time` is given.
    sample_weight, groups : array-like of shape (rows,), optional
        For the fits. The weights count in the scores too. A group may have both earlier and later rows.
        Without groups, the fit for a period gets no copies of that period's rows.
    time : str or array-like of shape (rows,), optional
        A column of X, or a value for each row: dates, numbers, or periods such as "2024-03". By default,
        the order of the rows. Rows without a time are left out.
    n_splits : int, default=3
        The number of periods. Each has about a tenth of the rows, and together they have at most about
        half. Rows of one time stay together, so a table of few times gets fewer periods.

    Returns
    -------
    Backtest
        With `score`, `thresholds`, `plot`, and `to_frame` with a line for each period.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import RandomForestRegressor
    >>> X = np.random.default_rng(0).random((300, 3))
    >>> backtest(RandomForestRegressor(random_state=0), X, X[:, 1]).score() > 0.9
    True
    """
    return run_backtest(estimator, X, y, sample_weight, groups, time, n_splits)


def fit_here(model: Any, *data: Any, **arguments: Any) -> Any:
    return model.fit(*data, **arguments)


def run_backtest(
    estimator: Any,
    X: Table,
    y: Any,
    sample_weight: Any,
    groups: Any,
    time: Any,
    n_splits: int = 3,
    fit: Callable[..., Any] = fit_here,
) -> Backtest:
    """Do what `backtest` says. `fit` takes a clone and the arguments of its `fit`."""
    if not isinstance(n_splits, Integral) or n_splits < 1:
        raise refusal("n_splits", n_splits, "a whole number of at least 1")
    task_type = _task_type(estimator)
    data = PreparedData.read(
        X, y, sample_weight, groups, task_type=task_type, multi_output=task_type.has_residuals
    ).with_copies()
    X = data.X
    task = replace(data.target.task, loss=loss_of(estimator, data.target.task))
    target = Target(task, data.target.values)
    n_rows = len(target)
    weights = read_weights(sample_weight, n_rows)  # in the user's unit, which matters to other libraries
    by_row = {"sample_weight": weights, "groups": data.given_groups}
    row_weights = np.ones(n_rows) if weights is None else weights
    times = read_times(time, X)
    if times.null_count():
        missing = counted(times.null_count(), "row")
        warnings.warn(f"The backtest leaves out {missing} without a time.", stacklevel=3)

    has_threshold = isinstance(estimator, EnsembleModel) and hasattr(estimator, "threshold_")
    rule = estimator._fitted().threshold if has_threshold else None
    positive = task.classes.tolist().index(estimator.classes_[rule.positive]) if rule else None

    def try_on(period: Period) -> Trial:
        earlier = period.earlier
        arguments = {name: values[earlier] for name, values in by_row.items() if values is not None}
        model = clone(estimator)
        try:
            fit(model, take_rows(X, earlier), target[earlier].original, **arguments)
        except ValueError as error:
            start = time_text(period.start)
            error.add_note(f"This is the backtest's fit to the {len(earlier):,} rows before {start}.")
            raise
        if rule:
            with suppress(ValueError):  # the earlier rows lack that class
                model.set_threshold(rule.level, estimator.classes_[rule.positive])
        return _trial(model, take_rows(X, period.rows), target, row_weights, period)

    periods = [own.without_copies(data.copies) for own in cut_periods(times, row_weights, int(n_splits))]
    with unwatched(), warnings.catch_warnings(action="ignore", category=UserWarning):  # as for all rows
        trials = [try_on(period) for period in periods]
    return Backtest(times.name, periods, trials, positive, _known_share(periods, data.given_groups))


def _known_share(periods: list[Period], groups: Ints | None) -> float:
    """Find the share of the later rows whose group has earlier rows too."""
    if groups is None:
        return 0.0
    return float(np.concatenate([np.isin(groups[own.rows], groups[own.earlier]) for own in periods]).mean())


def _task_type(estimator: Any) -> type[Task]:
    if getattr(estimator, "_task_type", None) is Survival:
        raise ValueError(
            "A backtest cannot judge survival: the follow-up of an earlier row runs past the cut, so a fit "
            "to the earlier rows would know the future. Censor them at the cut, and score the later rows."
        )
    is_estimator = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    if not is_estimator or not hasattr(estimator, "predict_proba" if is_classifier(estimator) else "predict"):
        raise TypeError(
            f"estimator must be a classifier with probabilities or a regressor, not {estimator!r:.60}."
        )
    return Classification if is_classifier(estimator) else Regression


def _trial(model: Any, X: Table, target: Target, weights: Floats, period: Period) -> Trial:
    """X has the period's rows, and the target and the weights are those of all rows."""
    task = target.task
    shares = weights[period.earlier] / weights[period.earlier].sum()
    constant = task.loss.best_constant(target[period.earlier].as_outputs(), shares)
    n_rows = len(period.rows)
    chosen: Ints = np.zeros(n_rows, np.intp)
    ends = np.full((n_rows, 2), np.nan)
    if task.classify:
        outputs = np.zeros((n_rows, task.n_outputs))  # a class that the earlier rows lack stays at zero
        outputs[:, np.searchsorted(task.classes, model.classes_)] = model.predict_proba(X)
        chosen = np.searchsorted(task.classes, model.predict(X))
    else:
        outputs = np.reshape(model.predict(X), (n_rows, task.n_outputs))
    if task.has_residuals and isinstance(model, EnsembleModel):
        with suppress(ValueError):  # a fit without out-of-bag results, or with too few rows
            ends = model.predict_interval(X, LEVEL).reshape(n_rows, -1, 2)[:, 0]
    guesses = np.tile(constant, (n_rows, 1))
    return Trial(target[period.rows], weights[period.rows], outputs, guesses, chosen, ends)
