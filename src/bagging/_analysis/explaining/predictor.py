"""Any fitted model as a function from encoded rows to outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.utils.validation import check_is_fitted

from bagging._core import (
    Classification,
    Regression,
    Task,
    Threshold,
    choose_classes,
    is_pairwise,
    vote_weights,
)
from bagging._data import Columns, Header, Summary, as_table, copy_of, count_rows, take_rows
from bagging._ensemble import Bag, Ensemble, unwatched
from bagging._learners.base import Members
from bagging._state import Model
from bagging._util.arrays import chunks
from bagging._util.fitted import check_can_predict
from bagging._util.threads import thread_count
from bagging._util.types import Array, Floats, Ints, Table

CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Predictor:
    task: Task
    header: Header
    columns: Columns | None
    encode: Callable[[Table], Any]  # in a form that a `Mixer` takes
    outputs: Callable[[Any], Floats]
    threads: int = 1
    predict: Callable[[Table], Array] | None = None  # of a classifier that may have a threshold of its own
    threshold: Threshold | None = None  # of the package's own model, if `predict` is None
    summary: Summary | None = None  # of the learning set's columns
    part_outputs: Callable[..., Floats] | None = None  # if a `part` of the members can stand in for all
    # If the outputs are the members' weighted mean, times any prior:
    members: Members | None = None
    weights: Floats | None = None
    hard: bool = False
    prior: Floats | None = None

    @property
    def n_columns(self) -> int:
        return self.header.n_columns or 0

    @property
    def combines(self) -> bool:
        """Whether a derived column has several sources."""
        return bool(self.columns and self.columns.layout.combined)

    @property
    def is_additive(self) -> bool:
        """Whether the outputs are a sum of one term for each input."""
        return self.members is not None and self.members.is_additive and not self.combines

    def part(self, number: int) -> "Predictor":
        """Make the model of one part of the members."""
        assert self.part_outputs
        return replace(self, outputs=partial(self.part_outputs, part=number))

    def outputs_of(self, n_rows: int, make: Callable[[Ints], Any]) -> Floats:
        """For the encoded rows that `make` gives for their numbers, a chunk at a time."""
        outputs = np.empty((n_rows, self.task.n_outputs))
        for rows in chunks(n_rows, CELLS_AT_ONCE // (self.n_columns + self.task.n_outputs)):
            outputs[rows] = self.outputs(make(np.arange(rows.start, rows.stop)))
        return outputs

    def predicted(self, X: Table, outputs: Floats) -> Ints:
        """The position of each row's class; 0 if there is no such thing."""
        if not isinstance(self.task, Classification):
            return np.zeros(len(outputs), np.intp)
        if self.predict is None:
            return choose_classes(outputs, self.threshold)
        with unwatched():
            return (self.predict(X)[:, None] == self.task.classes).argmax(axis=1)

    def all_outputs(self, data: Any) -> Floats:
        return self.outputs_of(count_rows(data), lambda rows: take_rows(data, rows))


def predictor_of(model: Any, X: Table) -> Predictor:
    """X is rows that the model takes, from `as_table`."""
    if not hasattr(model, "predict"):
        raise TypeError(f"model must be a fitted classifier or regressor, not {type(model).__name__}.")
    if isinstance(model, FrozenEstimator):
        return predictor_of(model.estimator, X)
    if isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):  # it changes no probability
        check_can_predict(model)
        inner = predictor_of(getattr(model, "estimator_", model.estimator), X)
        return replace(inner, predict=lambda rows: model.predict(copy_of(inner.header.align(rows))))
    is_own = isinstance(model, Model)
    if (model._fitted().header if is_own else Header.of(X)).n_columns is None or is_pairwise(model):
        raise ValueError(
            "This needs a table with a column for each input, and not texts, records or a precomputed "
            "kernel. Turn them into columns before the model."
        )
    return _mixable(_own(model._fitted(), getattr(model, "n_jobs", None))) if is_own else _foreign(model, X)


def summarised(model: Any) -> tuple[Ensemble, Summary]:
    """Find a model's ensemble and its summary of the columns, or say why there is none."""
    if isinstance(model, FrozenEstimator | FixedThresholdClassifier | TunedThresholdClassifierCV):
        return summarised(getattr(model, "estimator_", model.estimator))
    ensemble = model._fitted() if isinstance(model, Model) else None
    if not isinstance(ensemble, Ensemble):
        raise TypeError(
            "Only a bag, a forest or an automatic bag keeps a summary of its columns, "
            f"and this is a {type(model).__name__}."
        )
    ensemble.check_columns()
    if ensemble.summary is None:
        raise ValueError(
            "This model has no summary of its columns. Older versions kept none, so fit it again. A sparse "
            "table of thousands of columns gets none, and nor does one that only its members can read."
        )
    return ensemble, ensemble.summary


def _mixable(model: Predictor) -> Predictor:
    """Encode the rows with all that is needed to combine their inputs anew."""
    if model.columns is None or not model.combines:
        return model
    wide = model.columns.covering()
    pick = model.columns.picker(wide)

    def picking(outputs: Any) -> Any:
        return outputs and (lambda data, **options: outputs(pick(data), **options))

    model = replace(model, outputs=picking(model.outputs), part_outputs=picking(model.part_outputs))
    return replace(model, columns=wide, encode=wide.encode)


def _own(state: Members | Ensemble, n_jobs: int | None) -> Predictor:
    about = state.task, state.header, state.columns, state.encode
    if isinstance(state, Members):
        return Predictor(
            *about, partial(state.predict, 0), thread_count(None), members=state, weights=np.ones(1)
        )
    model = Predictor(*about, partial(state.outputs, n_jobs=n_jobs), state.count_threads(n_jobs))
    model = replace(model, threshold=state.threshold, summary=state.summary)
    if state.has_parts:
        model = replace(model, part_outputs=partial(state.outputs, n_jobs=1))
    if not isinstance(state, Bag) or state.is_linked:
        return model
    weights = vote_weights(state.member_weights)
    return replace(model, members=state.members, weights=weights, hard=state.hard, prior=state.prior)


def _foreign(model: Any, X: Table) -> Predictor:
    """A pipeline or a calibrated classifier, say."""
    check_is_fitted(model)
    if is_classifier(model) and not hasattr(model, "predict_proba"):
        raise TypeError(f"It is probabilities that are explained, and this {type(model).__name__} has none.")
    predict = model.predict_proba if is_classifier(model) else model.predict
    names = getattr(model, "feature_names_in_", None)
    header = Header.of(X) if names is None else Header(len(names), tuple(names))

    def encode(table: Table) -> Table:
        return header.align(as_table(table))

    def outputs(data: Table) -> Floats:
        with unwatched():
            result = predict(copy_of(data))
        if isinstance(result, list):
            raise TypeError(f"Cannot explain a {type(model).__name__} with several targets of classes.")
        return np.asarray(result, np.float64).reshape(count_rows(data), -1)

    width = outputs(encode(take_rows(X, slice(1)))).shape[1]
    task = Classification.of(np.asarray(model.classes_)) if is_classifier(model) else Regression(width)
    return Predictor(
        task, header, None, encode, outputs, predict=lambda rows: model.predict(copy_of(encode(rows)))
    )
