"""Inner cross-validation that keeps the copies of a row together.

A plain splitter would put one copy of a row in a learning fold and another in the test fold, and a
search would then pick whatever memorises best.
"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import sklearn
from scipy import sparse
from sklearn.model_selection import check_cv
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object

from bagging._data import count_rows, take_rows
from bagging._util.arrays import runs
from bagging._util.types import Bools, Ints, Table

_ENCODER_TAKES_SPLITTER = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 9)


def find_splitters(estimator: Any, params: dict[str, Any], *, repeats: bool) -> dict[str, Any]:
    """The `cv` parameters, at any depth, that a `DistinctFolds` must stand in for."""
    found = {}
    for name, cv in params.items():
        path, _, last = name.rpartition("__")
        is_encoder = isinstance(params.get(path, estimator), TargetEncoder)
        if last != "cv" or isinstance(cv, str | bool) or (is_encoder and not _ENCODER_TAKES_SPLITTER):
            continue
        if hasattr(cv, "split") or isinstance(cv, Iterable) or (is_count(cv) and repeats):
            found[name] = cv
    return found


def is_count(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


@dataclass(frozen=True, eq=False, repr=False)
class DistinctFolds:
    """Runs `cv` on a member's distinct rows, then gives every copy the fold of its row."""

    cv: Any
    rows: Ints  # the learning row behind each of the member's rows, in rising order
    groups: Ints | None  # of the member's rows
    classify: bool
    seed: int

    def get_n_splits(self, X: Table = None, y: Any = None, groups: Any = None) -> int:
        return check_cv(self.cv).get_n_splits() if X is None else sum(1 for _ in self.split(X, y, groups))

    def split(self, X: Table, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        # Inside another splitter's fold, only the values tell which rows are copies.
        is_whole_draw = count_rows(X) == len(self.rows)
        is_first = np.diff(self.rows, prepend=-1) > 0 if is_whole_draw else _differs_from_previous(X, y)
        firsts = np.flatnonzero(is_first)
        copies = np.diff(firsts, append=len(is_first))
        if groups is None and is_whole_draw:
            groups = self.groups
        for fold in self._split_distinct(X, y, groups, firsts):
            train, test = (runs(firsts[part], copies[part]) for part in fold)
            yield train, test

    def _split_distinct(self, X: Table, y: Any, groups: Any, firsts: Ints) -> Iterable[Any]:
        if isinstance(self.cv, Iterable):  # positions in the whole learning set
            return ([np.isin(self.rows[firsts], part) for part in fold] for fold in self.cv)
        y = None if y is None else np.asarray(y)[firsts]
        cv = copy.copy(check_cv(self.cv, y, classifier=self.classify))
        if getattr(cv, "random_state", 0) is None:
            cv.random_state = self.seed
        if groups is not None and get_routing_for_object(cv).consumes("split", ["groups"]):
            return cv.split(take_rows(X, firsts), y, np.asarray(groups)[firsts])
        return cv.split(take_rows(X, firsts), y)


def _differs_from_previous(X: Table, y: Any) -> Bools:
    differs = np.zeros(count_rows(X), bool)
    differs[0] = True
    for values in (X,) if y is None else (X, y):
        if sparse.issparse(values):
            differs[1:] |= np.ravel((values[1:] != values[:-1]).sum(axis=1)) > 0
        else:
            cells = np.asarray(values).reshape(len(differs), -1)
            cells = cells.astype(str) if cells.dtype == object else cells
            is_known = cells == cells
            differs[1:] |= ((cells[1:] != cells[:-1]) & (is_known[1:] | is_known[:-1])).any(axis=1)
    return differs
