"""Categories of many levels, read as numbers: each level's mean target (Micci-Barreca 2001).

Among thousands of levels, some subset always fits the noise. A mean for each level is one number instead. It
is shrunk towards the mean of all rows, by as much as the levels' differences are likely to be chance.

A learning row gets the means of the other folds. With its own target in its mean, the column would look
better than it is, both to the members and to the out-of-bag score. Even so, a chance agreement between
two folds shows in the rows of both, so a member can learn it from one and be right on the other. A column
therefore gets means only if its folds agree more than chance explains.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._data.derived.base import Derived, Input, Learning
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats, Ints

_FOLDS = 10
_POWER_STEPS = 30
_MIN_AGREEMENT = 2.5  # standard errors, which one column of noise in a hundred reaches


@dataclass(frozen=True, eq=False)
class TargetMeans(Derived):
    """The means stand in the place of a category that has more levels than the learner takes."""

    means: Floats  # for each level, from all rows

    found_in = "category"
    uses_target = True

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        if not learning or learning.max_categories is None or len(column.levels) <= learning.max_categories:
            return None
        return cls((column.position,), _fitted(column, learning)[0], replaces=True)

    def names(self, *sources: str) -> list[str]:
        return [f"mean by {sources[0]}"]

    def transform(self, *sources: Input) -> Floats:
        positions = np.nan_to_num(sources[0].numbers, nan=-1).astype(np.intp)
        return np.append(self.means, np.nan)[positions, None]

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        return _fitted(sources[0], learning)[1][:, None]

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        return graph.look_up(sources[0], np.arange(float(len(self.means))), self.means)

    def write(self, out: Writer) -> dict[str, Any]:
        return {"means": out.floats("means", self.means)}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        return {"means": field["means"].floats((len(sources[0].levels),))}


def _fitted(column: Input, learning: Learning) -> tuple[Floats, Floats]:
    """Find each level's mean of all rows, and each row's mean of the other folds."""

    def fit() -> tuple[Floats, Floats]:
        weights = learning.weights
        weights = np.ones(len(learning.target)) if weights is None else weights / weights[weights > 0].mean()
        truth = learning.target.as_outputs()
        truth /= np.abs(truth).max() or 1  # which keeps the squares in range
        truth -= np.average(truth, axis=0, weights=weights)
        crossed = column.numbers.copy()
        rows = np.flatnonzero(~np.isnan(crossed))
        levels = _Levels(crossed[rows].astype(np.intp), len(column.levels), weights[rows])
        means, crossed[rows] = levels.means(levels.scores(truth[rows]), learning.folds(_FOLDS)[rows])
        return means, crossed

    return learning.shared(("target means", column.position), fit)


class _Levels(NamedTuple):
    """The rows in which one column has a level."""

    codes: Ints
    n_levels: int
    weights: Floats

    def sums(self, values: Any) -> Floats:
        return np.bincount(self.codes, self.weights * values, self.n_levels).astype(np.float64)

    def scores(self, truth: Floats) -> Floats:
        """One number for each row: of several classes or targets, the mix in which the levels differ most."""
        if truth.shape[1] <= 1:
            return truth[:, 0]
        spread = np.array([self.sums(own) for own in truth.T]) / np.sqrt(self.sums(1) + 1)
        # Power iteration without BLAS has the same bits everywhere, as the data's fingerprint needs.
        direction = np.eye(1, len(spread), np.einsum("kl,kl->k", spread, spread).argmax())[0]
        for _ in range(_POWER_STEPS):
            direction = (spread * (spread * direction[:, None]).sum(axis=0)).sum(axis=1)
            direction /= np.abs(direction).max() or 1
        return (truth * direction).sum(axis=1)

    def means(self, scores: Floats, folds: Ints) -> tuple[Floats, Floats]:
        """Each level's shrunken mean less the overall one; and for each row, that of the other folds."""
        prior = self._prior_rows(scores) if self._agreement(scores, folds) > _MIN_AGREEMENT else math.inf

        def fitted(is_used: Any) -> tuple[Floats, Floats]:
            sizes, sums = self.sums(is_used), self.sums(is_used * scores)
            return (sums - sizes * sums.sum() / (sizes.sum() or 1)) / (sizes + prior), sizes

        crossed = np.empty(len(scores))
        for fold in np.unique(folds):
            means, sizes = fitted(folds != fold)
            # A level that only this fold has is missing, as an unseen one is in new rows.
            crossed[folds == fold] = np.where(sizes > 0, means, np.nan)[self.codes[folds == fold]]
        return fitted(True)[0], crossed

    def _agreement(self, scores: Floats, folds: Ints) -> float:
        """The products of a level's sums in different folds, added up, in standard errors.

        Folds are independent even where rows are not, so this holds for any weights, groups and blocks.
        """
        pairs, variance = np.zeros((2, self.n_levels))
        earlier, earlier_squares = np.zeros((2, self.n_levels))
        for fold in np.unique(folds):
            sizes, sums = self.sums(folds == fold), self.sums((folds == fold) * scores)
            sums -= sizes * sums.sum() / (sizes.sum() or 1)
            pairs += earlier * sums
            variance += earlier_squares * sums**2
            earlier += sums
            earlier_squares += sums**2
        shares = 1 / (self.sums(1) + 1)  # so that a few large levels do not drown the others
        return float((shares * pairs).sum() / (math.sqrt((shares**2 * variance).sum()) or 1))

    def _prior_rows(self, scores: Floats) -> float:
        """The variance within levels over that between them, by the analysis of variance; at least 1."""
        sizes, sums = self.sums(1), self.sums(scores)
        total, n_filled = sizes.sum(), np.count_nonzero(sizes)
        if n_filled < 2 or total <= n_filled:
            return math.inf
        explained = (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
        within = (self.sums(scores**2).sum() - explained) / (total - n_filled)
        excess = explained - sums.sum() ** 2 / total - (n_filled - 1) * within
        return max(within * (total - (sizes**2).sum() / total) / excess, 1) if excess > 0 else math.inf
