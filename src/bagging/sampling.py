"""Ways to draw a member's rows, other than the plain bootstrap.

Pass one as `sampler`. Any object with the `draw` method of `Sampler` serves as well.
"""

from bisect import bisect
from dataclasses import dataclass
from numbers import Integral
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import pdtr

from bagging._core import SamplerTraits, draw_counts, random_indices
from bagging._util.messages import remedy
from bagging._util.types import Array, Bools, Floats, Ints

__all__ = ["Balanced", "Blocks", "Poisson", "Sampler", "Stratified"]


class Sampler(Protocol):
    """What the estimators ask of a sampler: a method `draw`.

    It may also have `out_of_bag(counts)`, which returns a boolean mask of the rows that may judge the
    member. Without it, those are the rows with a count of zero.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import BaggingRegressor
    >>> class EveryOtherRow:
    ...     def draw(self, rng, n_rows, n_draws, y, weights):
    ...         return (np.arange(n_rows) + rng.integers(2)) % 2
    >>> model = BaggingRegressor(sampler=EveryOtherRow(), random_state=0).fit(np.eye(6), np.arange(6))
    >>> len(model.estimators_samples_[0])
    3
    """

    def draw(self, rng: Generator, n_rows: int, n_draws: int, y: Array, weights: Floats | None) -> Ints:
        """How often each row is drawn.

        Parameters
        ----------
        rng : numpy.random.Generator
            The only source of chance to use: draws are not stored, but made again when needed.
        n_rows : int
            Rows in the learning set.
        n_draws : int
            Rows to draw, as `max_samples` asks.
        y : ndarray
            The labels or targets.
        weights : ndarray of shape (n_rows,) or None
            The rows' relative chances; None if they are equal. A row of weight zero is never drawn.

        Returns
        -------
        ndarray of int, shape (n_rows,)
        """


class _ByClass:
    """Draws from each class apart. Weights set a row's chance within its class."""

    @property
    def _traits(self) -> SamplerTraits:
        return SamplerTraits(by_class=True, can_draw_distinct=True)

    def draw(self, rng: Generator, n_rows: int, n_draws: int, y: Array, weights: Floats | None) -> Ints:
        """How often each row is drawn; see `Sampler.draw`."""
        return self._draw(rng, n_draws, y, weights, replace=True)

    def _draw(self, rng: Generator, n_draws: int, y: Array, weights: Floats | None, *, replace: bool) -> Ints:
        y = np.asarray(y)
        order = np.argsort(y, kind="stable")
        if weights is not None:
            order = order[weights[order] > 0]
        labels = y[order]
        classes = np.split(order, np.flatnonzero(labels[1:] != labels[:-1]) + 1)
        quotas = self._quotas(np.array([len(rows) for rows in classes]), len(y), n_draws)
        counts = np.zeros(len(y), np.intp)
        for rows, quota in zip(classes, quotas, strict=True):
            chances = None if weights is None else weights[rows]
            counts[rows] = draw_counts(rng, len(rows), max(quota, 1), chances, replace=replace)
        return counts

    def _quotas(self, sizes: Ints, n_rows: int, n_draws: int) -> Ints:
        raise NotImplementedError


@dataclass(frozen=True)
class Stratified(_ByClass):
    """Each class keeps its count, or with `max_samples` its share, and at least one row.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.repeat([0, 1], [8, 2])
    >>> counts = Stratified().draw(np.random.default_rng(0), 10, 10, y, None)
    >>> np.bincount(y, counts)
    array([8., 2.])
    """

    def _quotas(self, sizes: Ints, n_rows: int, n_draws: int) -> Ints:
        quotas, remainders = np.divmod(sizes * n_draws, sizes.sum())
        quotas[np.argsort(-remainders, kind="stable")[: n_draws - quotas.sum()]] += 1
        return quotas


