"""Any estimator with `fit` and `predict`, as a `Learner`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn import clone, get_config
from sklearn.dummy import DummyClassifier
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from bagging._core import Task, is_pairwise
from bagging._data import Header, PreparedData, take_columns, take_params, take_rows
from bagging._learners.adapter.folds import DistinctFolds, find_splitters, is_count
from bagging._learners.adapter.input_forms import InputForm, in_form, input_forms
from bagging._learners.adapter.members import AdaptedMembers, Member
from bagging._learners.base import Draw, Learner
from bagging._util.blas import one_blas_thread
from bagging._util.types import Ints


class Adapter(Learner):
    """Fits a fresh copy of the estimator to each member's own rows."""

    members = AdaptedMembers
    releases_gil = predicts_quickly = False
    takes_params = True

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        super().__init__(estimator, prepared, threads)
        self.target, self.groups, self.y = prepared.target, prepared.given_groups, prepared.target.original
        self.header, self.pairwise = Header.of(self.data), is_pairwise(estimator)
        if self.pairwise and self.header.n_columns != len(self.y):
            raise ValueError(
                f"A precomputed kernel or distance matrix must be square, not {np.shape(self.data)}."
            )
        params = estimator.get_params() if hasattr(estimator, "get_params") else {}
        self.takes_weights = _takes_weights(estimator, params)
        self.seeded = sorted(name for name in params if name.rpartition("__")[2] == "random_state")
        self.class_weights = {
            name: _by_label(value, self.task)
            for name, value in params.items()
            if name.endswith("class_weight") and isinstance(value, dict)
        }
        self.splitters = find_splitters(estimator, params, repeats=not self.takes_weights)
        has_counts = any(map(is_count, self.splitters.values()))
        self.forms = input_forms(estimator, self.data, self.task, has_fold_counts=has_counts)

    @classmethod
    def encoding(cls, estimator: Any) -> None:
        return None

    def fit(self, draws: Sequence[Draw]) -> AdaptedMembers:
        with one_blas_thread():
            members = tuple(self._fit_member(draw) for draw in draws)
        return AdaptedMembers(members, self.header, self.task)

    def _fit_member(self, draw: Draw) -> Member:
        distinct = np.flatnonzero(draw.counts)
        rows = distinct if self.takes_weights else np.repeat(distinct, draw.counts[distinct])
        columns = rows if self.pairwise else draw.features
        seen = np.flatnonzero(np.bincount(self.target.values[rows])) if self.task.classify else None
        errors = []
        for form in self.forms:
            try:
                member = self._fit_as(form, rows, columns, seen, draw)
            except MemoryError:
                raise
            except Exception as error:
                errors.append(error)
                continue
            if errors:  # the next member starts with the form that worked
                self.forms = sorted(self.forms, key=lambda other: other != form)
            return member
        if seen is not None and str(errors[1]) != str(errors[0]):
            errors[0].add_note(f"With the labels 0, 1, ... it fails too: {errors[1]}")
        errors[0].add_note(
            f"Raised by a member of the bag ({type(self.template).__name__}), "
            f"whose draw has {len(distinct)} distinct rows of {len(self.y)}."
        )
        raise errors[0]

    def _fit_as(
        self, form: InputForm, rows: Ints, columns: Ints | None, seen: Ints | None, draw: Draw
    ) -> Member:
        X, y = take_columns(take_rows(self.data, rows), columns), self.y[rows]
        if seen is not None and len(seen) == 1:
            return Member(DummyClassifier().fit(X, y), columns, seen)
        if seen is not None and form.numbered:
            y = np.searchsorted(seen, self.target.values[rows])
        estimator = self._fresh_estimator(form, rows, seen, draw.seed)
        estimator.fit(in_form(X, form.table), y, **self._member_params(estimator, rows, draw.counts))
        if self.splitters:
            estimator.set_params(**self.splitters)
        return Member(estimator, columns, seen, form.table, form.numbered)

    def _fresh_estimator(self, form: InputForm, rows: Ints, seen: Ints | None, seed: int) -> Any:
        estimator = clone(self.template, safe=False)
        changes: dict[str, Any] = {
            name: (seed + k * 0x9E3779B9) % 2**31 for k, name in enumerate(self.seeded)
        }
        for name, cv in self.splitters.items():
            if not (form.own_folds and is_count(cv)):
                groups = None if self.groups is None else self.groups[rows]
                changes[name] = DistinctFolds(cv, rows, groups, self.task.classify, seed)
        if seen is not None and self.class_weights:
            absent = np.delete(self.task.classes, seen).tolist()  # scikit-learn refuses weights for these
            numbers = {label: k for k, label in enumerate(self.task.classes[seen].tolist()) if form.numbered}
            for name, weights in self.class_weights.items():
                changes[name] = {
                    numbers.get(label, label): weight
                    for label, weight in weights.items()
                    if label not in absent
                }
        if changes:
            estimator.set_params(**changes)
        elif hasattr(estimator, "random_state") and not hasattr(estimator, "get_params"):
            estimator.random_state = seed
        return estimator

    def _member_params(self, estimator: Any, rows: Ints, counts: Ints) -> dict[str, Any]:
        params = take_params(self.prepared.fit_params, len(self.y), rows)
        if self.takes_weights:
            params["sample_weight"] = counts[rows].astype(np.float64)
        if self.groups is not None and _takes(estimator, "groups"):
            params["groups"] = self.groups[rows]
        return params


def _by_label(class_weight: dict[Any, float], task: Task) -> dict[Any, float]:
    """scikit-learn's bags give their members class numbers, so scripts for them weight 0, 1, ..."""
    if not task.classify or set(class_weight) != set(range(task.n_outputs)):
        return class_weight
    return {label: class_weight[number] for number, label in enumerate(task.classes.tolist())}


def _takes(estimator: Any, name: str) -> bool:
    if get_config()["enable_metadata_routing"] and hasattr(estimator, "get_metadata_routing"):
        return bool(get_routing_for_object(estimator).consumes("fit", [name]))
    return has_fit_parameter(estimator, name)


def _takes_weights(estimator: Any, params: Mapping[str, Any]) -> bool:
    """A wrapper such as a vote or a calibration takes weights only if the learners inside it do."""
    inner = [value for value in params.values() if hasattr(value, "fit") and hasattr(value, "predict")]
    return all(_takes(learner, "sample_weight") for learner in (estimator, *inner))
