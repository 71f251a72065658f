"""The matrix of a table as inputs for networks, neighbours and linear models: finite, and of like size.

Each input comes from one column. A number gives its standardised value, and with knots a ramp for each piece
of its range. A category gives an indicator for each level, or for the commonest of many. A column with gaps
also gives an indicator for them.
"""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np
from scipy import sparse

from bagging._core import FIXED_SEED, random_indices
from bagging._data.columns import Columns, Encoded
from bagging._data.derived import Calendar, LevelEffects, LevelOrder
from bagging._data.export import add_matrix
from bagging._data.numeric_kernel import SQUASH, fill_inputs
from bagging._data.prepared import PreparedData
from bagging._state import Field, Writer
from bagging._util.arrays import chunks, read_only
from bagging._util.graph import Graph
from bagging._util.types import Array, Floats, Ints

MAX_INDICATORS = 128  # for one column of a table in partitions, where no effects are derived
_FEW_LEVELS = 32  # that each get an indicator
_CYCLE_KNOTS = 23
_MAX_SAMPLE = 2**15  # rows from which the scales are learned
_TAIL = 0.025  # values more than the width of the middle 95% beyond it are outliers, and set no scale
_CELLS_AT_ONCE = 2**17
_FIELDS = ("low", "high", "fill", "centre", "factor")


class Scaling(NamedTuple):
    scale: bool = True  # False takes numbers as they are
    squash: bool = True  # keep numbers within the learning range, and bend outliers towards the rest
    knots: int = 0  # inner knots of each number, at its quantiles
    clip: bool = False  # keep numbers within the learning range in any case