@dataclass(frozen=True)
class Balanced(_ByClass):
    """From each class, as many rows as the rarest has. `max_samples` scales that number.

    Parameters
    ----------
    correct_prior : bool, default=False
        Members learn as if all classes were equally common. True maps the bag's probabilities back to
        the real class shares.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import BaggingClassifier
    >>> X, y = np.arange(100).reshape(-1, 1), np.repeat([0, 1], [90, 10])
    >>> model = BaggingClassifier(sampler=Balanced(), random_state=0).fit(X, y)
    >>> np.bincount(y[model.estimators_samples_[0]])
    array([10, 10])
    """

    correct_prior: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.correct_prior, bool | np.bool_):
            raise ValueError(f"correct_prior must be True or False, not {self.correct_prior!r}.")

    @property
    def _traits(self) -> SamplerTraits:
        return super()._traits._replace(balances=True, corrects_prior=self.correct_prior)

    def _quotas(self, sizes: Ints, n_rows: int, n_draws: int) -> Ints:
        return np.full(len(sizes), (2 * sizes.min() * n_draws + n_rows) // (2 * n_rows))


@dataclass(frozen=True)
class Blocks:
    """Runs of consecutive rows, for time series.

    A run that passes the last row goes on at the first, so that all rows have the same chance.

    Parameters
    ----------
    length : int
        Rows in a run. Make it longer than the series' memory.
    gap : int, optional
        A row is out-of-bag only if no drawn row is within `gap` rows. The default is half the length.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import BaggingRegressor
    >>> X, y = np.arange(200).reshape(-1, 1), np.sin(np.arange(200))
    >>> model = BaggingRegressor(sampler=Blocks(5), max_samples=5, random_state=0).fit(X, y)
    >>> np.diff(model.estimators_samples_[0])
    array([1, 1, 1, 1])
    """

    length: int
    gap: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.length, Integral) or self.length < 1:
            raise ValueError(f"length must be a whole number of at least 1, not {self.length!r}.")
        if self.gap is not None and (not isinstance(self.gap, Integral) or self.gap < 0):
            raise ValueError(f"gap must be None or a whole number of at least 0, not {self.gap!r}.")

    @property
    def _traits(self) -> SamplerTraits:
        return SamplerTraits(block_length=self.length)

    def draw(self, rng: Generator, n_rows: int, n_draws: int, y: Array, weights: Floats | None) -> Ints:
        """How often each row is drawn; see `Sampler.draw`."""
        if weights is not None:
            raise ValueError(remedy("Blocks draws whole runs of rows, so it cannot follow `sample_weight`."))
        if self.length > n_rows:
            raise ValueError(f"Blocks has length {self.length}, but the data has only {n_rows} rows.")
        starts = random_indices(rng, n_rows, -(-n_draws // self.length))
        rows = np.add.outer(starts, np.arange(self.length)).ravel()[:n_draws]
        return np.bincount(rows % n_rows, minlength=n_rows)

    def out_of_bag(self, counts: Ints) -> Bools:
        """The rows with no drawn row within `gap`."""
        gap = min(self.length // 2 if self.gap is None else self.gap, len(counts))
        drawn_so_far = np.cumsum(np.pad(counts, (gap + 1, gap)))
        return drawn_so_far[2 * gap + 1 :] == drawn_so_far[: len(counts)]


@dataclass(frozen=True)
class Poisson:
    """An independent Poisson count for each row. On average they add up to `max_samples`.

    A draw is never empty.

    Examples
    --------
    >>> import numpy as np
    >>> counts = Poisson().draw(np.random.default_rng(0), 10_000, 20_000, np.zeros(10_000), None)
    >>> print(counts.mean().round(), counts.var().round())
    2.0 2.0
    """

    def draw(self, rng: Generator, n_rows: int, n_draws: int, y: Array, weights: Floats | None) -> Ints:
        """How often each row is drawn; see `Sampler.draw`."""
        # A Poisson total, spread over the rows at random, gives independent Poisson counts.
        empty = pdtr(0, n_draws)
        quantile = empty + (1 - empty) * rng.random()
        total = bisect(range(2 * n_draws + 50), quantile, lo=1, key=lambda k: pdtr(k, n_draws))
        return draw_counts(rng, n_rows, total, weights)
