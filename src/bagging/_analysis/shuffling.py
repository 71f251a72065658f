"""Importance for the whole model: the fall in its out-of-bag score when a column is shuffled."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bagging._analysis.mixing import with_each_column
from bagging._blend import Blend
from bagging._core import Target
from bagging._data import take_rows
from bagging._ensemble import Accumulator, Bag, Ensemble, masks_at_once
from bagging._util.types import Floats, Ints

Score = Callable[[Floats, Ints], float]  # of all rows' outputs, on some of the rows

_FOLDS = 10  # of the jackknife
_ROUNDING = 1e-12  # of a score
_MAX_SHUFFLES = 5
_MAX_PASSES = 200  # over the rows, unless there are more columns than that
_ENOUGH_ROWS = 10_000  # over all shuffles, for their chance to be small


class OutOfBagVotes:
    """A bag's out-of-bag outputs for its learning rows, after some of their cells were changed."""

    def __init__(self, bag: Bag, data: Any, threads: int) -> None:
        self.bag, self.data, self.threads = bag, data, threads
        members, step = range(len(bag.members)), masks_at_once(bag.plan.n_rows)
        self.masks = {
            first: np.packbits(bag.plan.masks(members[first : first + step]), axis=1)
            for first in members[::step]
        }

    def unchanged(self) -> Floats:
        return self._outputs(self.data)

    def shuffled(self, donors: Ints, columns: Ints) -> Iterator[tuple[int, Floats]]:
        """Each row takes one column at a time from its donor. A column that cannot change may be skipped."""
        for column, table in with_each_column(self.data, take_rows(self.data, donors), columns):
            yield column, self._outputs(table)

    def _outputs(self, data: Any) -> Floats:
        bag, sums = self.bag, Accumulator.empty(self.bag.out_of_bag().target)
        for first, packed in self.masks.items():
            mask = np.unpackbits(packed, axis=1, count=bag.plan.n_rows).view(bool)
            weights = bag.member_weights[first : first + len(mask)]
            sums.add(bag.members, data, first, weights, mask, hard=bag.hard, threads=self.threads)
        return bag.corrected(sums.mean())


class BlendVotes:
    """The same for a blend. `data` is as its `learning_set` gives it."""

    def __init__(self, blend: Blend, data: Any, target: Target, threads: int) -> None:
        self.blend = blend
        self.parts = [
            OutOfBagVotes(bag, data if blend.columns else bag.learning_set(data, target.original)[0], threads)
            for bag in blend.bags.values()
        ]

    def unchanged(self) -> Floats:
        return self.blend.combine_out_of_bag([part.unchanged() for part in self.parts])

    def shuffled(self, donors: Ints, columns: Ints) -> Iterator[tuple[int, Floats]]:
        for results in zip(*(part.shuffled(donors, columns) for part in self.parts), strict=True):
            yield results[0][0], self.blend.combine_out_of_bag([outputs for _, outputs in results])


def votes_of(ensemble: Ensemble, data: Any, target: Target, threads: int) -> OutOfBagVotes | BlendVotes:
    if isinstance(ensemble, Blend):
        return BlendVotes(ensemble, data, target, threads)
    assert isinstance(ensemble, Bag)
    return OutOfBagVotes(ensemble, data, threads)


def falls_in_score(
    votes: OutOfBagVotes | BlendVotes, score: Score, rows: Ints, units: Ints, columns: Ints, seed: int
) -> tuple[Floats, Floats]:
    """For each of `columns`, the mean fall in the score of `rows`, and its standard error.

    A score need not be a mean over rows, so the standard error is a jackknife that leaves out a tenth of the
    independent `units` at a time. A fall comes from pairs of a row and its donor, and a chance pattern
    in the rows shows in both what the members learn and what they are tried on. That doubles the variance.
    """
    folds = np.unique(units[rows], return_inverse=True)[1] % _FOLDS
    parts = [rows[folds != fold] for fold in range(folds.max() + 1)]

    def scores(outputs: Floats) -> Floats:
        return np.array([score(outputs, rows), *(_score_or_nan(score, outputs, part) for part in parts)])

    before, places = scores(votes.unchanged()), {column: k for k, column in enumerate(columns)}
    falls, donors = np.zeros((len(columns), len(before))), np.arange(len(units))
    n_shuffles = math.ceil(min(_ENOUGH_ROWS / len(rows), _MAX_PASSES / len(columns), _MAX_SHUFFLES))
    rng = np.random.default_rng(seed)
    for _ in range(n_shuffles):
        donors[rows] = rng.permutation(rows)
        for column, outputs in votes.shuffled(donors, columns):
            falls[places[column]] += (before - scores(outputs)) / n_shuffles
    falls[np.abs(falls) < _ROUNDING * np.abs(before)] = 0
    spread = np.hypot.reduce(falls[:, 1:] - falls[:, 1:].mean(axis=1, keepdims=True), axis=1)
    return falls[:, 0], spread * math.sqrt(2 * (len(parts) - 1) / len(parts))


def _score_or_nan(score: Score, outputs: Floats, rows: Ints) -> float:
    """Part of the rows may lack a class that the scorer needs."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return score(outputs, rows) if len(rows) else math.nan
        except ValueError:
            return math.nan
