"""What the members say of the rows they did not see, and the weights they earn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagging._core import Members, Target
from bagging._ensemble.draws import DrawPlan
from bagging._util.types import Bools, Floats, Ints

_MASK_BYTES = 2**25  # unpacked at once
_MIN_SAY = 2.0**-200  # members that are never right still decide when nobody else votes


@dataclass(frozen=True, eq=False)
class Tally:
    """Sums over the members that left each row out. A row's prediction is `total / weight`."""

    total: Floats  # (rows, outputs)
    weight: Floats  # (rows,)
    count: Ints  # (rows,) of members
    target: Target  # a merged bag is scored without the data

    @classmethod
    def empty(cls, target: Target) -> "Tally":
        n_rows = len(target.values)
        own = replace(target, values=target.values.copy())
        return cls(np.zeros((n_rows, target.n_outputs)), np.zeros(n_rows), np.zeros(n_rows, np.int32), own)

    def copy(self) -> "Tally":
        return Tally(self.total.copy(), self.weight.copy(), self.count.copy(), self.target)

    def __add__(self, other: "Tally") -> "Tally":
        sums = self.total + other.total, self.weight + other.weight, self.count + other.count
        return Tally(*sums, self.target)

    def mean(self) -> Floats:
        """NaN for a row that was never out-of-bag."""
        return self.total / np.where(self.count > 0, self.weight, np.nan)[:, None]

    def hear(
        self, members: Members, data: Any, first: int, weights: Floats, mask: Bools, voting: str, threads: int
    ) -> None:
        """Add, in place, what the members from `first` on say of the rows that `mask` gives them."""
        weights, hard = says(weights), voting != "soft"
        members.add_up(data, self.total, weights, hard=hard, mask=mask, first=first, threads=threads)
        count = mask.view(np.uint8).sum(axis=0, dtype=np.uint8)
        self.count[:] += count
        if voting == "train_accuracy":
            for weight, rows in zip(weights, mask, strict=True):
                self.weight[:] += weight * rows
        else:
            self.weight[:] += count


@dataclass(frozen=True, eq=False)
class Excerpt:
    """All that a bag fitted to the partitions of a table keeps of its out-of-bag results."""

    score: float  # over all rows
    tally: Tally  # of a sample of the rows, on which intervals and sets are calibrated

    def __add__(self, other: "Excerpt") -> "Excerpt":
        """Without the other rows, the score of both bags together is that on the sample."""
        tally = self.tally + other.tally
        return Excerpt(score(tally.mean(), tally.target, None), tally)


def masks_at_once(n_rows: int) -> int:
    """How many members `Tally.hear` takes in one call. A byte can count their masks."""
    return min(max(_MASK_BYTES // n_rows, 1), 255)


def train_accuracy(members: Members, member: int, data: Any, target: Target, counts: Ints) -> float:
    """A member's accuracy on its own draw."""
    rows = np.flatnonzero(counts)
    labels = members.predict(member, data, rows, hard=True).argmax(axis=1)
    return float(np.average(labels == target.values[rows], weights=counts[rows]))


def says(member_weights: Floats) -> Floats:
    """The members' weights as a vote uses them."""
    return np.maximum(member_weights, _MIN_SAY)


@dataclass(frozen=True, eq=False)
class Judge:
    """Tries members on the learning set, in member order, so that the sums have the same bits however
    the members were fitted."""

    plan: DrawPlan
    data: Any
    target: Target
    voting: str
    threads: int

    def judge(
        self, members: Members, numbers: range, masks: Callable[[range], Bools], tally: Tally | None
    ) -> Floats:
        """Return the weights of the members `numbers`, and add what they say to `tally`, in place."""
        weights = np.ones(len(numbers))
        if self.voting == "train_accuracy":
            for k, draw in enumerate(self.plan.draws(numbers)):
                weights[k] = train_accuracy(members, numbers[k], self.data, self.target, draw.counts)
        if tally is None and self.voting != "oob_accuracy":
            return weights
        step = masks_at_once(self.plan.n_rows)
        for start in range(0, len(numbers), step):
            batch, batch_weights = numbers[start : start + step], weights[start : start + step]
            mask = masks(batch)
            if self.voting == "oob_accuracy":
                for k, member in enumerate(batch):
                    batch_weights[k] = self._weigh_out_of_bag(members, member, np.flatnonzero(mask[k]), tally)
            elif tally is not None:
                tally.hear(members, self.data, batch.start, batch_weights, mask, self.voting, self.threads)
        return weights

    def _weigh_out_of_bag(self, members: Members, member: int, rows: Ints, tally: Tally | None) -> float:
        """A member's accuracy on `rows`. With no row to judge it by, it counts as guessing."""
        guess = 1 / self.target.n_outputs
        if not len(rows):
            return guess
        labels = members.predict(member, self.data, rows, hard=True).argmax(axis=1)
        is_right = labels == self.target.values[rows]
        tried = np.ones(len(rows)) if self.plan.weights is None else self.plan.weights[rows]
        if tally is not None:
            # Its say on a row leaves that row's unit out, or the row's label would leak into its own score.
            units = np.arange(len(rows)) if self.plan.groups is None else self.plan.groups[rows]
            right, seen = np.bincount(units, tried * is_right), np.bincount(units, tried)
            right, seen = right.sum() - right, seen.sum() - seen
            say = says(np.divide(right, seen, out=np.full(len(seen), guess), where=seen > 0))[units]
            tally.total[rows, labels] += say
            tally.weight[rows] += say
            tally.count[rows] += 1
        return float(np.average(is_right, weights=tried)) if tried.any() else guess


def score(outputs: Floats, target: Target, weights: Floats | None) -> float:
    """Accuracy, or R² averaged over the targets, on the rows whose outputs are not NaN."""
    weights = np.ones(len(outputs)) if weights is None else weights
    rows = np.flatnonzero(~np.isnan(outputs).any(axis=1) & (weights > 0))
    if len(rows) < (2 if target.classes is None else 1):
        return float("nan")
    outputs, truth, weights = outputs[rows], target.values[rows], weights[rows]
    if target.classes is not None:
        return float(np.average(outputs.argmax(axis=1) == truth, weights=weights))
    return float(np.mean([_r2(*pair, weights) for pair in zip(truth.T, outputs.T, strict=True)]))


def _r2(truth: Floats, predicted: Floats, weights: Floats) -> float:
    spread = np.ptp(truth)  # dividing by it keeps the squares of huge and tiny targets in range
    if not spread:
        return float(np.allclose(predicted, truth, rtol=1e-12, atol=0))
    errors, deviations = (truth - predicted) / spread, (truth - np.average(truth, weights=weights)) / spread
    return 1 - (weights * errors**2).sum() / (weights * deviations**2).sum()
