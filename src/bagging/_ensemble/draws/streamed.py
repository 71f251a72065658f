"""The plain draw of a table too long for a count per row: the same rows, found a range of them at a time."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from bagging._ensemble.draws.plan import DrawPlan
from bagging._util.types import Floats, Ints

_BLOCK = 2**15  # random numbers at once, which stay in the cache


def cutoff_key(plan: DrawPlan, member: int) -> float:
    """Without replacement each row gets a random key, and the draw is the rows with keys up to this one."""
    likely = (plan.n_draws + 10 * math.sqrt(plan.n_draws) + 50) / plan.n_rows  # wrong once in 10**21 draws
    low = [keys[keys < likely] for keys in _blocks(plan.begin(member)[0], plan.n_rows)]
    return float(np.partition(np.concatenate(low), plan.n_draws - 1)[plan.n_draws - 1])


def drawn_rows(plan: DrawPlan, member: int, rows: range, cutoff: float | None = None) -> Ints:
    """Those of `rows` that the member drew, counted from the first, in rising order and with repeats.

    `cutoff` is the member's `cutoff_key`, if that is known.
    """
    rng, found = plan.begin(member)[0], []
    if plan.replace:
        for spots in _blocks(rng, plan.n_draws):
            spots *= plan.n_rows
            found.append(spots[(spots >= rows.start) & (spots < rows.stop)].astype(np.intp))
        return np.sort(np.concatenate(found)) - rows.start
    cutoff = cutoff_key(plan, member) if cutoff is None else cutoff
    rng.bit_generator.advance(rows.start)  # type: ignore[attr-defined]
    found = [k * _BLOCK + np.flatnonzero(keys <= cutoff) for k, keys in enumerate(_blocks(rng, len(rows)))]
    return np.concatenate(found)


def _blocks(rng: Generator, n_numbers: int) -> Iterator[Floats]:
    return (rng.random(min(_BLOCK, n_numbers - start)) for start in range(0, n_numbers, _BLOCK))
