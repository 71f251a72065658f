"""Standard errors by the infinitesimal jackknife (Efron 2014; Wager, Hastie and Efron 2014).

A prediction's variance is the sum, over the units, of the squared covariance between the unit's count and
the members' predictions. Squares of sample covariances are far too large. The U-statistic used here is
unbiased for any sampler, and needs only inner products of the draws.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import erfcx

from bagging._ensemble.draws import DrawPlan
from bagging._util.arrays import chunks
from bagging._util.messages import remedy
from bagging._util.types import Array, Floats

_CELLS_AT_ONCE = 2**22
_MIN_MEMBERS = 4  # for the U-statistic
_NOISE_ALLOWED = 0.5  # of the variance, which is about a quarter of the standard error


@dataclass(frozen=True, eq=False)
class Jackknife:
    """What the draws contribute. Variances are in units of the variance between the members."""

    counts: Floats | None  # (members, units), centred; or, if that is the larger,
    gram: Floats | None  # (members, members) of their inner products
    lengths: Floats  # the diagonal of the Gram matrix
    factor: float
    noise: float  # the standard deviation of an estimate, from having finitely many members
    ceiling: float
    n_units: int

    @classmethod
    def of(cls, plan: DrawPlan, n_members: int) -> "Jackknife":
        factor = _factor(plan)
        if n_members < 2:
            raise ValueError(
                "One member shows no variation, so it has no standard error. "
                + remedy("Raise `n_estimators`.")
            )
        drawn = _unit_counts(plan, n_members)
        counts, gram = None, None
        if plan.n_units < n_members:
            if plan.is_shaped_by_rows:  # a file holds the counts, whose order must not tell of the rows
                drawn = drawn.take(np.lexsort(drawn), axis=1)
            counts = drawn - drawn.mean(axis=0)
            lengths, squares = (counts**2).sum(axis=1), ((counts.T @ counts) ** 2).sum()
        else:
            gram = _gram(drawn)
            lengths, squares = gram.diagonal(), (gram**2).sum()
        if not lengths.any():
            raise ValueError(
                "All members have the same draw, so there is no standard error. Fit on more rows."
            )
        trace = lengths.sum() / (n_members - 1)
        norm = trace**2 / plan.n_units  # of the counts' covariance matrix, squared; it is never less
        if n_members >= _MIN_MEMBERS:
            norm = max(norm, float(_unbiased(squares, lengths, lengths)))
        # By Bessel's inequality, the variance is at most the members' own times the largest eigenvalue.
        chances = plan.unit_chances()
        largest = max(norm / trace, 0 if chances is None else plan.n_draws * chances.max() / chances.sum())
        ceiling = factor * largest * (1 + math.sqrt(8 / n_members))
        noise = factor * math.sqrt(2 * norm) / n_members
        return cls(counts, gram, lengths, factor, noise, ceiling, plan.n_units)

    def standard_errors(self, deviations: Floats) -> tuple[Floats, Floats]:
        """For (members, predictions) of deviations from the bag. Also the estimates where members differ."""
        n_members = len(deviations)
        sizes = np.abs(deviations).max(axis=0)  # dividing by them keeps the squares in range
        scaled = deviations[:, sizes > 0] / sizes[sizes > 0]
        spreads = np.sqrt((scaled**2).sum(axis=0) / (n_members - 1))
        if n_members < _MIN_MEMBERS:
            estimates, shares = np.zeros(len(spreads)), np.full(len(spreads), self.ceiling)
        else:
            estimates = self.estimate(scaled / spreads)
            shares = np.minimum(_positive(estimates, self.noise), self.ceiling)
        sizes[sizes > 0] *= spreads * np.sqrt(shares + 1 / n_members)  # the draws' own chance adds the last
        return sizes, estimates

    def estimate(self, deviations: Floats) -> Floats:
        """The unbiased variance of each column, which may be negative."""
        if self.gram is not None:
            products = np.einsum("bk,bk->k", self.gram @ deviations, deviations)
        else:
            assert self.counts is not None
            products = ((self.counts.T @ deviations) ** 2).sum(axis=0)
        return self.factor * _unbiased(products, self.lengths, deviations**2)

    def members_needed(self, mean_estimate: float) -> int | None:
        """None if there are enough. When noise hides the estimate, the rule is one member for each unit."""
        n_members = len(self.lengths)
        if self.noise <= _NOISE_ALLOWED * mean_estimate:
            return None
        needed = float(max(self.n_units, 4 * self.noise * n_members, 2 * n_members))
        if mean_estimate > 0:
            needed = min(needed, n_members * self.noise / (_NOISE_ALLOWED * mean_estimate))
        step = 10 ** max(int(math.log10(needed)) - 1, 1)
        return step * math.ceil(needed / step)


def _unbiased(products: Any, own: Floats, other: Floats) -> Floats:
    """The squared norm of a cross-covariance (Székely and Rizzo 2014), from two centred Gram matrices:
    their inner product and their diagonals."""
    n = len(own)
    excess = n / (n - 2) * (own @ other) - own.sum() * other.sum(axis=0) / ((n - 1) * (n - 2))
    return (products - excess) / (n * (n - 3))


def _positive(estimates: Floats, noise: float) -> Floats:
    """The mean of a normal estimate's posterior, under a flat prior on the positive numbers."""
    return np.maximum(estimates + noise * math.sqrt(2 / math.pi) / erfcx(-estimates / (noise * 2**0.5)), 0)


def _factor(plan: DrawPlan) -> float:
    if length := plan.traits.block_length:
        # Neighbours are drawn together, so each covariance holds a triangular sum of their influences.
        return 3 * length / (2 * length**2 + 1)
    if plan.replace:
        return 1.0
    if plan.traits.balances or not plan.leaves_rows_out:
        raise ValueError(
            "Every draw holds all rows, or all of the rarest class, so the members do not show how the data "
            "could vary. "
            + remedy("Draw fewer rows with `max_samples` and the default sampler")
            + remedy(", or set `bootstrap=True`")
            + "."
        )
    n_units = plan.n_drawable
    return (n_units - 1) * n_units / (n_units - plan.n_draws) ** 2


def _unit_counts(plan: DrawPlan, n_members: int) -> Array:
    """(members, units), usually one byte each."""
    counts = (plan.by_unit(draw.counts) for draw in plan.draws(range(n_members)))
    return np.array([own.astype(np.min_scalar_type(own.max())) for own in counts])


def _gram(counts: Array) -> Floats:
    gram = np.zeros((len(counts), len(counts)))
    for units in chunks(counts.shape[1], _CELLS_AT_ONCE // len(counts)):
        block = counts[:, units].astype(np.float64)
        block -= block.mean(axis=0)
        gram += block @ block.T
    return gram
