"""Members tried on the learning set: their out-of-bag votes, and the weights that they earn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging._core import Target, vote_weights
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.out_of_bag.accumulator import Accumulator, masks_at_once
from bagging._learners.base import Members
from bagging._util.arrays import chunks
from bagging._util.types import Bools, Floats, Ints
from bagging._vote_rules import Voting


@dataclass(frozen=True, eq=False)
class Evaluation:
    """It goes in member order, so the sums have the same bits however the members were fitted."""

    plan: DrawPlan
    data: Any  # the learning rows, as the members read them
    target: Target
    voting: Voting
    threads: int

    def accumulate(self, members: Members) -> Accumulator:
        """The out-of-bag sums of all members, whose draws are made again."""
        sums = Accumulator.empty(self.target)
        self.run(members, range(len(members)), self.plan.masks, sums)
        return sums

    def run(
        self, members: Members, numbers: range, masks: Callable[[range], Bools], sums: Accumulator | None
    ) -> Floats:
        """Return the vote weights of the members `numbers`, and add their votes to `sums`, in place."""
        weights = np.ones(len(numbers))
        if self.voting is Voting.TRAIN_ACCURACY:
            for k, draw in enumerate(self.plan.draws(numbers)):
                weights[k] = train_accuracy(members, numbers[k], self.data, self.target, draw.counts)
        if sums is None and not self.voting.needs_out_of_bag:
            return weights
        for some in chunks(len(numbers), masks_at_once(self.plan.n_rows)):
            batch, own = numbers[some], weights[some]
            mask = masks(batch)
            if self.voting is Voting.OOB_ACCURACY:
                for k, member in enumerate(batch):
                    own[k] = self._oob_accuracy(members, member, np.flatnonzero(mask[k]), sums)
            elif sums is not None:
                sums.add(
                    members, self.data, batch.start, own, mask, hard=self.voting.is_hard, threads=self.threads
                )
        return weights

    def _oob_accuracy(self, members: Members, member: int, rows: Ints, sums: Accumulator | None) -> float:
        """A member's accuracy on `rows`. Without any, it counts as guessing."""
        guess = self.target.task.n_targets / self.target.n_outputs
        if not len(rows):
            return guess
        votes = members.predict(member, self.data, rows, hard=True)
        is_right = 1 - self.target[rows].losses(votes)
        tried = np.ones(len(rows)) if self.plan.weights is None else self.plan.weights[rows]
        if sums is not None:
            # Its weight on a row leaves that row's unit out, or its label would leak into its own score.
            units = np.arange(len(rows)) if self.plan.groups is None else self.plan.groups[rows]
            right, seen = np.bincount(units, tried * is_right), np.bincount(units, tried)
            right, seen = right.sum() - right, seen.sum() - seen
            accuracy = np.divide(right, seen, out=np.full(len(seen), guess), where=seen > 0)
            weight = vote_weights(accuracy)[units]
            sums.total[rows] += weight[:, None] * votes
            sums.weight[rows] += weight
            sums.count[rows] += 1
        return float(np.average(is_right, weights=tried)) if tried.any() else guess


def train_accuracy(members: Members, member: int, data: Any, target: Target, counts: Ints) -> float:
    """A member's accuracy on its own draw."""
    rows = np.flatnonzero(counts)
    losses = target[rows].losses(members.predict(member, data, rows, hard=True))
    return float(np.average(1 - losses, weights=counts[rows]))
