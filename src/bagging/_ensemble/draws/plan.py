"""How each member's rows and columns are drawn, and drawn again whenever they are needed."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import islice, repeat
from typing import Any

import numpy as np
from numpy.random import PCG64DXSM, Generator, SeedSequence

from bagging._core import SamplerTraits, draw_counts, independent_units, random_indices, traits_of
from bagging._learners.base import Draw
from bagging._util.messages import remedy
from bagging._util.types import Array, Bools, Floats, Ints

_PLACEHOLDER = SeedSequence(0)
_CELLS_AT_ONCE = 2**13
RECORD = ("y", "weights", "groups", "class_chances", "copies")  # the fields with an item for each row


class NoRowsError(ValueError, AttributeError):
    """Like `NotFittedError`, it makes `hasattr` answer False."""

    @classmethod
    def of(cls, need: str) -> "NoRowsError":
        return cls(
            f"{need} a record of each learning row, and this model comes from a file without one. Fit it "
            "again, and save it with " + remedy("`with_rows=True`.")
        )


@dataclass(frozen=True, eq=False)
class DrawPlan:
    """Everything that decides the draws. What is drawn is a unit: a group if there are any, else a row.

    Members from `starts[k]` on are numbers 0, 1, ... of `seeds[k]`. Only a merged bag has several seeds.
    A row's *weight* is how much it counts in scores, and a unit's *chance* is how likely it is to be drawn.
    """

    seeds: tuple[int, ...]
    starts: tuple[int, ...]
    n_rows: int
    n_units: int
    n_draws: int  # units in a draw
    replace: bool
    sampler: Any  # None is the plain draw
    y: Array | None  # by unit, for the samplers that read it
    weights: Floats | None  # by row; None if all are equal
    groups: Ints | None  # each row's unit
    n_columns: int
    n_features: int | None  # columns in a draw; None is all of them, in order
    replace_features: bool
    class_chances: Floats | None = None  # by row: `weights` times those of the classes, for the draws alone
    copies: Ints | None = None  # by row: a number that copies share; also the groups, if the sampler allows
    n_copies: int = 0  # rows that are copies of earlier ones
    withheld: tuple[str, ...] = ()  # the fields of `RECORD` that a file left out; then it cannot draw

    @property
    def traits(self) -> SamplerTraits:
        return traits_of(self.sampler)

    @property
    def n_drawable(self) -> int:
        """Units that have a chance."""
        chances = self.unit_chances()
        return self.n_units if chances is None else int(np.count_nonzero(chances))

    @property
    def leaves_rows_out(self) -> bool:
        return self.replace or self.n_draws < self.n_drawable or self.traits.balances

    @property
    def unit_name(self) -> str:
        """What `independent_units` are, for messages."""
        if self.traits.block_length:
            return "blocks"
        if self.n_copies:
            return "distinct rows"
        return "rows" if self.groups is None and "groups" not in self.withheld else "groups"

    @property
    def is_shaped_by_rows(self) -> bool:
        """Whether more than the number of units decides how often each is drawn."""
        return any(part is not None for part in (self.y, self.weights, self.class_chances))

    def without_rows(self) -> "DrawPlan":
        """Leave out all that has an item for each row."""
        withheld = tuple(name for name in RECORD if getattr(self, name) is not None)
        nothing: dict[str, Any] = dict.fromkeys(RECORD)
        return replace(self, withheld=self.withheld + withheld, **nothing)

    @property
    def given_groups(self) -> Ints | None:
        return None if self.n_copies else self.groups

    def independent_units(self) -> Ints:
        if self.copies is not None and not self.traits.block_length:
            return self.copies
        return independent_units(self.n_rows, self.groups, self.traits.block_length)

    def for_rows(self, n_rows: int) -> "DrawPlan":
        """A plan that is not shaped by its rows, as it applies to a sample of them or to its units."""
        return replace(self, n_rows=n_rows, n_units=n_rows, withheld=())

    def row_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def unit_chances(self) -> Floats | None:
        """A group's chance is the mean weight of those of its rows that can be drawn."""
        chances = self.weights if self.class_chances is None else self.class_chances
        if chances is None or self.groups is None:
            return chances
        sizes = np.bincount(self.groups, chances > 0)
        return np.bincount(self.groups, chances) / np.maximum(sizes, 1)

    def draw(self, member: int) -> Draw:
        return next(self.draws([member]))

    def draws(self, members: Iterable[int]) -> Iterator[Draw]:
        """The draws of many members, which is quicker than one at a time."""
        if self.withheld:
            raise NoRowsError.of("These draws depend on")
        rng, chances = Generator(PCG64DXSM(_PLACEHOLDER)), self.unit_chances()
        is_plain = self.replace and all(
            v is None for v in (self.sampler, chances, self.groups, self.n_features)
        )
        if is_plain and (step := _CELLS_AT_ONCE // max(self.n_rows, self.n_draws)) > 1:
            waiting = iter(members)
            while some := list(islice(waiting, step)):
                yield from self._small_bootstraps(rng, some)
            return
        for member in members:
            seed = self._start(rng, member)
            features = self._features(rng)
            counts = self._unit_counts(rng, member, chances)
            if self.groups is not None:
                counts = counts[self.groups]
                if self.weights is not None:
                    counts[self.weights == 0] = 0
            yield Draw(counts, features, seed)

    def features(self, member: int) -> Ints:
        """A member's columns, without the cost of drawing its rows."""
        features = self.begin(member)[1]
        return np.arange(self.n_columns) if features is None else features

    def begin(self, member: int) -> tuple[Generator, Ints | None, int]:
        """The generator that a member's rows come from next, its columns, and the seed for its learner."""
        rng = Generator(PCG64DXSM(_PLACEHOLDER))
        seed = self._start(rng, member)
        return rng, self._features(rng), seed

    def out_of_bag(self, counts: Ints) -> Bools:
        """The rows that are out-of-bag for the member whose draw has these counts."""
        if self.groups is not None:
            return self._units_left_out(self.by_unit(counts))[self.groups]
        is_out = counts == 0 if self.sampler is None else self._units_left_out(counts)
        if self.copies is None:
            return is_out
        return is_out & (np.bincount(self.copies, counts) == 0)[self.copies]

    def by_unit(self, counts: Ints) -> Ints:
        """How often each unit is in the draw with these counts of rows."""
        if self.groups is None:
            return counts
        drawn = np.flatnonzero(counts)
        unit_counts = np.zeros(self.n_units, np.intp)
        unit_counts[self.groups[drawn]] = counts[drawn]
        return unit_counts

    def left_out(self, members: range) -> Iterator[tuple[int, Ints]]:
        """Each of the members that has out-of-bag rows, with those rows."""
        for member, draw in zip(members, self.draws(members), strict=True):
            if len(rows := np.flatnonzero(self.out_of_bag(draw.counts))):
                yield member, rows

    def masks(self, members: Iterable[int]) -> Bools:
        """(members, rows): who left which row out."""
        return np.array([self.out_of_bag(draw.counts) for draw in self.draws(members)])

    def _start(self, rng: Generator, member: int) -> int:
        """Put `rng` at the start of the member's own stream, and return the seed for its learner."""
        run = bisect(self.starts, member) - 1
        name = b"%d/%d" % (self.seeds[run], member - self.starts[run])
        bits = int.from_bytes(blake2b(name, digest_size=36).digest(), "little")
        rng.bit_generator.state = {
            "bit_generator": "PCG64DXSM",
            "state": {"state": bits >> 160, "inc": (bits >> 32) & (2**128 - 1) | 1},
            "has_uint32": 0,
            "uinteger": 0,
        }
        return bits & (2**32 - 1)

    def _small_bootstraps(self, rng: Generator, members: list[int]) -> Iterator[Draw]:
        """What `draw_counts` gives, for many members in one go: NumPy's calls cost more than these draws."""
        spots, seeds = np.empty((len(members), self.n_draws)), []
        for member, row in zip(members, spots, strict=True):
            seeds.append(self._start(rng, member))
            rng.random(out=row)
        spots *= self.n_rows
        cells = spots.astype(np.intp)
        cells += self.n_rows * np.arange(len(members))[:, None]
        counts = np.bincount(cells.ravel(), minlength=len(members) * self.n_rows)
        return map(Draw, counts.reshape(len(members), -1), repeat(None), seeds)

    def _features(self, rng: Generator) -> Ints | None:
        if self.n_features is None:
            return None
        if self.replace_features:
            return np.sort(random_indices(rng, self.n_columns, self.n_features))
        return np.flatnonzero(draw_counts(rng, self.n_columns, self.n_features, None, replace=False))

    def _unit_counts(self, rng: Generator, member: int, chances: Floats | None) -> Ints:
        if self.sampler is None:
            if not self.replace and self.n_draws == self.n_units:  # as in extra trees
                return np.ones(self.n_units, np.intp)
            return draw_counts(rng, self.n_units, self.n_draws, chances, replace=self.replace)
        if length := self.traits.round_length:
            turn = (member - self.starts[bisect(self.starts, member) - 1]) % length
            self._start(rng, member - turn)
            return self.sampler.draw(rng, self.n_units, self.n_draws, None, chances, turn)
        if not self.replace:
            return self.sampler._draw(rng, self.n_draws, self.y, chances, replace=False)
        if self.traits.is_built_in:
            return self.sampler.draw(rng, self.n_units, self.n_draws, self.y, chances)
        counts = self.sampler.draw(rng, self.n_units, self.n_draws, _read_only(self.y), _read_only(chances))
        return _checked_counts(np.asarray(counts), self.n_units, chances, type(self.sampler).__name__)

    def _units_left_out(self, counts: Ints) -> Bools:
        if not hasattr(self.sampler, "out_of_bag"):
            return counts == 0
        mask = np.asarray(self.sampler.out_of_bag(_read_only(counts)))
        if mask.dtype != bool or mask.shape != counts.shape or counts[mask].any():
            raise ValueError(
                f"{type(self.sampler).__name__}.out_of_bag must return a boolean mask of {len(counts)} rows, "
                "which is False for every row that was drawn."
            )
        return mask


def _read_only(values: Array | None) -> Array | None:
    return None if values is None else np.broadcast_to(values, values.shape)


def _checked_counts(counts: Array, n_units: int, chances: Floats | None, sampler: str) -> Ints:
    """Kernels trust the counts, so those of a user's sampler are checked here."""
    if counts.shape != (n_units,):
        fault = f"an array of shape {counts.shape}"
    elif counts.dtype.kind not in "biuf" or not (np.isfinite(counts).all() and (counts % 1 == 0).all()):
        fault = "counts that are not whole numbers"
    elif counts.min() < 0:
        fault = "a negative count"
    elif not 0 < counts.sum(dtype=np.float64) < 2**31:
        fault = f"counts that add up to {counts.sum(dtype=np.float64):.0f}"
    elif chances is not None and counts[chances == 0].any():
        fault = "a count for a row whose sample_weight is zero"
    else:
        return counts.astype(np.intp)
    raise ValueError(f"{sampler}.draw must return a count for each of {n_units} rows, but returned {fault}.")
