"""The columns that the search tries, and the cells into which each puts the rows."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bagging._blend.search.evidence import Cells
from bagging._data import OPERATIONS, Arithmetic, Combination, Derived, Input, Learning
from bagging._util.types import Floats

_BINS = 16
_EDGE_SAMPLE = 256  # rows that place the bins' edges
_MAX_SPREAD_RATIO = 20  # beyond it, the sum or difference of two numbers is just the wider one
_MIN_ROWS_PER_VALUE = 3  # on average, of a number that counts as repeating
_MIN_VALUES_ALONE = 8  # trees need no help with a number that has fewer
_MAX_VALUES_IN_THREES = 32


class Sampled:
    """One of the user's columns, in the rows that are searched."""

    def __init__(self, column: Input) -> None:
        self.position = column.position
        self.kind = column.kind
        self.numbers = column.numbers
        distinct, codes = np.unique(column.numbers, return_inverse=True)
        self.cells = Cells(codes, len(distinct))
        known = column.numbers[~np.isnan(column.numbers)]
        self.spread = np.abs(known - np.median(known)).mean() if len(known) else 0.0
        self.n_not_positive = np.count_nonzero(known <= 0)

    @property
    def repeats(self) -> bool:
        """Tell whether its values may serve as levels. Those of a date do not return in later rows."""
        most = len(self.numbers) / _MIN_ROWS_PER_VALUE
        return self.kind != "date" and 1 < self.cells.size <= most


class Proposal(NamedTuple):
    sources: tuple[Sampled, ...]
    operation: str | None = None  # None combines the sources' levels

    def cells(self) -> Cells:
        if self.operation:
            first, second = self.sources
            return _binned(OPERATIONS[self.operation].function(first.numbers, second.numbers))
        codes, size = self.sources[0].cells
        for source in self.sources[1:]:
            codes = codes * source.cells.size + source.cells.codes
            size *= source.cells.size
        if size > 2 * len(codes):
            distinct, codes = np.unique(codes, return_inverse=True)
            size = len(distinct)
        return Cells(codes, size)

    def learn(self, inputs: Sequence[Input], learning: Learning) -> Derived:
        """Make the derived column, from all learning rows."""
        sources = [inputs[source.position] for source in self.sources]
        if self.operation:
            return Arithmetic.learn(self.operation, sources[0], sources[1], learning.weights)
        return Combination.learn(sources, learning)


def propose_arithmetic(columns: Sequence[Sampled], breadth: int) -> Iterator[Proposal]:
    """Pair the first `breadth` numbers, and dates likewise. The columns come in order of importance."""
    numbers = [column for column in columns if column.kind == "number" and column.cells.size > 2]
    for first, second in _subsets(numbers[:breadth], 2):
        narrow, wide = sorted([first.spread, second.spread])
        if wide <= _MAX_SPREAD_RATIO * narrow:
            yield Proposal((first, second), "difference")
            yield Proposal((first, second), "sum")
        is_better_divisor = first.n_not_positive < second.n_not_positive
        yield Proposal((second, first) if is_better_divisor else (first, second), "ratio")
        yield Proposal((first, second), "product")
    dates = [column for column in columns if column.kind == "date"]
    for first, second in _subsets(dates[:breadth], 2):
        is_later = np.nansum(first.numbers - second.numbers) > 0
        yield Proposal((first, second) if is_later else (second, first), "days")


def propose_combinations(columns: Sequence[Sampled], breadth: int) -> Iterator[Proposal]:
    """Take repeating numbers alone, the first `breadth` columns that repeat in pairs, and fewer in threes."""
    repeating = [column for column in columns if column.repeats]
    for column in repeating:
        if column.kind == "number" and column.cells.size >= _MIN_VALUES_ALONE:
            yield Proposal((column,))
    yield from map(Proposal, _subsets(repeating[:breadth], 2))
    levelled = [
        column
        for column in repeating
        if column.kind == "category" or column.cells.size <= _MAX_VALUES_IN_THREES
    ]
    yield from map(Proposal, _subsets(levelled[: 2 * math.isqrt(breadth) + 1], 3))


def _subsets(columns: Sequence[Sampled], size: int) -> Iterator[tuple[Sampled, ...]]:
    """List them in the order of the table, in which their names read best."""
    return combinations(sorted(columns, key=lambda column: column.position), size)


def _binned(values: Floats) -> Cells:
    """Put numbers in bins of about equal size. Missing ones get a bin of their own."""
    sample = np.sort(values[:: len(values) // _EDGE_SAMPLE + 1])
    n_known = np.searchsorted(sample, np.nan)
    edges = sample[np.arange(1, _BINS) * n_known // _BINS]
    codes = (values > edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
    codes[np.isnan(values)] = _BINS
    return Cells(codes.astype(np.int64), _BINS + 1)
