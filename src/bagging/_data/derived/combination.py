"""The mean target and the number of rows of each combination of levels, or of each value of a number.

A gap is a level of its own. A combination that is new, or that only one learning row has, gets the mean of
all rows and a count of 0. So no single row's target is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.level_sums import LevelRows, Scores
from bagging._state import Field, Writer
from bagging._util.graph import Graph
from bagging._util.types import Floats, Ints

_GAP = np.finfo(np.float64).max  # stands for a missing value, since NaN equals nothing
_MIN_ROWS = 2
_MAX_MEANS = 3  # of the classes or targets in which the combinations differ most


class _Index(NamedTuple):
    """Numbers each combination by its values' positions among those that are known, as digits."""

    values: list[Floats]  # of each source, sorted

    @classmethod
    def of(cls, cells: Floats) -> Self:
        return cls([np.unique(column) for column in cells.T])

    def keys(self, cells: Floats) -> Floats:
        """Give each row of (rows, sources) its key, or NaN if one of its values is not known."""
        keys = np.zeros(len(cells))
        for known, column in zip(self.values, cells.T, strict=True):
            keys = keys * len(known) + _positions(column, known)
        return keys


@dataclass(frozen=True, eq=False)
class Combination(Derived):
    cells: Floats  # (combinations, sources), sorted: levels' positions, or numbers
    means: Floats  # (combinations + 1, outputs); the last are those of all rows
    counts: Ints

    uses_target = True

    @classmethod
    def learn(cls, sources: Sequence[Input], learning: Learning) -> Self:
        fitted = _fit(sources, learning)
        is_kept = fitted.counts >= _MIN_ROWS
        positions = tuple(source.position for source in sources)
        means = fitted.means[np.append(is_kept, True)]
        return cls(positions, fitted.cells[is_kept], means, fitted.counts[is_kept])

    def names(self, *sources: str) -> list[str]:
        n_means = self.means.shape[1]
        means = ["mean"] if n_means == 1 else [f"mean {k + 1}" for k in range(n_means)]
        return [f"{what} by {', '.join(sources)}" for what in (*means, "count")]

    def transform(self, *sources: Input) -> Floats:
        places = _positions(self._index.keys(_cells(sources)), self._keys)
        return self._table.take(np.fmin(places, len(self.cells)).astype(np.intp), axis=0)

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        crossed = _fit(sources, learning).crossed
        if crossed.shape[1] != self.width:  # these are other data, which the fingerprint goes on to refuse
            return self.transform(*sources)
        return crossed

    def add_to_graph(self, graph: Graph, *sources: str) -> str:
        keys: Any = np.zeros(1)
        for known, source in zip(self._index.values, sources, strict=True):
            filled = graph.add("Where", graph.add("IsNaN", source), np.array(_GAP), source)
            digits = graph.look_up(filled, known, np.arange(float(len(known))))
            keys = graph.add("Add", graph.add("Mul", keys, np.array(float(len(known)))), digits)
        places = graph.look_up(keys, self._keys, np.arange(float(len(self.cells))))
        places = graph.add("Where", graph.add("IsNaN", places), np.array(float(len(self.cells))), places)
        return graph.add("GatherND", self._table, graph.cast(places, np.int64))

    def write(self, out: Writer) -> dict[str, Any]:
        return {
            "cells": out.floats("combinations", self.cells),
            "means": out.floats("means", self.means),
            "counts": out.whole("counts", self.counts),
        }

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        cells = field["cells"].floats((None, len(sources)))
        keys = _Index.of(cells).keys(cells)
        field["cells"].require(np.isfinite(keys).all() and (np.diff(keys) > 0).all(), "is not sorted")
        return {
            "cells": cells,
            "means": field["means"].floats((len(cells) + 1, None)),
            "counts": field["counts"].whole((len(cells),), 2**53),
        }

    @cached_property
    def _index(self) -> _Index:
        return _Index.of(self.cells)

    @cached_property
    def _keys(self) -> Floats:
        return self._index.keys(self.cells)

    @cached_property
    def _table(self) -> Floats:
        """The values of each combination, and last those of any other."""
        return np.column_stack([self.means, np.append(self.counts, 0)])


class _Fitted(NamedTuple):
    cells: Floats
    means: Floats
    counts: Ints
    crossed: Floats  # each learning row's values, from the other folds


def _fit(sources: Sequence[Input], learning: Learning) -> _Fitted:
    def fit() -> _Fitted:
        cells = _cells(sources)
        _, firsts, codes = np.unique(_Index.of(cells).keys(cells), return_index=True, return_inverse=True)
        combined = Input(0, "category", tuple(range(len(firsts))), codes.astype(np.float64))
        levels = LevelRows.of(combined, learning)
        counts, others = _counts(levels)
        means, crossed = _means(levels, Scores.of(learning))
        crossed[others < _MIN_ROWS] = means[-1]
        others[others < _MIN_ROWS] = 0
        scaled = others * (1 + 1 / max(levels.folds.max(), 1))  # to all folds
        return _Fitted(cells[firsts], means, counts, np.column_stack([crossed, scaled]))

    return learning.shared(("combination", *(source.position for source in sources)), fit)


def _counts(levels: LevelRows) -> tuple[Ints, Ints]:
    """Count each level's rows, and for each row those of its level in the other folds."""
    is_counted = levels.weights > 0
    parts = levels.folds.astype(np.int64) * levels.n_levels + levels.codes
    counts = np.bincount(levels.codes, is_counted).astype(np.int64)
    return counts, counts[levels.codes] - np.bincount(parts, is_counted).astype(np.int64)[parts]


def _means(levels: LevelRows, scores: Scores) -> tuple[Floats, Floats]:
    """Find each level's shrunken means followed by those of all rows, and each row's cross-fitted ones."""
    agreements = np.array([levels.agreement(own) for own in scores.values])
    outputs = np.sort(np.argsort(-agreements, kind="stable")[:_MAX_MEANS])
    effects = np.zeros((levels.n_levels + 1, len(outputs)))
    crossed = np.zeros((len(levels.rows), len(outputs)))
    for k, own in enumerate(scores.values[outputs]):
        prior = levels.prior_rows(own)
        effects[:-1, k] = levels.effects(own, prior)
        crossed[:, k] = np.nan_to_num(levels.crossed_effects(own, prior, len(own)))
    centres = scores.centres[outputs]
    units = scores.units[outputs]
    return centres + units * effects, centres + units * crossed


def _cells(sources: Sequence[Input]) -> Floats:
    cells = np.column_stack([source.numbers for source in sources])
    return np.where(np.isnan(cells), _GAP, cells)


def _positions(wanted: Floats, keys: Floats) -> Floats:
    """Find each one's position among the sorted keys, or NaN if it is none of them."""
    if not len(keys):
        return np.full(len(wanted), np.nan)
    places = keys.searchsorted(wanted)
    return np.where(keys.take(places, mode="clip") == wanted, places, np.nan)
