"""What a kind of derived column is given, and what it must do."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from bagging._core import Target
from bagging._data.sources import Source
from bagging._data.values import Coded, Kind, Level, as_levels
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Array, Floats, Ints


class Input(NamedTuple):
    """One of the user's columns, in some rows."""

    position: int  # among the model's columns
    kind: Kind
    levels: tuple[Level, ...]
    numbers: Floats  # a number, a date's seconds since 1970 in UTC, or a level's position; NaN if missing
    table: Source | None = None  # which is there for `find`, and wherever a kind `reads_text`
    place: int = 0  # in that table
    zone: str | None = None  # of dates at fit: a name, or an offset such as +05:30

    def texts(self) -> Coded:
        """Read the cells as the user gave them, rare and unseen ones too."""
        assert self.table
        return as_levels(self.table.column(self.place))

    def name(self) -> str:
        assert self.table
        return self.table.names[self.place] if self.table.names else f"x[{self.position}]"

    def order(self) -> tuple[Level, ...]:
        """List the levels that the column's type declares, from the lowest, if it orders them."""
        assert self.table
        return self.table.order(self.place)

    def is_declared(self) -> bool:
        """Tell whether the column has the type `category`, so that its texts are only labels."""
        assert self.table
        return self.table.column(self.place).is_declared


class Learning(NamedTuple):
    """What is known of the learning rows beside their inputs."""

    target: Target
    weights: Floats | None
    folds: Callable[[int], Ints]  # each row's fold among so many, with groups and blocks kept whole
    shared: Callable[[Hashable, Callable[[], Any]], Any]  # makes a costly form once for these rows and target
    inputs: Sequence[Input]  # every column of the table
    max_categories: int | str | None = None  # as the learner asks, for `find`

    def unit_weights(self) -> Floats:
        """Give each row a weight, with a mean of 1 among those that have any."""
        if self.weights is None:
            return np.ones(len(self.target))
        return self.weights / self.weights[self.weights > 0].mean()


@dataclass(frozen=True, eq=False)
class Derived(ABC):
    """One or more columns of numbers, computed from the user's columns at the positions `sources`.

    A subclass is a dataclass with `frozen=True, eq=False`. Two are equal if they save the same. Their own
    fields hold no position of a column, since a member that drew some columns renumbers the sources.
    """

    sources: tuple[int, ...]
    # Whether the first column takes the place of the one source's own. That of a date stays in seconds. The
    # data's fingerprint covers such a column, so it must have the same bits on every machine.
    replaces: bool = field(default=False, kw_only=True)

    found_in: ClassVar[Kind | None] = None  # the columns that `find` is shown; None if a search makes it
    uses_target: ClassVar[bool] = False  # it then defines `cross_fit`, and is left out on partitions
    reads_text: ClassVar[bool] = False  # it has one source, in which a new text is no cause for a warning

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence["Derived"]) -> Self | None:
        """Learn what to derive from a column, if anything. `earlier` is what other kinds found in it.

        On partitions the rows are a sample, with the first and the last of each date, and `learning` is None.
        """
        return None

    @abstractmethod
    def names(self, *sources: str) -> list[str]:
        """Name each column for a reader, given the names of the sources."""

    @abstractmethod
    def transform(self, *sources: Input) -> Floats:
        """Compute the (rows, columns) values of new rows, each from that row alone. Infinity becomes NaN."""

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        """Compute the values of the learning rows, each without its own fold's targets.

        It is called again, on a saved model too, whenever the learning rows are analysed.
        """
        return self.transform(*sources)

    def add_to_graph(self, graph: Graph, *sources: str) -> str | None:
        """Add `transform` as ONNX operators on the sources' (rows, 1) `numbers`. None refuses the export."""
        return None

    def write(self, out: Writer) -> dict[str, Any]:
        """Save the subclass's own fields. What is long belongs in arrays, which a file holds only once."""
        return {}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        """Read those fields back, by name. The sources have no rows, and the document may be damaged."""
        return {}

    @cached_property
    def width(self) -> int:
        return len(self.names(*[""] * len(self.sources)))

    @cached_property
    def identity(self) -> Hashable:
        """What decides the values, wherever they stand in a matrix."""
        digests: Any = _Digests()
        return type(self), self.sources, repr(self.write(Writer(digests, lambda out, model: None)))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Derived) and self.identity == other.identity and self.replaces == other.replaces
        )

    def __hash__(self) -> int:
        return hash(self.identity)


class _Digests:
    """Stands in for a file, and names each array by its contents."""

    is_file = False

    def put_array(self, label: str, array: Array) -> str:
        return f"{array.shape}{hashlib.blake2b(array.tobytes()).hexdigest()}"
