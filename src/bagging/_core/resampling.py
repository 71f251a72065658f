"""Random picks, with and without replacement.

Saved models regenerate their draws, and NumPy may change what most `Generator` methods return. So
everything here, and every built-in sampler, is made from `rng.random` alone.
"""

import numpy as np
from numpy.random import Generator

from bagging._util.types import Floats, Ints


def pick(rng: Generator, n_items: int, n_picks: int) -> Ints:
    """Independent, equally likely positions below `n_items`."""
    spots = rng.random(n_picks)
    spots *= n_items
    return spots.astype(np.intp)


def count_picks(
    rng: Generator, n_items: int, n_picks: int, weights: Floats | None, *, replace: bool = True
) -> Ints:
    """How often each item is picked. An item's chance is in proportion to its weight."""
    if not replace:
        return _count_distinct_picks(rng, n_items, n_picks, weights)
    if weights is None:
        return np.bincount(pick(rng, n_items, n_picks), minlength=n_items)
    edges = np.cumsum(weights / weights.max())
    spots = np.sort(rng.random(n_picks)) * edges[-1]
    return np.diff(np.searchsorted(spots, edges), prepend=0)


def _count_distinct_picks(rng: Generator, n_items: int, n_picks: int, weights: Floats | None) -> Ints:
    """The first `n_picks` to arrive in a race of exponential clocks (Efraimidis and Spirakis 2006)."""
    runners = np.arange(n_items) if weights is None else np.flatnonzero(weights)
    if n_picks > len(runners):
        raise ValueError(
            f"Cannot draw {n_picks} of {len(runners)} rows with non-zero weight without replacement. "
            "Lower max_samples, or set bootstrap=True."
        )
    times = rng.random(len(runners))
    if weights is not None:
        times = np.log(-np.log1p(-times)) - np.log(weights[runners])
    counts = np.zeros(n_items, np.intp)
    counts[runners[np.argpartition(times, n_picks - 1)[:n_picks]]] = 1
    return counts


def deal(rng: Generator, n_items: int, n_folds: int) -> Ints:
    """A random fold for each item. The folds' sizes differ by at most one, and fold 0 is never empty."""
    return np.argsort(rng.random(n_items), kind="stable") % n_folds
