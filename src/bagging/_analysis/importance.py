"""Permutation importance on out-of-bag rows: the rise in a member's loss, or the fall in the model's score.

`encoded` is the learning set in a form that a `Mixer` takes.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np

from bagging._analysis.mixing import Mixer
from bagging._blend import Blend
from bagging._core import Target, standard_error
from bagging._data import Encoded, take_rows
from bagging._ensemble import Accumulator, Bag, Ensemble, masks_at_once
from bagging._learners.base import Shuffle
from bagging._util.threads import in_threads
from bagging._util.types import Array, Floats, Ints, Table

Score = Callable[[Floats, Ints], float]  # of all rows' outputs, on some of the rows

_FOLDS = 10  # of the jackknife
_ROUNDING = 1e-12  # of a score
_MAX_SHUFFLES = 5
_MAX_PASSES = 200  # over the rows, unless there are more columns than that
_ENOUGH_ROWS = 10_000  # over all shuffles, for their chance to be small
_BUCKETS = (10, 200)  # least and most
_CELLS_AT_ONCE = 2**20
_MEMBERS_PER_THREAD = 8  # in a turn, whose sums wait to be added in order


def permutation_importance(
    bag: Bag, encoded: Encoded, target: Target, seed: int, threads: int
) -> tuple[Floats, Floats]:
    """The mean rise in loss for each column, and its standard error.

    More members do not make a chance pattern in the rows real, so the standard error counts the variation
    between independent units as well as that between members. Units are pooled into buckets to bound memory.
    A rise comes from a pair, a row and the donor of its value, and as in any mean over pairs, each gets half
    of it and counts twice.
    """
    shuffler, n_members = _Shuffler(bag, encoded, target, seed), len(bag.members)
    totals, masses = np.zeros(shuffler.shape), np.zeros(shuffler.shape[0])
    lengths, n_tried = np.zeros(shuffler.shape[1]), 0
    for first in range(0, n_members, step := threads * _MEMBERS_PER_THREAD):
        turn = range(first, min(first + step, n_members))
        for sums, mass in filter(None, in_threads(shuffler.try_member, turn, threads)):
            totals += sums
            masses += mass
            lengths = np.hypot(lengths, sums.sum(axis=0))  # squares of squared errors may overflow
            n_tried += 1
    mean = totals.sum(axis=0) / n_tried
    size = lengths / np.sqrt(n_tried)
    spread = size * np.sqrt(np.maximum(1 - (mean / np.where(size > 0, size, 1)) ** 2, 0))
    return mean, np.hypot(2 * standard_error(totals, masses), spread / np.sqrt(max(n_tried - 1, 1)))


class _Shuffler:
    def __init__(self, bag: Bag, encoded: Encoded, target: Target, seed: int) -> None:
        self.bag, self.encoded, self.target, self.seed = bag, encoded, target, seed
        self.pick = _picker(bag, encoded)
        self.data = self.pick(encoded.matrix)
        # The members' shortcut shuffles one column of the matrix at a time, which is too little for these.
        derived = bag.columns.derived if bag.columns else ()
        self.spread_out = [j for kind in derived if kind.width > kind.replaces for j in kind.sources]
        self.width = bag.columns.width if bag.columns else bag.plan.n_columns
        n_buckets = int(np.clip(_CELLS_AT_ONCE // bag.plan.n_columns, *_BUCKETS))
        self.shape = n_buckets, bag.plan.n_columns
        self.buckets = bag.plan.independent_units().astype(np.int64) % n_buckets
        self.weights = bag.plan.row_weights()

    def try_member(self, member: int) -> tuple[Floats, Array] | None:
        """Its (buckets, columns) shares of the rises, and the buckets' shares of its rows."""
        plan = self.bag.plan
        rows = np.flatnonzero(plan.out_of_bag(plan.draw(member).counts) & (self.weights > 0))
        if not len(rows):
            return None
        donors = np.random.default_rng([self.seed, member]).permutation(rows)
        shares = self.weights[rows] / self.weights[rows].sum()
        sums = np.zeros((self.shape[0], self.width))
        buckets = self.buckets[np.column_stack([rows, donors])]
        trial = Shuffle(rows, donors, self.target.values[rows], shares, buckets)
        if not self.bag.members.shuffle_columns(member, self.data, trial, sums):
            self._predict_again(member, np.unique(plan.features(member)), trial, sums)
        elif self.spread_out:
            self._predict_again(member, np.intersect1d(plan.features(member), self.spread_out), trial, sums)
        return sums[:, : plan.n_columns], self._by_bucket(rows, donors, shares)

    def _by_bucket(self, rows: Ints, donors: Ints, values: Floats) -> Floats:
        own, other = (np.bincount(self.buckets[some], values, self.shape[0]) for some in (rows, donors))
        return (own + other) / 2

    def _predict_again(self, member: int, inputs: Ints, trial: Shuffle, sums: Floats) -> None:
        rows, donors, shares = trial.rows, trial.donors, trial.shares

        def losses(table: Any) -> Floats:
            return self.target[rows].losses(self.bag.members.predict(member, self.pick(table), hard=True))

        own, other = take_rows(self.encoded.matrix, rows), take_rows(self.encoded.matrix, donors)
        before = losses(own)
        for column, table in Mixer(own, other, self.encoded.columns).with_each(inputs):
            sums[:, column] = self._by_bucket(rows, donors, shares * (losses(table) - before))


