"""A sample of a table's rows, and how many independent rows it is worth."""

from typing import NamedTuple, Self

import numpy as np

from bagging._core import FIXED_SEED
from bagging._util.types import Floats, Ints


class Sample(NamedTuple):
    """Rows that all count alike. A row of high weight is among them several times."""

    rows: Ints  # rising
    groups: Ints | None  # of each of those
    repeats: float = 1.0  # how often a row is there, on average

    @classmethod
    def draw(cls, n_rows: int, most: int, weights: Floats | None, groups: Ints | None) -> Self:
        """Take one row from each of up to `most` stretches of equal weight."""
        if weights is None and n_rows <= most:
            return cls(np.arange(n_rows), groups)
        size = min(most, n_rows if weights is None else int(np.count_nonzero(weights)))
        places = (np.arange(size) + np.random.default_rng(FIXED_SEED).random(size)) / size
        if weights is None:
            rows = (places * n_rows).astype(np.intp)
        else:
            ends = np.cumsum(weights)
            rows = np.searchsorted(ends, places * ends[-1])
        return cls(rows, None if groups is None else groups[rows], mean_size(rows))

    @property
    def units(self) -> Ints:
        """The group of each row, or else its number."""
        return self.rows if self.groups is None else self.groups

    def likeness(self, cells: Floats) -> Floats:
        """Estimate, for each line of the (columns, rows) cells, how alike two rows of a group are: 0 to 1."""
        if self.groups is None:
            return np.zeros(len(cells))
        order = np.argsort(self.groups, kind="stable")
        is_pair = (np.diff(self.groups[order]) == 0) & (np.diff(self.rows[order]) != 0)
        first = order[:-1][is_pair]
        second = order[1:][is_pair]
        if not len(first):
            return np.zeros(len(cells))
        found = np.array([_likeness(line, first, second) for line in cells])
        return np.clip(found + 1 / np.sqrt(len(first)), 0, 1)  # with a standard error to spare

    def design_effect(self, likeness: Floats, group_size: float | None = None) -> Floats:
        """Tell how many of the rows are worth one independent row (Kish 1965), for each column."""
        if group_size is None:
            group_size = self.repeats if self.groups is None else mean_size(self.groups)
        return self.repeats + max(group_size - self.repeats, 0) * likeness


def mean_size(units: Ints) -> float:
    """Average the size of a row's unit over the rows."""
    sizes = np.unique(units, return_counts=True)[1].astype(np.float64)
    return float(sizes @ sizes / len(units))


def _likeness(line: Floats, first: Ints, second: Ints) -> float:
    """Take the highest of the pairs' correlations in rank, in being missing, and in being equal."""
    _, codes, sizes = np.unique(line, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return 0.0
    shares = sizes / len(line)
    found = [1 - np.mean(codes[first] != codes[second]) / (1 - shares @ shares)]
    ranks = (np.cumsum(shares) - shares / 2)[codes]
    for values in (ranks, np.isnan(line).astype(np.float64)):
        if values.var():
            found.append(1 - np.mean((values[first] - values[second]) ** 2) / (2 * values.var()))
    return float(max(found))
