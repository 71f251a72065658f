"""Forward selection behind the learner seam."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bagging._core import assign_folds
from bagging._data import Encoding, PreparedData
from bagging._learners.base import Draw, Learner, features_of
from bagging._learners.selection.kernels import enter, triangle
from bagging._learners.selection.members import Selections, complete
from bagging._util.arguments import check_argument, check_flag, is_whole
from bagging._util.types import Array, Floats, Ints

_FOLDS = 10
_CELLS_PER_BATCH = 2**17
_COLLINEAR = 1e-9  # an input with less than this share of its length left is spanned by those that entered
_ROUNDING = 2.0**-48  # of a value's own size


class WeightedDraw(NamedTuple):
    """A draw as a least-squares problem: the rows are centred, then scaled by the roots of their weights."""

    table: Floats
    rows: Ints  # of the learning set
    places: Ints  # the table's columns among those of the learner's
    centre: Floats
    floors: Floats  # sums of squares that are only rounding error


class SelectionLearner(Learner):
    """Scales the table once, and selects columns for each draw."""

    members = Selections

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        _check_arguments(estimator)
        super().__init__(estimator, prepared, threads)
        data, target = complete(self.data, self.columns), prepared.target
        self.n_targets = target.n_outputs
        # Column 0 is the intercept's, and is zero without one. The targets come last.
        self.table = np.column_stack(
            [np.full(len(data), float(estimator.fit_intercept)), data, target.values]
        )
        # A power of two changes no digit, and keeps the squares of huge and tiny values in range.
        largest = np.maximum(self.table.max(axis=0), -self.table.min(axis=0))
        largest[-self.n_targets :] = largest[-self.n_targets :].max()
        self.units = np.ldexp(0.5, np.frexp(largest)[1])
        self.table /= self.units
        self.kinds = _number_distinct_rows(self.table) if estimator.n_features is None else None
        self.batch_size = max(_CELLS_PER_BATCH // self.table.size, 1)

    @classmethod
    def encoding(cls, estimator: Any) -> Encoding:
        return Encoding(categorical=None, derives=False)  # its coefficients are by the user's columns

    def fit(self, draws: Sequence[Draw]) -> Selections:
        coefs, intercepts = zip(*map(self._fit, draws), strict=True)
        return Selections(
            self.template, self.columns, self.task, np.array(coefs), np.array(intercepts), features_of(draws)
        )

    def path(self, draw: Draw) -> tuple[Floats, Floats]:
        """The (sizes, targets, columns) coefficients and (sizes, targets) intercepts, from size 0 on."""
        sample, size = self._sample(draw), self._largest_size()
        order, path = self._enter(sample, size)
        return self._terms(sample, order, path[np.minimum(np.arange(size + 1), len(path) - 1)])

    def _fit(self, draw: Draw) -> tuple[Floats, Floats]:
        sample, size = self._sample(draw), self._largest_size()
        if self.kinds is not None:
            folds = self._folds(sample, self.kinds)
            sample, size = sample._replace(table=np.concatenate(folds)), self._best_size(folds, sample.floors)
        order, path = self._enter(sample, size)
        coefs, intercepts = self._terms(sample, order, path[-1:])
        return coefs[0], intercepts[0]

    def _largest_size(self) -> int:
        size, n_columns = self.template.n_features, self.data.shape[1]
        return n_columns if size is None else min(int(size), n_columns)

    def _sample(self, draw: Draw) -> WeightedDraw:
        rows, places = np.flatnonzero(draw.counts), np.arange(self.table.shape[1])
        if draw.features is None:
            table = self.table[rows]
        else:
            places = np.concatenate([[0], 1 + np.unique(draw.features), places[-self.n_targets :]])
            table = self.table[np.ix_(rows, places)]
        shares = draw.counts[rows] / draw.counts.max()
        shares /= shares.sum()
        centre = np.zeros(len(places))
        if self.template.fit_intercept:  # only for accuracy: column 0 takes up whatever mean is left
            centre[1:] = np.einsum("i,ij->j", shares, table)[1:]
            table -= centre
        table *= np.sqrt(shares)[:, None]
        squares = np.einsum("ij,ij->j", table, table)
        floors = _ROUNDING**2 * (squares + centre**2)
        floors[: -self.n_targets] += _COLLINEAR**2 * squares[: -self.n_targets]
        return WeightedDraw(table, rows, places, centre, floors)

    def _enter(self, sample: WeightedDraw, size: int) -> tuple[Ints, Floats]:
        # The triangle costs about as much as a quarter of the steps, and makes each of them almost free.
        table = _shortened(sample.table) if 4 * size > sample.table.shape[1] else sample.table
        return enter(table, len(table), sample.floors, self.n_targets, min(size, len(table)))[:2]

    def _folds(self, sample: WeightedDraw, kinds: Ints) -> list[Floats]:
        """Equal rows stay together. The folds depend on the rows alone, not on their order or a seed."""
        distinct, kind = np.unique(kinds[sample.rows], return_inverse=True)
        fold = assign_folds(np.random.default_rng(0), len(distinct), _FOLDS)[kind]
        return [_shortened(sample.table[fold == k]) for k in range(fold.max() + 1)]

    def _best_size(self, folds: list[Floats], floors: Floats) -> int:
        """The smallest size with the least cross-validated error."""
        n_rows = sum(map(len, folds))
        size = min(self._largest_size(), n_rows)
        total = np.zeros(size + 1)
        for k, held in enumerate(folds if len(folds) > 1 else []):
            fitted = _shortened(np.concatenate(folds[:k] + folds[k + 1 :]))
            errors = enter(np.concatenate([fitted, held]), len(fitted), floors, self.n_targets, size)[2]
            total += errors[np.minimum(np.arange(size + 1), len(errors) - 1)]
        return int(total.argmin())

    def _terms(self, sample: WeightedDraw, order: Ints, path: Floats) -> tuple[Floats, Floats]:
        """Coefficients and intercepts in the units of the data, from those of `enter`."""
        inputs, unit = sample.places[order[1:]], self.units[-1]
        slopes = path[:, 1:].transpose(0, 2, 1)
        coefs = np.zeros((len(path), self.n_targets, self.data.shape[1]))
        coefs[..., inputs - 1] = slopes * (unit / self.units[inputs])
        level = sample.centre[-self.n_targets :] + path[:, 0]
        return coefs, unit * (level - (slopes * sample.centre[order[1:]]).sum(axis=2))


def _check_arguments(estimator: Any) -> None:
    size = estimator.n_features
    is_valid = size is None or (is_whole(size) and int(size) >= 0)
    check_argument(estimator, "n_features", is_valid, "None or a whole number of at least 0")
    check_flag(estimator, "fit_intercept")


def _shortened(table: Floats) -> Floats:
    """A table with the same sums of products, and not many more rows than columns."""
    return triangle(table) if len(table) > 2 * table.shape[1] else table


def _number_distinct_rows(table: Floats) -> Ints:
    """Each row's rank among the distinct rows, sorted from the last column to the first."""
    ranks: Array = np.zeros(len(table), np.int64)
    for column in table.T[::-1]:
        ranks = np.unique(
            ranks * len(table) + np.unique(column, return_inverse=True)[1], return_inverse=True
        )[1]
        if ranks.max() == len(table) - 1:
            break
    return ranks