def _picker(bag: Bag, encoded: Encoded) -> Callable[[Any], Any]:
    """Make the function that takes the members' data out of `encoded`'s."""
    return bag.columns.picker(encoded.columns) if bag.columns else lambda table: table


class OutOfBagVotes:
    """A bag's out-of-bag outputs for its learning rows, after some of their cells were changed."""

    def __init__(self, bag: Bag, encoded: Encoded, threads: int) -> None:
        self.bag, self.encoded, self.threads = bag, encoded, threads
        self.pick = _picker(bag, encoded)
        members, step = range(len(bag.members)), masks_at_once(bag.plan.n_rows)
        self.masks = {
            first: np.packbits(bag.plan.masks(members[first : first + step]), axis=1)
            for first in members[::step]
        }

    def unchanged(self) -> Floats:
        return self._outputs(self.encoded.matrix)

    def shuffled(self, donors: Ints, columns: Ints) -> Iterator[tuple[int, Floats]]:
        """Each row takes one column at a time from its donor. A column that cannot change may be skipped."""
        own = self.encoded.matrix
        for column, table in Mixer(own, take_rows(own, donors), self.encoded.columns).with_each(columns):
            yield column, self._outputs(table)

    def _outputs(self, table: Any) -> Floats:
        data = self.pick(table)
        bag, sums = self.bag, Accumulator.empty(self.bag.out_of_bag().target)
        for first, packed in self.masks.items():
            mask = np.unpackbits(packed, axis=1, count=bag.plan.n_rows).view(bool)
            weights = bag.member_weights[first : first + len(mask)]
            sums.add(bag.members, data, first, weights, mask, hard=bag.hard, threads=self.threads)
        return bag.corrected(sums.mean())


class BlendVotes:
    """The same for a blend."""

    def __init__(self, blend: Blend, encoded: Encoded, target: Target, threads: int) -> None:
        self.blend = blend
        self.parts = []
        for bag in blend.bags.values():
            own = encoded if blend.columns else mixable(bag, encoded.matrix, target)
            self.parts.append(OutOfBagVotes(bag, own, threads))

    def unchanged(self) -> Floats:
        return self.blend.combine_out_of_bag([part.unchanged() for part in self.parts])

    def shuffled(self, donors: Ints, columns: Ints) -> Iterator[tuple[int, Floats]]:
        for results in zip(*(part.shuffled(donors, columns) for part in self.parts), strict=True):
            yield results[0][0], self.blend.combine_out_of_bag([outputs for _, outputs in results])


def mixable(bag: Bag, X: Table, target: Target) -> Encoded:
    """Encode a bag's learning rows with all that is needed to combine their inputs anew."""
    columns = bag.columns and bag.columns.covering()
    return Encoded(columns, bag.learning_set(X, target.original, columns=columns)[0])


def votes_of(
    ensemble: Ensemble, encoded: Encoded, target: Target, threads: int
) -> OutOfBagVotes | BlendVotes:
    if isinstance(ensemble, Blend):
        return BlendVotes(ensemble, encoded, target, threads)
    return OutOfBagVotes(cast(Bag, ensemble), encoded, threads)


def falls_in_score(
    votes: OutOfBagVotes | BlendVotes,
    score: Score,
    rows: Ints,
    units: Ints,
    columns: Ints,
    seed: int,
    strata: Floats | None = None,
) -> tuple[Floats, Floats]:
    """For each of `columns`, the mean fall in the score of `rows`, and its standard error.

    A score need not be a mean over rows, so the standard error is a jackknife that leaves out a tenth of the
    independent `units` at a time. A fall comes from pairs of a row and its donor, and a chance pattern
    in the rows shows in both what the members learn and what they are tried on. That doubles the variance.
    With `strata`, a row's donor comes from its own.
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
        mixed = rng.permutation(rows)
        if strata is None:
            donors[rows] = mixed
        else:
            in_order = rows[np.argsort(strata[rows], kind="stable")]
            donors[in_order] = mixed[np.argsort(strata[mixed], kind="stable")]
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
