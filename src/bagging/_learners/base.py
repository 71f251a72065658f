"""The seam between the ensemble and what it bags.

A `Learner` prepares the data once and fits members from counts and a seed. `Members` predict, and save
and export themselves. Every learner stands behind these two classes, so voting, out-of-bag results,
uncertainty and clusters are each written once. Only the abstract methods are required.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import joblib
import numpy as np
from sklearn import clone

from bagging._core import Task
from bagging._data import Columns, Encoding, Header, PreparedData
from bagging._state import Field, Writer
from bagging._util.arguments import check_argument, is_auto, is_whole
from bagging._util.caches import state_without_caches
from bagging._util.graph import Graph
from bagging._util.threads import thread_count
from bagging._util.types import Array, Bools, Floats, Ints, Table


class Draw(NamedTuple):
    """What one member is fitted on."""

    counts: Array  # how often each learning row was drawn, or its weight if the learner `takes_weights`
    features: Ints | None  # the member's columns, repeats allowed; None is all of them, in order
    seed: int  # below 2**32


class Members(ABC):
    """Fitted members, in order. They never change, and many threads may use them at once.

    A member's outputs for a row are its probabilities of all the bag's classes, or its prediction of
    each target.
    """

    task: Task
    columns: Columns | None  # by which a table becomes a matrix; None if the members get it as it is
    noun: ClassVar[str] = "member"  # in messages
    # How many give nearly the outputs of all, in less time. Sampled explanations ask only so many at once.
    fewest_to_stand_in: ClassVar[int | None] = None

    __getstate__ = state_without_caches  # which may be large, or hold addresses in memory

    @property
    def header(self) -> Header:
        assert self.columns is not None
        return self.columns.header

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def estimator(self, member: int) -> Any:
        """One member as a fitted estimator, which takes the columns of its own draw."""

    @classmethod
    @abstractmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """All the members of `parts`, which were fitted to the same columns and classes."""

    def encode(self, X: Table) -> Any:
        """Check the user's table against the learning columns, and give it the form `predict` reads."""
        assert self.columns is not None
        return self.columns.encode(X)

    def with_params(self, data: Any, params: Mapping[str, Any]) -> Any:
        """Encoded data with arguments for the members' methods, if the learner `takes_params`."""
        raise NotImplementedError

    @abstractmethod
    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        """One member's (rows, outputs) for encoded data. `hard` gives its label as a row of 0 and 1."""

    def predict_each(self, data: Any, n_rows: int, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        """(members, rows, outputs): `predict` of every member, which gives `n_rows` rows."""
        outputs = np.empty((len(self), n_rows, self.task.n_outputs))
        for member in range(len(self)):
            outputs[member] = self.predict(member, data, rows, hard=hard)
        return outputs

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

    @abstractmethod
    def write(self, out: Writer) -> dict[str, Any]:
        """The members as part of a saved model: plain values, and the names that `out` gives to arrays."""

    @classmethod
    @abstractmethod
    def read(cls, field: Field, count: int, task: Task, header: Header | None) -> Self:
        """The reverse of `write`, for `count` members. The document may be damaged: trust only `Field`."""

    def add_to_graph(self, graph: Graph, weights: Floats | None = None, *, hard: bool = False) -> str:
        """Add the ONNX operators for the members' weighted mean outputs, and return the result's name."""
        raise ValueError(f"Cannot export {type(self.estimator(0)).__name__} to ONNX.")

    def linear_terms(self) -> tuple[Floats, Floats] | None:
        """For linear regressions, their (members, targets, columns) coefficients and their intercepts."""
        return None

    @property
    def is_additive(self) -> bool:
        """Whether the outputs are a sum of one term for each column, which makes Shapley values cheap."""
        return False

    def shuffle_columns(self, member: int, data: Any, trial: "Shuffle", sums: Floats) -> bool:
        """A shortcut for permutation importance. False means that the member predicts each column's turn."""
        return False

    def member_bytes(self) -> int | None:
        """What the first member adds to a bag, where that is much less than its pickle."""
        return None


class AddingMembers(Members):
    """Members that define their own `add_up`, and predict by it."""

    def predict(self, member: int, data: Any, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        data = data if rows is None else data[rows]
        total = np.zeros((data.shape[0], self.task.n_outputs))
        self.add_up(data, total, np.ones(1), hard=hard, first=member)
        return total


class Shuffle(NamedTuple):
    """One member's out-of-bag rows, each of which takes one column's value at a time from a donor row.

    Its share of the rise in loss is added to `sums[bucket, column]`, half for each of its two buckets.
    """

    rows: Ints
    donors: Ints
    truth: Array  # of the rows
    shares: Floats
    buckets: Ints  # (rows, 2): the row's and the donor's


class Learner(ABC):
    """A base estimator with its learning set, prepared once for all members.

    The class attributes declare what it can do. The data's `weights` are already in a draw's counts, and
    serve only for choices made on the whole learning set.
    """

    members: ClassVar[type[Members]]
    releases_gil: ClassVar[bool] = True  # members are fitted in threads, and else in joblib's workers
    predicts_quickly: ClassVar[bool] = True  # out-of-bag results are kept unasked
    gains_from_cluster: ClassVar[bool] = True  # False if fitting a member costs less than sending it
    spreads_like_target: ClassVar[bool] = False  # the members' quantiles for a row tell of its target's
    takes_params: ClassVar[bool] = False  # arguments of fit and predict go on to the members
    takes_several_labels: ClassVar[bool] = False  # a classifier may have several targets

    takes_weights: bool = True  # a draw's counts may be any weights
    batch_size: int = 1  # members that one call of `fit` should take, for its overhead not to matter

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        """`data` is the learning rows, as `Members.encode` would give them."""
        self.template, self.prepared, self.task = clone(estimator, safe=False), prepared, prepared.target.task
        encoding = self.encoding(estimator)
        self.columns: Any
        self.columns, self.data = (None, prepared.X) if encoding is None else prepared.encoded(encoding)

    @classmethod
    @abstractmethod
    def encoding(cls, estimator: Any) -> Encoding | None:
        """How a table becomes the matrix that the members read. None leaves it as it is."""

    @classmethod
    def sees_all_rows(cls, estimator: Any) -> bool:
        """Whether a member is shaped by rows outside its draw, which makes out-of-bag results optimistic."""
        return False

    @classmethod
    def caution(cls, estimator: Any, columns: Any) -> str | None:
        """A warning for the bag to give, if these members are likely to do badly on these columns."""
        return None

    @classmethod
    def for_partitions(cls, estimator: Any, n_rows: int, n_columns: int) -> Any:
        """The estimator for members that get only their own draw of a table of this size."""
        return estimator

    @classmethod
    def for_command(cls, name: str, X: Table, task_type: type[Task], *, min_category_size: int | str) -> Any:
        """The estimator behind one of the choices of --learner in the registry."""
        raise NotImplementedError

    @classmethod
    def count_threads(cls, n_jobs: int | None) -> int:
        """Threads for work done in this process."""
        threads = thread_count(n_jobs)
        return threads if cls.releases_gil else min(joblib.effective_n_jobs(n_jobs), thread_count(-1))

    @abstractmethod
    def fit(self, draws: Sequence[Draw]) -> Members:
        """One member for each draw. Many threads may call this at once."""

    def cancel(self) -> None:  # noqa: B027
        """Ask the running calls of `fit` to end soon. Their results are then of no use."""


def join_members(parts: list[Members]) -> Members:
    return parts[0] if len(parts) == 1 else type(parts[0]).join(parts)


def features_of(draws: Sequence[Draw]) -> Ints | None:
    """(members, columns of a draw); None is all of them, in order."""
    return None if draws[0].features is None else np.array([draw.features for draw in draws])


def read_min_category_size(estimator: Any) -> int | str:
    least = estimator.min_category_size
    if is_auto(least):
        return "auto"
    is_valid = is_whole(least) and least >= 0
    check_argument(estimator, "min_category_size", is_valid, 'a whole number of at least 0, or "auto"')
    return int(least)
