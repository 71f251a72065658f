"""Permutation importance: each member is tried on its own out-of-bag rows, with one column shuffled."""

from typing import Any

import numpy as np

from bagging._analysis.mixing import with_each_column
from bagging._core import Target, standard_error
from bagging._data import take_rows
from bagging._ensemble import Bag
from bagging._learners.base import Shuffle
from bagging._util.threads import in_threads
from bagging._util.types import Array, Floats, Ints

_BUCKETS = (10, 200)  # least and most
_CELLS_AT_ONCE = 2**20
_MEMBERS_PER_THREAD = 8  # in a turn, whose sums wait to be added in order


def permutation_importance(
    bag: Bag, data: Any, target: Target, seed: int, threads: int
) -> tuple[Floats, Floats]:
    """The mean rise in loss for each column, and its standard error.

    More members do not make a chance pattern in the rows real, so the standard error counts the variation
    between independent units as well as that between members. Units are pooled into buckets to bound memory.
    A rise comes from a pair, a row and the donor of its value, and as in any mean over pairs, each gets half
    of it and counts twice.
    """
    shuffler, n_members = _Shuffler(bag, data, target, seed), len(bag.members)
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
    def __init__(self, bag: Bag, data: Any, target: Target, seed: int) -> None:
        self.bag, self.data, self.target, self.seed = bag, data, target, seed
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
        shares, sums = self.weights[rows] / self.weights[rows].sum(), np.zeros(self.shape)
        buckets = self.buckets[np.column_stack([rows, donors])]
        trial = Shuffle(rows, donors, self.target.values[rows], shares, buckets)
        if not self.bag.members.shuffle_columns(member, self.data, trial, sums):
            self._predict_again(member, rows, donors, shares, sums)
        return sums, self._by_bucket(rows, donors, shares)

    def _by_bucket(self, rows: Ints, donors: Ints, values: Floats) -> Floats:
        own, other = (np.bincount(self.buckets[some], values, self.shape[0]) for some in (rows, donors))
        return (own + other) / 2

    def _predict_again(self, member: int, rows: Ints, donors: Ints, shares: Floats, sums: Floats) -> None:
        def losses(table: Any) -> Floats:
            return self.target[rows].losses(self.bag.members.predict(member, table, hard=True))

        own, other = take_rows(self.data, rows), take_rows(self.data, donors)
        before = losses(own)
        for column, table in with_each_column(own, other, np.unique(self.bag.plan.features(member))):
            sums[:, column] = self._by_bucket(rows, donors, shares * (losses(table) - before))