@dataclass(frozen=True, eq=False)
class NumericEncoding:
    """The numbers come first, then the indicators. A number is `(clip(x, low, high) - centre) * factor`."""

    sources: Ints  # each input's column
    low: Floats
    high: Floats
    fill: Floats  # stands in for a missing x
    centre: Floats
    factor: Floats
    levels: Floats  # for each indicator, the position of its level, or infinity for a gap
    squash: bool

    @classmethod
    def learn(
        cls, encoded: Encoded, weights: Floats | None, scaling: Scaling, *, in_memory: bool = True
    ) -> Self:
        columns, matrix = encoded
        rows = np.arange(len(matrix)) if weights is None else np.flatnonzero(weights)
        is_gappy = np.isnan(matrix.min(axis=0) if len(rows) == len(matrix) else matrix[rows].min(axis=0))
        if len(rows) > _MAX_SAMPLE:
            rows = rows[np.sort(random_indices(np.random.default_rng(FIXED_SEED), len(rows), _MAX_SAMPLE))]
        shares = np.ones(len(rows)) if weights is None else weights[rows] / weights[rows].max()
        numbers: list[tuple[float, ...]] = []
        indicators: list[tuple[float, ...]] = []
        is_straight = not (scaling.knots or scaling.squash)  # no one slope fits the hours of a day
        cycles = _cycles(columns)
        for j, is_category in enumerate(columns.is_category):
            indicators += [(j, level) for level in _marked_levels(columns, j, matrix[rows, j], in_memory)]
            if not is_category:
                own = scaling._replace(knots=_CYCLE_KNOTS) if is_straight and j in cycles else scaling
                numbers += [(j, *terms) for terms in _number_inputs(matrix[rows, j], shares, own)]
            indicators += [(j, np.inf)] * int(is_gappy[j])
        sources, *terms = np.array(numbers, np.float64).reshape(-1, 1 + len(_FIELDS)).T.copy()
        places, levels = np.array(indicators, np.float64).reshape(-1, 2).T.copy()
        low, high, fill, centre, factor = terms
        every = np.concatenate([sources, places]).astype(np.int64)
        return cls(every, low, high, fill, centre, factor, levels, scaling.scale and scaling.squash)

    @classmethod
    def of_sparse(cls, matrix: Any, scaling: Scaling) -> Self:
        """Keep zeros as they are. Scaling brings a column within 1, and never blows up a rare word's."""
        width = matrix.shape[1]
        largest = np.ones(width)
        if scaling.scale:
            np.fmax.at(largest, matrix.indices, np.abs(matrix.data))
        high = np.full(width, sys.float_info.max)
        zeros = np.zeros(width)
        return cls(np.arange(width), -high, high, zeros, zeros, 1 / largest, np.empty(0), squash=False)

    @cached_property
    def keeps_zeros(self) -> bool:
        """Whether each input is its column times a factor, as `of_sparse` has it."""
        is_plain = not (self.squash or len(self.levels) or self.centre.any() or self.fill.any())
        return is_plain and bool((self.high == sys.float_info.max).all())

    @property
    def width(self) -> int:
        return len(self.sources)

    @property
    def n_numbers(self) -> int:
        return len(self.low)

    def take(self, features: Ints) -> tuple[Self, Ints]:
        """The encoding of the columns at these positions, which may repeat, and the places of its inputs."""
        shape = max(self.sources.max(initial=0), features.max()) + 1, len(features)
        copies = sparse.csr_array((np.ones(len(features)), (features, np.arange(len(features)))), shape)
        places, sources = np.array(copies[self.sources].sorted_indices().nonzero(), np.int64)
        numbers, indicators = np.split(places, [np.searchsorted(places, self.n_numbers)])
        terms = {name: getattr(self, name)[numbers] for name in _FIELDS}
        return replace(
            self, sources=sources, levels=self.levels[indicators - self.n_numbers], **terms
        ), places

    def transform(self, matrix: Any, dtype: Any = np.float64) -> Array:
        """(rows, inputs), sparse if they can stay so. A row's bits do not depend on the other rows."""
        if sparse.issparse(matrix):
            if not self.keeps_zeros:
                return self.transform(matrix.toarray(), dtype)
            scaled = sparse.csr_array(matrix[:, self.sources])
            scaled.data = np.nan_to_num(scaled.data) * self.factor[scaled.indices]
            return scaled
        if dtype is not np.float64:  # in chunks, so that no matrix of twice the size is made
            inputs = np.empty((len(matrix), self.width), dtype)
            for rows in chunks(len(matrix), _CELLS_AT_ONCE // (self.width + 1)):
                inputs[rows] = self.transform(matrix[rows])
            return inputs
        inputs = np.empty((len(matrix), self.width))
        cells = read_only(np.ascontiguousarray(matrix, np.float64))
        terms = np.array([getattr(self, name) for name in _FIELDS])
        fill_inputs(cells, self.sources.astype(np.uint32), terms, self.levels.copy(), self.squash, inputs)
        return inputs

    def add_to_graph(self, graph: Graph, columns: Columns) -> str:
        """`transform`, in float64."""
        add, matrix, n = graph.add, add_matrix(graph, columns), self.n_numbers
        x, cells = (add("Gather", matrix, part, axis=1) for part in np.split(self.sources, [n]))
        x = add("Min", add("Max", add("Where", add("IsNaN", x), self.fill, x), self.low), self.high)
        x = add("Sub", add("Mul", x, self.factor), self.centre * self.factor)
        if self.squash:
            squares = add("Mul", x, add("Div", x, np.array(SQUASH**2)))
            x = add("Div", x, add("Sqrt", add("Add", squares, np.array(1.0))))
        is_level = add("Equal", add("Where", add("IsNaN", cells), np.array(np.inf), cells), self.levels)
        return add("Concat", x, graph.cast(is_level, np.float64), axis=1)

    def write(self, out: Writer) -> dict[str, Any]:
        return {
            "sources": out.whole("sources", self.sources),
            "numbers": out.floats("scales", [getattr(self, name) for name in _FIELDS]),
            "levels": out.whole("indicators", np.nan_to_num(self.levels + 1, posinf=0).astype(np.int64)),
            "squash": self.squash,
        }

    @classmethod
    def read(cls, field: Field, columns: Columns) -> Self:
        low, high, fill, centre, factor = field["numbers"].floats((len(_FIELDS), None))
        counted = field["levels"].whole((None,), 2**31)
        levels: Any = np.where(counted, counted - 1, np.inf)
        sources = field["sources"].whole((len(low) + len(levels),), columns.width)
        return cls(sources, low, high, fill, centre, factor, levels, field["squash"].flag())


@dataclass(frozen=True, eq=False)
class NumericInputs:
    """The learning rows' inputs, which learners only read."""

    encoded: Encoded
    encoding: NumericEncoding
    inputs: Array

    @classmethod
    def of(cls, data: PreparedData, encoded: Encoded, scaling: Scaling, dtype: Any) -> "NumericInputs":
        """Bags on this data share them. They can be many times the table, so they go with their last user."""
        held: Any = data.shared("numeric", WeakValueDictionary)
        key = id(encoded.matrix), data.weights_key, scaling, dtype
        if found := held.get(key):
            return found
        if sparse.issparse(encoded.matrix):
            encoding = NumericEncoding.of_sparse(encoded.matrix, scaling)
        else:
            in_memory = not isinstance(data.X, Encoded)
            encoding = NumericEncoding.learn(encoded, data.weights, scaling, in_memory=in_memory)
        return held.setdefault(key, cls(encoded, encoding, encoding.transform(encoded.matrix, dtype)))


def check_dense(matrix: Any) -> Floats:
    if not isinstance(matrix, np.ndarray):
        raise TypeError("This learner cannot be fitted to a sparse matrix. Pass X.toarray(), or use trees.")
    return matrix


def _cycles(columns: Columns) -> set[int]:
    """Find the hours, weekdays and months in the matrix."""
    calendars = [kind for kind in columns.derived if isinstance(kind, Calendar)]
    return {
        kind.place_of(part, columns.layout.places[kind])
        for kind in calendars
        for part in kind.parts
        if part in ("hour", "weekday", "month")
    }


def _marked_levels(columns: Columns, column: int, codes: Floats, in_memory: bool) -> Ints:
    """Choose the levels that get an indicator: all of a few, or else the commonest.

    Many levels in which no effect was found are noise to these learners, and are left with one indicator.
    """
    order = columns.layout.replacing.get(column)
    if isinstance(order, LevelOrder):
        levels = order.ranks.astype(np.int64)
    elif columns.is_category[column]:
        levels = np.arange(len(columns.levels[column]))
    else:
        return np.zeros(0, np.int64)
    if len(levels) <= _FEW_LEVELS:
        return levels
    has_effects = any(isinstance(kind, LevelEffects) and column in kind.sources for kind in columns.derived)
    most = _FEW_LEVELS if has_effects else 1
    sizes = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(levels))
    return np.sort(np.argsort(-sizes, kind="stable")[: most if in_memory else MAX_INDICATORS])


