"""A fitted blend: all that an automatic fit leaves behind, and the predictions made from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._blend.judging import Judge
from bagging._blend.stacking import Stacker
from bagging._core import Target, Task
from bagging._data import Columns, Fingerprint, Header, as_table
from bagging._ensemble import Accumulator, Bag, ConformalScores, Digest, DrawPlan, Ensemble, ResidualScale
from bagging._export import Graph
from bagging._util.messages import remedy
from bagging._util.types import Floats, Table
from bagging._util.words import counted


class LeaderboardData(NamedTuple):
    """Every candidate that was tried, and then the blend."""

    names: tuple[str, ...]
    losses: Floats  # out-of-bag means of the task's loss
    sizes: tuple[int, ...]  # members
    corrections: tuple[str, ...]  # those that predict residuals


@dataclass(frozen=True, eq=False)
class Blend(Ensemble):
    """The first bag predicts the target itself. Later ones may predict residuals."""

    noun = "blend"
    is_calibrated = True
    members = None
    prior = None
    partitioned = False

    bags: Mapping[str, Bag]
    stacker: Stacker
    leaderboard: LeaderboardData
    accumulator: Accumulator | None  # of the whole procedure; None if there is a digest instead
    residual_scale: ResidualScale | None

    @cached_property
    def _first(self) -> Bag:
        return next(iter(self.bags.values()))

    @property
    def task(self) -> Task:
        return self._first.task

    @property
    def header(self) -> Header:
        return self._first.header

    @property
    def plan(self) -> DrawPlan:  # type: ignore[override]
        return self._first.plan

    @property
    def fingerprint(self) -> Fingerprint:  # type: ignore[override]
        return self._first.fingerprint

    @cached_property
    def columns(self) -> Columns | None:
        return common_columns(list(self.bags.values()))

    @cached_property
    def _readers(self) -> list[tuple[Bag, Callable[[Any], Any]]]:
        """Each bag, with the function that makes its own data from what `encode` gives."""
        return [
            (bag, bag.columns.picker(self.columns) if bag.columns and self.columns else bag.encode)
            for bag in self.bags.values()
        ]

    @property
    def n_members(self) -> int:
        return sum(bag.n_members for bag in self.bags.values())

    @cached_property
    def oob_outputs(self) -> Floats:
        return self.out_of_bag().mean()

    def _calibrate(self) -> ConformalScores:
        """The effort sets the number of members, so too few of them earn no warning."""
        return replace(super()._calibrate(), n_voters=np.inf)

    def describe(self) -> str:
        return f"An automatic bag of {counted(self.n_members, 'member')}"

    def out_of_bag(self) -> Accumulator:
        self._check_rows()
        assert self.accumulator is not None
        return self.accumulator

    def with_bags(self, change: Callable[[Bag], Bag]) -> Self:
        return replace(self, bags={name: change(bag) for name, bag in self.bags.items()})

    def without_rows(self) -> Self:
        scale = self.residual_scale and self.residual_scale.without_rows()
        blend = self.with_bags(_without_rows_or_sets)
        return replace(blend, accumulator=None, residual_scale=scale, digest=self._digested())

    def with_out_of_bag(self, data: Any, target: Target, threads: int) -> Self:
        """Weight the kept bags again, by folds. The score stays, since the dropped ones had a say in it."""
        if self.accumulator is not None:
            return self
        target = Target(self.task, target.values)
        prepared = self._first.prepared(data, target)
        bags = {}
        for name, (bag, read) in zip(self.bags, self._readers, strict=True):
            if self.columns is None and bag.columns and bag.columns.derived:
                own = prepared.encoded_by(bag.columns).matrix
            else:
                own = read(data)
            is_correction = name in self.leaderboard.corrections  # its residuals are gone, and not needed
            blank = Target.of_numbers(np.zeros((len(target), bag.task.n_outputs)))
            bags[name] = bag.with_out_of_bag(own, blank if is_correction else target, threads)
        outputs = [bag.oob_outputs for bag in bags.values()]
        if self._first.transform:
            prepared = replace(prepared, target=self._first.transform.cap(target))
        _, sums = Judge(prepared, self.plan.traits, self.stacker.scale, outputs).run(target)
        scale = self._scale_of_rows(prepared, sums, threads)
        return replace(self, bags=bags, accumulator=sums, residual_scale=scale, digest=Digest(self.oob_score))

    def count_threads(self, n_jobs: int | None) -> int:
        return self._first.count_threads(n_jobs)

    def encode(self, X: Table, params: Mapping[str, Any] | None = None) -> Any:
        if params:
            raise TypeError(f"An automatic bag passes no arguments to its members, such as {sorted(params)}.")
        return self.columns.encode(X) if self.columns else self.header.align(as_table(X))

    def learning_set(
        self, X: Table, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> tuple[Any, Target]:
        data, target = self._first.learning_set(X, y, sample_weight, groups, self.columns)
        return data if self.columns else self.encode(X), target

    def outputs(self, data: Any, n_jobs: int | None = None, part: int | None = None) -> Floats:
        each = (bag.outputs(read(data), n_jobs, part) for bag, read in self._readers)
        return self.stacker.apply(self.stacker.scale.scores(each))

    @property
    def has_parts(self) -> bool:
        return any(bag.has_parts for bag in self.bags.values())

    def combine_out_of_bag(self, outputs: Sequence[Floats]) -> Floats:
        """From each bag's out-of-bag outputs. Unlike `oob_outputs`, the weights have seen these rows."""
        return self.stacker.apply(list(self.stacker.scale.stacked(outputs)[0]))

    def add_to_graph(self, graph: Graph) -> str:
        outputs = []
        for name, bag in self.bags.items():
            try:
                outputs.append(bag.add_to_graph(graph))
            except ValueError as error:
                raise ValueError(f"The candidate {name!r} cannot be exported. {error}") from error
        if not self.columns and any(
            bag.columns and "category" in bag.columns.kinds for bag in self.bags.values()
        ):
            raise ValueError("Cannot export candidates that read the categories in different ways.")
        widths = [bag.task.n_outputs for bag in self.bags.values()]
        return self.stacker.add_to_graph(graph, self.stacker.scale.add_scores(graph, outputs, widths))


def searched_columns(blend: Blend) -> tuple[str, ...]:
    """Name what the search found, as far as the kept bags use it. A count goes with its mean, unnamed."""
    every = [bag.columns for bag in blend.bags.values() if bag.columns]
    names = [own.names_of(kind)[0] for own in every for kind in own.derived if kind.found_in is None]
    return tuple(dict.fromkeys(names))


def _without_rows_or_sets(bag: Bag) -> Bag:
    """Leave out the table behind a bag's own sets too, which on a long table outweighs its members."""
    bag = bag.without_rows()
    if not bag.task.classify or bag.digest is None:
        return bag
    reason = "A file keeps the sets of an automatic bag, but not those of each of its bags. "
    advice = remedy("Ask the whole model, or save it with `with_rows=True`.")
    return replace(bag, digest=replace(bag.digest, conformal_scores=reason + advice))


def common_columns(bags: Sequence[Bag]) -> Columns | None:
    """Find the columns of one matrix from which every bag can pick its own, so that a table is read once.

    None if the bags read the inputs in different ways, or if they differ and no derived column is added.
    """
    every = [bag.columns for bag in bags if bag.columns]
    if len(every) < len(bags) or len({(own.names, own.kinds, own.levels) for own in every}) > 1:
        return None
    is_wider = any(own.width > len(own.kinds) for own in every)
    return every[0].covering(every[1:]) if is_wider or len(set(every)) == 1 else None
