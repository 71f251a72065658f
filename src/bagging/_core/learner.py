"""The seam between the ensemble and what it bags.

A `Learner` prepares the data once and fits members from counts and a seed. `Members` predict.
The tree, forward selection and the adapter for other estimators all stand behind these two classes,
so voting, out-of-bag results, uncertainty and clusters are each written once.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._util.types import Bools, Floats, Ints, Table


class Draw(NamedTuple):
    """What one member is fitted on."""

    counts: Ints  # how often each learning row was drawn
    features: Ints | None  # the member's columns, repeats allowed; None is all of them, in order
    seed: int  # below 2**32


class Members(ABC):
    """Fitted members, in order. They never change, and many threads may use them at once.

    A member's outputs for a row are its probabilities of all the bag's classes, or its prediction of
    each target.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def estimator(self, member: int) -> Any:
        """One member as a fitted estimator, which takes the columns of its own draw."""

    @classmethod
    @abstractmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the members of `parts`, which were fitted to the same columns and classes."""

    @abstractmethod
    def encode(self, X: Table) -> Any:
        """Check the user's table against the learning columns, and give it the form `predict` reads."""

    @abstractmethod
    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        """One member's (rows, outputs) for encoded data. `hard` gives its label as a row of 0 and 1."""

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        """Add `weights[k]` times the outputs of member `first + k` to `total`, where `mask[k]` is set.

        Every row's terms are added in member order, so the bits depend neither on `threads` nor on how
        the members or the rows are cut into calls.
        """
        for k, weight in enumerate(weights):
            if mask is None:
                total += weight * self.predict(first + k, data, hard=hard)
            elif len(rows := np.flatnonzero(mask[k])):
                total[rows] += weight * self.predict(first + k, data, rows, hard=hard)


class Learner(ABC):
    """A base estimator with its learning set, prepared once for all members.

    Subclasses are built as `Learner(estimator, X, target, weights, threads)`. `weights` are the rows'
    chances of being drawn, or None. They are already in the counts, and serve only for choices made on
    the whole learning set.
    """

    data: Any
    """The learning rows, as `Members.encode` would give them."""

    batch_size: int = 1
    """How many members one call of `fit` should take for its overhead not to matter."""

    sees_all_rows: bool = False
    """Whether a member is shaped by rows outside its draw, which makes out-of-bag results optimistic."""

    @abstractmethod
    def fit(self, draws: Sequence[Draw]) -> Members:
        """One member for each draw. Many threads may call this at once."""

    def cancel(self) -> None:  # noqa: B027
        """Ask the running calls of `fit` to end soon. Their results are then of no use."""


def join_members(parts: list[Members]) -> Members:
    return parts[0] if len(parts) == 1 else type(parts[0]).join(parts)