def _number_inputs(x: Floats, weights: Floats, scaling: Scaling) -> Iterator[tuple[float, ...]]:
    """The `_FIELDS` of each input that one column of numbers gives."""
    order = np.argsort(x)[: len(x) - np.count_nonzero(np.isnan(x))]
    x, weights = (x[order], weights[order]) if len(order) else (np.zeros(1), np.ones(1))
    reached = np.cumsum(weights)

    def quantiles(shares: Any) -> Floats:
        return x[np.searchsorted(reached, reached[-1] * (1 - 1e-12) * np.asarray(shares))]

    def standardised(values: Floats) -> tuple[float, float]:
        unit = np.abs(values).max() or 1  # which keeps the squares in range
        mean = (weights * (values / unit)).sum() / reached[-1]
        deviation = unit * math.sqrt((weights * (values / unit - mean) ** 2).sum() / reached[-1])
        return unit * mean, 1 / deviation if values[0] < values[-1] and deviation > 1e-300 else 0.0

    low, median, high = quantiles([_TAIL, 0.5, 1 - _TAIL]).tolist()
    is_clipped = scaling.clip or (scaling.scale and (scaling.squash or scaling.knots))
    ends = (x[0], x[-1]) if is_clipped else (-sys.float_info.max, sys.float_info.max)
    bulk = x.clip(low - (high - low), high + (high - low)) if scaling.squash and low < high else x
    yield *ends, median, *(standardised(bulk) if scaling.scale else (0.0, 1.0))
    if scaling.knots and len(edges := np.unique(quantiles(np.linspace(0, 1, scaling.knots + 2)))) > 2:
        for start, stop in pairwise(edges):  # each ramp rises by 1 over its piece
            yield (
                start,
                stop,
                median,
                (weights / reached[-1] * x.clip(start, stop)).sum(),
                1 / max(stop - start, 1e-300),
            )
