"""Sampled Shapley values of an ensemble, from as few predictions as each row needs.

The walks are those of `SampledShapley`, with two savings.

- A row gets rounds of walks until its standard error is small. A round's background rows are spread evenly
  over the predictions, and their own main effects serve as a control variate.
- A mean's values are the mean of its members' values, so each walk asks only a part of the members.

A blend is not quite the mean of its parts. What is left to add up is shared out by the standard errors.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bagging._analysis.explaining.predictor import Predictor
from bagging._analysis.explaining.sampled import SampledShapley, walk
from bagging._analysis.mixing import Mixer
from bagging._data import take_rows
from bagging._ensemble import PARTS
from bagging._util.threads import map_in_threads
from bagging._util.types import Floats, Ints

_ROUND = 12  # background rows, a multiple of `PARTS`
_TOLERANCE = 0.08  # of the standard error, over the size of the values
_FEW_COLUMNS = 10  # with fewer, walks are cheap and the tolerance is smaller in proportion
_BETWEEN_ROWS = 0.75  # the share of the variance that ends once every background row has had its walk


class ShapleyInRounds(SampledShapley):
    """Walk number w starts from the background row `partners[w]`, and asks the part w % PARTS."""

    max_exact = 2**10
    n_orders = 128

    def _plan(self) -> None:
        """Deal the background rows out to the rounds, and find the main effects of each."""
        by_output = np.repeat(self._by_output(), self.n_orders // len(self.starts))
        n_walks = len(by_output)
        rounds = self.rng.permuted(np.tile(np.arange(-(-n_walks // _ROUND)), (_ROUND, 1)), axis=1)
        places = (rounds * _ROUND + np.arange(_ROUND)[:, None]).ravel()
        self.partners = np.empty(n_walks, np.intp)
        self.partners[places[places < n_walks]] = by_output
        self.orders = self._draw_orders(n_walks)
        self.cost = 2 * self.model.n_columns * _ROUND // PARTS
        self.effects = np.empty((n_walks, *self.offset.shape))
        self.part_starts = np.empty((n_walks, len(self.base)))
        typical = take_rows(self.sample, by_output[[n_walks // 2]])
        self._by_part(partial(self._find_effects, typical))
        self.offset -= self.effects.mean(axis=0)

    def _by_part(self, job: Callable[[int], Any]) -> list[Any]:
        return map_in_threads(job, range(PARTS), self.model.threads)

    def _find_effects(self, typical: Any, part: int) -> None:
        """Walk from a typical row to each background row of a part."""
        model = self.model.part(part)
        walks = np.arange(part, len(self.partners), PARTS)
        rows = self.partners[walks]
        ends = model.all_outputs(take_rows(self.sample, rows))
        starts = model.all_outputs(typical).repeat(len(rows), axis=0)
        mixer = Mixer(self.sample, typical, model.columns)
        self.effects[walks] = _both_ways(model, mixer, rows, 0 * rows, self.orders[walks], starts, ends)
        self.part_starts[walks] = ends

    def _walk_to(self, mixer: Mixer, outputs: Floats) -> Floats:
        tolerance = _TOLERANCE * min(self.model.n_columns / _FEW_COLUMNS, 1)
        sums = np.zeros((len(outputs), *self.offset.shape))
        squares = np.zeros(sums.shape)
        counts = np.zeros((len(outputs), 1, 1))
        rows = np.arange(len(outputs))  # that need another round
        ends = self._by_part(lambda part: self.model.part(part).all_outputs(mixer.own))
        for first in range(0, len(self.partners), _ROUND):
            walks = np.arange(first, min(first + _ROUND, len(self.partners)))
            gains = np.hstack(self._by_part(partial(self._round, mixer, ends, rows, walks)))
            sums[rows] += gains.sum(axis=1)
            squares[rows] += (gains**2).sum(axis=1)
            counts[rows] += len(walks)
            values = sums / counts + self.offset
            spread = np.maximum(squares - sums**2 / counts, 0) / (counts - 1)
            variances = (spread / counts * (1 - _BETWEEN_ROWS * counts / len(self.partners))).sum(axis=2)
            # Halfway between the row's own size and a usual one, so that a dull row stops early too.
            sizes = ((values**2).sum(axis=(1, 2)) + self.starts.var(axis=0).sum()) / 2
            rows = rows[variances[rows].sum(axis=1) > tolerance**2 * sizes[rows]]
            if not len(rows):
                break
        return _adding_up(values, outputs - self.base, np.sqrt(variances))

    def _round(self, mixer: Mixer, ends: list[Floats], rows: Ints, walks: Ints, part: int) -> Floats:
        """Find the (rows, walks, columns, outputs) gains of a part's walks, plus the partners' effects."""
        own = walks[part::PARTS]
        goals = rows.repeat(len(own))
        each = np.tile(own, len(rows))
        route = goals, self.partners[each], self.orders[each], self.part_starts[each], ends[part][goals]
        gains = _both_ways(self.model.part(part), mixer, *route) + self.effects[each]
        return gains.reshape(len(rows), len(own), *self.offset.shape)


def _both_ways(
    model: Predictor, mixer: Mixer, rows: Ints, partners: Ints, orders: Ints, *rest: Any
) -> Floats:
    """Average `walk` over the orders and their reverses."""
    twice = np.tile(np.arange(len(rows)), 2)
    orders = np.vstack([orders, orders[:, ::-1]])
    gains = walk(model, mixer, rows[twice], partners[twice], orders, *(own[twice] for own in rest))
    return (gains[: len(rows)] + gains[len(rows) :]) / 2


def _adding_up(values: Floats, totals: Floats, doubts: Floats) -> Floats:
    """Share out what the values lack of their totals. A column without any effect gets none of it."""
    shares = doubts + 1e-6 * np.abs(values).sum(axis=2)
    shares += ~shares.any(axis=1, keepdims=True)
    shares /= shares.sum(axis=1, keepdims=True)
    return values + shares[..., None] * (totals - values.sum(axis=1))[:, None]
