"""Fitted neighbours: the learning rows once, and how often each member drew each.

One search gives a query's nearest rows, and each member goes down that list until it has enough of its own.
The list is made longer for the queries where one does not. Members search alone if they have their own
columns, or if their rows are too far down.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import Task
from bagging._data import LARGEST
from bagging._learners.neighbors.search import Found, Index
from bagging._learners.numeric import NumericMembers, as_votes
from bagging._state import Field, Writer
from bagging._util.arguments import check_argument, check_flag, check_whole
from bagging._util.blas import one_blas_thread
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Bools, Floats, Ints

_CELLS_AT_ONCE = 2**19
_MAX_QUERIES = 1024  # at once
_WIDENING = 4
_DEEPEST = 256  # times n_neighbors, in a search that members share

Deliver = Callable[[Ints, slice, Floats], None]
"""Takes queries' numbers, members' places among those asked, and their (queries, outputs, members)."""


class Question(NamedTuple):
    """What `add_up` asks: the outputs of `members` for the rows of `data`, where `mask` is set."""

    data: Floats
    members: range
    mask: Bools | None
    hard: bool
    threads: int


@dataclass(frozen=True, eq=False)
class Neighborhoods(NumericMembers):
    rows: Floats  # (rows, inputs)
    truth: Array  # `Target.values`
    counts: Array  # (members, rows), at most n_neighbors

    by_member = ("counts",)

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", np.asfortranarray(self.counts))  # a row's counts are read together

    def narrowed(self, places: Ints) -> dict[str, Any]:
        return {"rows": self.rows.take(places, axis=1)}

    def add_up(
        self, data: Any, total: Floats, weights: Floats, *, hard: bool = False, mask: Bools | None = None,
        first: int = 0, threads: int = 1,
    ) -> None:  # fmt: skip
        def add(queries: Ints, some: slice, outputs: Floats) -> None:
            outputs *= weights[some] if mask is None else (weights[some] * mask[some, queries].T)[:, None]
            outputs[..., 0] += total[queries]
            total[queries] = np.cumsum(outputs, axis=2, out=outputs)[..., -1]

        self._answer(Question(data, range(first, first + len(weights)), mask, hard, threads), add)

    def predict_each(self, data: Any, n_rows: int, rows: Ints | None = None, *, hard: bool = False) -> Floats:
        each = np.empty((len(self), n_rows, self.task.n_outputs))

        def keep(queries: Ints, some: slice, outputs: Floats) -> None:
            each[some, queries] = outputs.transpose(2, 0, 1)

        self._answer(Question(data if rows is None else data[rows], range(len(self)), None, hard, 1), keep)
        return each

    def _answer(self, question: Question, deliver: Deliver) -> None:
        """Each query is delivered in member order."""
        mask, n_asked = question.mask, len(question.members)
        waiting: Ints = (
            np.arange(question.data.shape[0]) if mask is None else np.flatnonzero(mask.any(axis=0))
        )
        with one_blas_thread():
            if self.features is None:
                deepest = _DEEPEST * self.template.n_neighbors if len(self) > 1 else math.inf
                search = _Search(self, question, slice(0, n_asked), self._index, self._density, None)
                waiting = search.run(waiting, deepest, deliver)
            for k, member in enumerate(question.members if len(waiting) else ()):
                drawn = None if self.features is None else self.columns.drawn(self.features[member])
                places = None if drawn is None else self.numeric.take(drawn)[1]
                rows = self.rows if places is None else self.rows.take(places, axis=1)
                index = Index(rows, np.flatnonzero(self.counts[member]))
                own = waiting if mask is None else waiting[mask[k, waiting]]
                _Search(self, question, slice(k, k + 1), index, 1, places).run(own, math.inf, deliver)

    @cached_property
    def _index(self) -> Index:
        return Index(self.rows, np.flatnonzero(self.counts.any(axis=0)))

    @cached_property
    def _density(self) -> float:
        """How many neighbours a member gets from a row of the index, on average."""
        return float(self.counts.sum(dtype=np.float64)) / len(self) / len(self._index)

    def write(self, out: Writer) -> dict[str, Any]:
        is_whole = self.counts.dtype.kind == "u"
        return super().write(out) | {
            "rows": out.floats("rows", self.rows),
            "truth": (out.whole if self.task.classify else out.floats)("truth", self.truth),
            "draws": out.whole("draws", self.counts.T) if is_whole else None,
            "weights": None if is_whole else out.floats("weights", self.counts.T),
        }

    @classmethod
    def read(cls, field: Field, count: int, task: Task, header: Any) -> Self:
        shared = template, _, _, numeric, _ = cls.read_shared(field, count, task)
        check_arguments(template)
        rows, k = field["rows"].floats((None, numeric.width), -LARGEST, LARGEST), template.n_neighbors
        if task.classify:
            truth: Array = field["truth"].whole((len(rows),), task.n_outputs).astype(np.int32)
        else:
            truth = field["truth"].floats((len(rows), task.n_outputs))
        if field["draws"].raw is None:
            counts: Array = field["weights"].floats((len(rows), count), 0, k)
        else:
            counts = field["draws"].whole((len(rows), count), k + 1, dtype=np.min_scalar_type(k))
        field["draws"].require(counts.any(axis=0).all(), "has a member without rows")
        return cls(*shared, rows, truth, counts.T)


@dataclass(frozen=True, eq=False)
class _Search:
    """Some of the members that were asked, on one index."""

    fitted: Neighborhoods
    question: Question
    some: slice  # of `question.members`
    index: Index
    density: float
    places: Ints | None  # of the inputs that the index has

    def run(self, waiting: Ints, deepest: float, deliver: Deliver) -> Ints:
        """Deliver these queries' outputs, and return the queries that need a longer list than `deepest`."""
        n_members, k = len(self.question.members[self.some]), self.fitted.template.n_neighbors
        # A member's count down the list is about Poisson. At this depth, all have enough for most queries.
        first = math.ceil((math.sqrt(k) + math.sqrt(math.log(20 * n_members) / 2)) ** 2 / self.density)
        depth = first
        while len(waiting) and min(depth, len(self.index)) <= deepest:
            cells = 8 * depth + n_members * self.fitted.task.n_outputs + self.fitted.numeric.width
            n_blocks = -(-len(waiting) // min(_CELLS_AT_ONCE // cells + 1, _MAX_QUERIES))
            job = partial(self._block, min(depth, len(self.index)), depth > _WIDENING * first, deliver)
            blocks = np.array_split(waiting, n_blocks)
            limited = one_blas_thread()(job)
            waiting = np.concatenate(map_in_threads(limited, blocks, self.question.threads))
            depth *= _WIDENING
        return waiting

    def _block(self, depth: int, precise: bool, deliver: Deliver, queries: Ints) -> Ints:
        fitted, (data, members, mask, hard, _) = self.fitted, self.question
        inputs, members = fitted.inputs(data[queries]), members[self.some]
        found = self.index.nearest(
            inputs if self.places is None else inputs[:, self.places], depth, precise=precise
        )
        counts = fitted.counts.T[:, members.start : members.stop]
        wanted = np.full((len(queries), len(members)), fitted.template.n_neighbors, counts.dtype)
        if mask is not None:
            wanted *= mask[self.some, queries].T
        outputs = self._vote(found, counts, wanted)
        is_done = ~wanted.any(axis=1) | (depth == len(self.index))
        deliver(
            queries[is_done],
            self.some,
            (as_votes(outputs) if hard and fitted.task.classify else outputs)[is_done],
        )
        return queries[~is_done]

    def _vote(self, found: Found, counts: Array, wanted: Array) -> Floats:
        """(queries, outputs, members). `wanted` is lowered to the neighbours that each member still lacks."""
        task, truth = self.fitted.task, self.fitted.truth
        by_distance = self.fitted.template.weights == "distance"
        dtype = counts.dtype if task.classify and not by_distance else np.float64
        sums = np.zeros((len(wanted), task.n_outputs, wanted.shape[1]), dtype)
        weight, every = np.zeros(wanted.shape, dtype), np.arange(len(wanted))
        is_open = np.ones(wanted.shape, bool)  # no neighbour so far was at distance 0
        for rows, squares in zip(found.rows.T, found.squares.T[..., None], strict=True):
            taken = np.minimum(counts[rows], wanted)
            taken *= squares < np.inf
            wanted -= taken
            if by_distance:
                if (is_zero := squares == 0).any():
                    is_open &= ~is_zero | (taken == 0)
                taken = (taken * (is_zero | is_open)) / np.sqrt(squares + is_zero)
            weight += taken
            if task.classify:
                sums[every, truth[rows]] += taken
            else:
                sums += truth[rows][..., None] * taken[:, None]
            if not wanted.any():
                break
        return sums / np.where(weight, weight, 1.0)[:, None]


def check_arguments(estimator: Any) -> None:
    check_whole(estimator, "n_neighbors", 1, 2**31 - 1)
    is_known = isinstance(estimator.weights, str) and estimator.weights in ("uniform", "distance")
    check_argument(estimator, "weights", is_known, "'uniform' or 'distance'")
    check_flag(estimator, "scale")
