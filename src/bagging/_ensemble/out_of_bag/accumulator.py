"""Sums of what the members predict for the rows that they did not see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._core import Target, vote_weights
from bagging._learners.base import Members
from bagging._util.types import Bools, Floats, Ints

_MASK_BYTES = 2**25  # unpacked at once


@dataclass(frozen=True, eq=False)
class Accumulator:
    """Sums over the members that left each row out. A row's out-of-bag outputs are `total / weight`."""

    total: Floats  # (rows, outputs)
    weight: Floats  # (rows,)
    count: Ints  # (rows,) of members
    target: Target  # a merged bag is scored without the data

    @classmethod
    def empty(cls, target: Target) -> Self:
        n_rows, own = len(target), Target(target.task, target.values.copy())
        return cls(np.zeros((n_rows, target.n_outputs)), np.zeros(n_rows), np.zeros(n_rows, np.int32), own)

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """The rows of all parts."""
        arrays = zip(
            *((part.total, part.weight, part.count, part.target.values) for part in parts), strict=True
        )
        total, weight, count, values = map(np.concatenate, arrays)
        return cls(total, weight, count, Target(parts[0].target.task, values))

    def take(self, rows: Ints) -> "Accumulator":
        return Accumulator(self.total[rows], self.weight[rows], self.count[rows], self.target[rows])

    def copy(self) -> "Accumulator":
        return Accumulator(self.total.copy(), self.weight.copy(), self.count.copy(), self.target)

    def __add__(self, other: "Accumulator") -> "Accumulator":
        """Other members on the same rows."""
        sums = self.total + other.total, self.weight + other.weight, self.count + other.count
        return Accumulator(*sums, self.target)

    def mean(self) -> Floats:
        """NaN for a row that was never out-of-bag."""
        return self.total / np.where(self.count > 0, self.weight, np.nan)[:, None]

    def add(
        self,
        members: Members,
        data: Any,
        first: int,
        weights: Floats,
        mask: Bools,
        *,
        hard: bool,
        threads: int,
    ) -> None:
        """Add, in place, the votes of the members from `first` on, for the rows that `mask` gives them."""
        weights = vote_weights(weights)
        members.add_up(data, self.total, weights, hard=hard, mask=mask, first=first, threads=threads)
        count = mask.view(np.uint8).sum(axis=0, dtype=np.uint8)
        self.count[:] += count
        if (weights == 1).all():
            self.weight[:] += count
        else:
            for weight, rows in zip(weights, mask, strict=True):
                self.weight[:] += weight * rows


@dataclass(frozen=True, eq=False)
class CalibrationSample:
    """All that a bag fitted to the partitions of a table keeps of its out-of-bag results."""

    score: float  # over all rows
    accumulator: Accumulator  # of a sample of the rows, on which intervals and sets are calibrated

    def __add__(self, other: "CalibrationSample") -> "CalibrationSample":
        """Without the other rows, the score of both bags together is that on the sample."""
        both = self.accumulator + other.accumulator
        return CalibrationSample(both.target.summary(both.mean()).score(), both)


def masks_at_once(n_rows: int) -> int:
    """How many members `Accumulator.add` takes in one call. A byte can count their masks."""
    return min(max(_MASK_BYTES // n_rows, 1), 255)
