"""Interventional Shapley values of any model, from its predictions alone.

With few columns, every coalition is tried. Otherwise a *walk* turns a background row into the row, one column
at a time in a random order, and each column gets the change that its step makes (Strumbelj and Kononenko
2010). The steps add up to the whole difference. Each order is also walked backwards, which makes the result
exact unless three columns interact. All rows get the same walks, so no row's values depend on the others.

Of a long background, a sample stands in. The values that lead from the whole to the sample are the same for
all rows, so they are worked out once and added. Chance in the sample then touches only the interactions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import comb

from bagging._analysis.explaining.predictor import CELLS_AT_ONCE, Predictor
from bagging._analysis.mixing import Mixer
from bagging._core import FIXED_SEED
from bagging._data import count_rows, take_rows
from bagging._util.arrays import chunks
from bagging._util.types import Floats, Ints

_PREDICTIONS_AT_ONCE = 2**15


class SampledShapley:
    max_exact = 2**12  # predictions for each row
    n_orders = 64  # at most; a short background is walked from several times

    def __init__(self, model: Predictor, background: Any) -> None:
        """`background` is encoded."""
        self.model, self.rng = model, np.random.default_rng(FIXED_SEED)
        self.sample, self.starts = background, model.all_outputs(background)
        self.base, self.offset = self.starts.mean(axis=0), np.zeros((model.n_columns, model.task.n_outputs))
        self.cost = len(self.starts) * (2**model.n_columns - 2)  # of a row, in predictions at once
        self.is_exhaustive = not model.is_additive and self.cost <= self.max_exact
        if self.is_exhaustive:
            return
        if model.is_additive:  # one walk is exact
            self.n_orders = 1
        if len(self.starts) > self.n_orders:
            self._thin(self.n_orders)
        self._plan()

    def _plan(self) -> None:
        """Choose each walk's background row and order."""
        self.partners: Ints = np.tile(np.arange(len(self.starts)), self.n_orders // len(self.starts))
        self.orders = self._draw_orders(len(self.partners))
        if not self.model.is_additive:
            self.partners = np.tile(self.partners, 2)
            self.orders = np.vstack([self.orders, self.orders[:, ::-1]])
        self.cost = self.orders.size

    def explain(self, data: Any, outputs: Floats, advance: Callable[[float], None]) -> tuple[Floats, Floats]:
        """The base, and the (rows, columns, outputs) values of encoded rows that have these outputs."""
        values = np.empty((len(outputs), *self.offset.shape))
        for some in chunks(len(values), self._batch(self.cost)):
            mixer = Mixer(take_rows(data, some), self.sample, self.model.columns)
            values[some] = (self._try_all if self.is_exhaustive else self._walk_to)(mixer, outputs[some])
            advance(len(values[some]))
        return self.base, values

    def _batch(self, cost: int) -> int:
        """How many things to do at once, of which each takes so many predictions."""
        return min(_PREDICTIONS_AT_ONCE, CELLS_AT_ONCE // self.model.task.n_outputs) // max(cost, 1)

    def _draw_orders(self, count: int) -> Ints:
        return np.argsort(self.rng.random((count, self.model.n_columns)), axis=1)

    def _by_output(self) -> Ints:
        """Sort the background's rows by their predictions."""
        starts = self.starts
        return np.lexsort([self.rng.random(len(starts)), starts.max(axis=1), starts.argmax(axis=1)])

    def _thin(self, size: int) -> None:
        """Keep a sample that is spread evenly over the predictions, and find the offset for it."""
        background, starts, n_rows = self.sample, self.starts, len(self.starts)
        by_output = self._by_output()
        chosen = by_output[(2 * np.arange(size) + 1) * n_rows // (2 * size)]
        self.sample, self.starts = take_rows(background, chosen), starts[chosen]
        # Each row walks to the one that stands for it. A row on a border is split between two.
        borders = np.union1d(np.arange(n_rows + 1) * size, np.arange(size + 1) * n_rows)
        sources, goals = by_output[borders[:-1] // size], borders[:-1] // n_rows
        shares, mixer = np.diff(borders) / borders[-1], Mixer(self.sample, background, self.model.columns)
        for some in chunks(len(shares), self._batch(self.model.n_columns)):
            rows, partners = goals[some], sources[some]
            orders = self._draw_orders(len(rows))
            gains = walk(self.model, mixer, rows, partners, orders, starts[partners], self.starts[rows])
            self.offset += (shares[some, None, None] * gains).sum(axis=0)

    def _walk_to(self, mixer: Mixer, outputs: Floats) -> Floats:
        rows, walks = np.divmod(np.arange(len(outputs) * len(self.orders)), len(self.orders))
        partners = self.partners[walks]
        gains = walk(
            self.model, mixer, rows, partners, self.orders[walks], self.starts[partners], outputs[rows]
        )
        return self.offset + gains.reshape(len(outputs), -1, *self.offset.shape).mean(axis=1)

    def _try_all(self, mixer: Mixer, outputs: Floats) -> Floats:
        width = self.model.n_columns
        coalitions = np.arange(1, 2**width - 1)[:, None] >> np.arange(width) & 1 > 0
        shape = len(outputs), len(coalitions), count_rows(self.sample)

        def mix(some: Ints) -> Any:
            rows, which, partners = np.unravel_index(some, shape)
            return mixer.mix(rows, partners, coalitions[which])

        worths = self.model.outputs_of(int(np.prod(shape)), mix).reshape(*shape, len(self.base)).mean(axis=2)
        others = coalitions.sum(axis=1, keepdims=True) - coalitions
        weights = np.where(coalitions, 1, -1) / comb(width - 1, others)
        return (
            np.einsum("cj,rck->rjk", weights, worths - self.base) + (outputs - self.base)[:, None]
        ) / width


def walk(
    model: Predictor,
    mixer: Mixer,
    rows: Ints,
    partners: Ints,
    orders: Ints,
    starts: Floats,
    ends: Floats,
) -> Floats:
    """Find the (walks, columns, outputs) gain of each step. One between equal cells costs no prediction."""
    walks, steps = np.nonzero(np.take_along_axis(mixer.differs(rows, partners), orders, axis=1))
    inner = np.flatnonzero(walks[:-1] == walks[1:])
    narrow = np.min_scalar_type(orders.shape[1])
    turns = np.argsort(orders, axis=1).astype(narrow)

    def mix(some: Ints) -> Any:
        own = walks[inner[some]]
        return mixer.mix(rows[own], partners[own], turns[own] <= steps[inner[some], None].astype(narrow))

    before = starts[walks]
    after = ends[walks]
    before[inner + 1] = after[inner] = model.outputs_of(len(inner), mix)
    gains = np.zeros((*orders.shape, ends.shape[1]))
    gains[walks, orders[walks, steps]] = after - before
    return gains
