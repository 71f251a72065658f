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
from bagging._ensemble import PARTS
from bagging._util.arrays import chunks
from bagging._util.blas import map_with_blas
from bagging._util.types import Floats, Ints

_ROUND = 12  # background rows, a multiple of `PARTS`
_TOLERANCE = 0.075  # of the standard error, over the size of the values
_LEAST_SIZE = 0.2  # of the predictions' variance; it is added, so that a dull row stops early too
_FEW_COLUMNS = 10  # with fewer, walks are cheap and the tolerance falls with their square
_BETWEEN_ROWS = 0.5  # the share of the variance that ends once every background row has had its walk
_PRIOR_WALKS = 3  # that hold the control variate's coefficient near 1


class ShapleyInRounds(SampledShapley):
    """Walk number w starts from the background row `partners[w]`, and asks the part w % PARTS.

    There are two passes over the background. In the second, each of its rows has another order and part.
    """

    max_exact = 2**10
    n_orders = 128

    def _plan(self) -> None:
        """Deal the background rows out to the rounds, and find the main effects of each."""
        by_output = np.repeat(self._by_output(), self.n_orders // len(self.starts))
        self.pass_length = n_walks = len(by_output)
        both_passes = _twice(n_walks)
        self.partners = _deal(by_output, self.rng)[both_passes]
        self.orders = self._draw_orders(len(both_passes))
        self.cost = 2 * self.model.n_columns * _ROUND // PARTS
        self.part_starts = self._by_part(lambda part: self.model.part(part).all_outputs(self.sample))
        effects = np.empty((n_walks, *self.offset.shape))
        self._by_part(partial(self._find_effects, by_output[n_walks // 2], effects))
        self.effects = (effects - effects.mean(axis=0))[both_passes]

    def _by_part(self, job: Callable[[int], Any]) -> list[Any]:
        return map_with_blas(job, range(PARTS), self.model.threads)

    def _find_effects(self, typical: int, effects: Floats, part: int) -> None:
        """Walk from a typical background row to each of those that have this part in the first pass."""
        walks = np.arange(part, self.pass_length, PARTS)
        rows = self.partners[walks]
        origins = np.full_like(rows, typical)
        outputs = self.part_starts[part]
        route = rows, origins, self.orders[walks], outputs[origins], outputs[rows]
        mixer = Mixer(self.sample, self.sample, self.model.columns)
        effects[walks] = _both_ways(self.model.part(part), mixer, *route)

    def _walk_to(self, mixer: Mixer, outputs: Floats) -> Floats:
        tolerance = _TOLERANCE * min(self.model.n_columns / _FEW_COLUMNS, 1) ** 2
        values = np.empty((len(outputs), *self.offset.shape))
        variances = np.empty(values.shape[:2])
        rows = np.arange(len(outputs))  # that need another round
        moments = np.zeros((PARTS, 3, *values.shape))  # of those rows
        ends = self._by_part(lambda part: self.model.part(part).all_outputs(mixer.own))
        for some in chunks(len(self.partners), _ROUND):
            walks = np.arange(some.start, some.stop)
            moments += self._by_part(partial(self._round, mixer, ends, rows, walks))
            values[rows], variances[rows] = self._estimate(moments, some.stop)
            sizes = (values[rows] ** 2).sum(axis=(1, 2)) + _LEAST_SIZE * self.starts.var(axis=0).sum()
            is_rough = variances[rows].sum(axis=1) > tolerance**2 * sizes
            rows, moments = rows[is_rough], moments[:, :, is_rough]
            if not len(rows):
                break
        return _adding_up(values, outputs - self.base, np.sqrt(variances))

    def _round(self, mixer: Mixer, ends: list[Floats], rows: Ints, walks: Ints, part: int) -> Floats:
        """Walk in one part. Sum the gains plus the partners' effects: plain, squared and times those."""
        own = walks[part::PARTS]
        goals = rows.repeat(len(own))
        each = np.tile(own, len(rows))
        partners = self.partners[each]
        route = goals, partners, self.orders[each], self.part_starts[part][partners], ends[part][goals]
        effects = self.effects[own]
        gains = _both_ways(self.model.part(part), mixer, *route).reshape(len(rows), *effects.shape) + effects
        return np.sum([gains, gains**2, gains * effects], axis=2)

    def _estimate(self, moments: Floats, n_walks: int) -> tuple[Floats, Floats]:
        """Give the rows' values after so many walks, and their (rows, columns) variances.

        Each column's gains are regressed on the partners' effects, whose mean over the background is 0.
        The parts' differences add nothing to the variance, since each round asks all parts alike.
        """
        sums, squares, products = moments.sum(axis=0)
        explained = sum(own[0] ** 2 / len(range(part, n_walks, PARTS)) for part, own in enumerate(moments))
        effects = self.effects[:n_walks]
        mean_effects = effects.mean(axis=0)
        covariations = products - sums * mean_effects
        variations = n_walks * effects.var(axis=0) + _PRIOR_WALKS * self.effects.var(axis=0)
        slopes = covariations / np.where(variations > 0, variations, np.inf)
        spread = np.maximum(squares - explained - slopes * covariations, 0) / (n_walks - PARTS - 1)
        # Odd background rows vary most, so walks that have missed them understate the spread.
        spread *= max(self.effects.var(axis=0).sum() / (effects.var(axis=0).sum() or np.inf), 1)
        n_more = n_walks % self.pass_length  # than whole passes
        unevenness = n_more / n_walks * (1 - n_more / self.pass_length)
        variances = spread / n_walks * (1 - _BETWEEN_ROWS * (1 - unevenness))
        return self.offset + sums / n_walks - slopes * mean_effects, variances.sum(axis=2)


def _deal(rows: Ints, rng: np.random.Generator) -> Ints:
    """Order sorted rows so that each round gets one from every stretch of them."""
    n_rounds = -(-len(rows) // _ROUND)
    rounds = rng.permuted(np.tile(np.arange(n_rounds), (_ROUND, 1)), axis=1)
    places = (rounds * _ROUND + np.arange(_ROUND)[:, None]).ravel()
    dealt = np.empty(len(rows), np.intp)
    dealt[places[places < len(rows)]] = rows
    return dealt


def _twice(count: int) -> Ints:
    """List the numbers twice, shifted so that each one's second place belongs to the next part."""
    once = np.arange(count)
    return np.append(once, np.roll(once, (1 - count) % PARTS))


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
