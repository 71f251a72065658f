"""Where the user's columns and the derived ones stand in the members' matrix."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bagging._data.derived.base import Derived, Input
from bagging._util.graph import Graph
from bagging._util.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Copy(Derived):
    """A column as it was read, for a matrix in which another has taken its place."""

    def names(self, *sources: str) -> list[str]:
        return [f"as read({sources[0]})"]

    def transform(self, *sources: Input) -> Floats:
        return sources[0].numbers[:, None]

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        return sources[0]


class MatrixLayout:
    """Column j of the matrix stands for input j. Then come the derived columns that replace no input."""

    def __init__(self, n_inputs: int, derived: Sequence[Derived]) -> None:
        self.n_inputs = n_inputs
        self.replacing = {kind.sources[0]: kind for kind in derived if kind.replaces}
        self.places: dict[Derived, list[int]] = {}  # of each kind's columns
        owners: list[int] = []
        for kind in derived:
            start = n_inputs + len(owners)
            owners += [kind.sources[0]] * (kind.width - kind.replaces)
            self.places[kind] = [*kind.sources[: kind.replaces], *range(start, n_inputs + len(owners))]
        self.width = n_inputs + len(owners)
        self.owners = np.append(np.arange(n_inputs), np.array(owners, np.int64))  # each column's first source
        self.combined = [kind for kind in derived if len(kind.sources) > 1]

    def fill(self, inputs: Floats, compute: Callable[[Derived], Floats]) -> Floats:
        """Make the matrix from that of the inputs, and from each kind's values."""
        matrix = np.empty((len(inputs), self.width))
        matrix[:, : self.n_inputs] = inputs
        for kind, places in self.places.items():
            matrix[:, places] = finite(compute, kind)
        return matrix

    def by_input(self, amounts: Floats) -> Floats:
        """Add up an amount for each column by input. Several sources share their column's equally."""
        amounts = amounts.copy()
        shared = np.zeros(self.n_inputs)
        for kind in self.combined:
            np.add.at(shared, list(kind.sources), amounts[self.places[kind]].sum() / len(kind.sources))
            amounts[self.places[kind]] = 0
        return np.bincount(self.owners, amounts) + shared

    def within(self, features: Ints) -> Iterator[tuple[Derived, tuple[int, ...]]]:
        """List the kinds that need only these inputs, with their sources' positions among them.

        What comes from one input repeats as often as that does.
        """
        drawn = features.tolist()
        for kind in self.places:
            if len(kind.sources) == 1:
                yield from ((kind, (k,)) for k, source in enumerate(drawn) if source == kind.sources[0])
            elif set(kind.sources) <= set(drawn):
                yield kind, tuple(map(drawn.index, kind.sources))

    def drawn(self, features: Ints) -> Ints:
        """List the columns that a member gets who drew these inputs, as `Columns.take` orders them."""
        more = [place for kind, _ in self.within(features) for place in self.places[kind][kind.replaces :]]
        return np.append(features, more) if more else features

    def depending_on(self, column: int) -> list[int]:
        """List the columns that may change with an input."""
        derived = [
            place for kind, places in self.places.items() if column in kind.sources for place in places
        ]
        return [column, *derived]

    def contents(self) -> dict[Hashable, int]:
        """Map what the matrix holds to its place. An input as it was read is known by its position."""
        found: dict[Hashable, int] = {j: j for j in range(self.n_inputs) if j not in self.replacing}
        for kind, places in self.places.items():
            for k, place in enumerate(places):
                found[kind.sources[0] if isinstance(kind, Copy) else (kind.identity, k)] = place
        return found

    def covering(self, others: Sequence["MatrixLayout"]) -> tuple[Derived, ...]:
        """List these kinds, then what else the others hold, then the inputs from which to combine anew."""
        kinds = {kind.identity: kind for kind in self.places}
        needed: set[Hashable] = {j for own in (self, *others) for kind in own.combined for j in kind.sources}
        for other in others:
            needed.update(other.contents())
            for kind in other.places:
                kinds.setdefault(kind.identity, replace(kind, replaces=False) if kind.replaces else kind)
        for copy in (Copy((j,)) for j in self.replacing if j in needed):
            kinds.setdefault(copy.identity, copy)
        return tuple(kinds.values())

    def places_in(self, wider: "MatrixLayout") -> Ints:
        """Find each column in a matrix that covers this one."""
        theirs = wider.contents()
        places = np.zeros(self.width, np.int64)
        for content, place in self.contents().items():
            places[place] = theirs[content]
        return places


def finite(compute: Callable[..., Floats], *arguments: object) -> Floats:
    """Compute derived values, in which a division by zero or an overflow counts as missing."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        values = compute(*arguments)
    return np.where(np.isinf(values), np.nan, values)
