"""Intervals, quantiles and sets for any model, calibrated on its out-of-bag outputs."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._core import Target, Task
from bagging._ensemble.draws import DrawPlan
from bagging._ensemble.out_of_bag import find_never_out_of_bag
from bagging._ensemble.uncertainty.limits import keep_within
from bagging._ensemble.uncertainty.quantiles import NO_ROWS, QuantileCurve, Rows, fit_curves
from bagging._ensemble.uncertainty.ranks import ROUNDING, Bounds, SortedScores
from bagging._ensemble.uncertainty.residual_scale import ResidualScale, residuals_of
from bagging._ensemble.uncertainty.spread import member_quantiles
from bagging._ensemble.uncertainty.strata import find_edges
from bagging._learners.base import Members
from bagging._util.messages import remedy
from bagging._util.types import Bools, Floats, Ints
from bagging._util.words import listing, quoted

_FEW_VOTERS = 5
_CALLER = 5


class Stratified(NamedTuple):
    """One target's bounds, for all rows and for each stratum: a class, or a range of the residual scale."""

    overall: Bounds
    strata: list[Bounds]
    edges: Floats  # the lowest scale of each stratum but the first

    @classmethod
    def of(cls, scores: SortedScores, strata: Ints, n_strata: int, edges: Floats) -> Self:
        overall = scores.bounds()
        if n_strata == 1:
            return cls(overall, [overall], edges)
        starts = np.cumsum(np.bincount(strata, minlength=n_strata))[:-1]
        parts = np.split(np.argsort(strata, kind="stable"), starts)
        return cls(overall, [scores.take(rows).bounds() for rows in parts], edges)

    def bounds(self, level: float) -> Floats:
        """A stratum with too few units gets its highest score, and at least the bound of all."""
        least = self.overall.at(level)
        return np.array([max(own.at(level), 0 if own.is_enough(level) else least) for own in self.strata])


@dataclass(frozen=True, eq=False)
class ConformalScores:
    """How wrong a model is on each row, by the members that left it out.

    Its methods check a level, and return a function for chunks of new rows.
    """

    targets: list[Stratified]
    task: Task
    unit_name: str  # as the plan's
    scale: ResidualScale | None
    n_voters: float  # members that left a typical row out
    make_curves: Callable[[], list[QuantileCurve]]  # which only quantiles need

    @classmethod
    def of(
        cls, plan: DrawPlan, target: Target, outputs: Floats, count: Ints, scale: ResidualScale | None
    ) -> Self:
        """Residuals over their scales, or one less the probability of the true class.

        `outputs` are out-of-bag, and come from `count` members in each row.
        """
        lost = find_never_out_of_bag(count, plan.weights, target)
        if lost and lost.is_serious:
            raise ValueError(lost.explain(plan, target))
        truth, weights, units, scales = target.values, plan.row_weights(), plan.independent_units(), None
        strata = np.zeros(len(truth), np.intp)
        n_strata = 1
        if target.task.classify:
            values = 1 - np.take_along_axis(outputs, truth[:, None], axis=1)
            strata = truth
            n_strata = target.n_outputs
            _check_classes(target, weights, _scored_rows(values, weights))
        elif scale is None:
            values = np.full_like(outputs, np.nan)
        elif scale.trends is None:
            values = np.abs(truth - outputs) / scale.out_of_bag
        else:
            values = np.abs(residuals_of(truth, outputs)) / (scales := scale.of_learning_rows(outputs))
        rows = _scored_rows(values, weights)

        def stratified(k: int) -> Stratified:
            order = rows[np.argsort(values[rows, k], kind="stable")]
            scores = SortedScores(values[order, k], weights[order], units[order])
            if scales is None:
                return Stratified.of(scores, strata[order], n_strata, np.empty(0))
            edges = find_edges(scales[order, k], *scores)
            ranges = np.searchsorted(edges, scales[order, k], side="right")
            return Stratified.of(scores, ranges, len(edges) + 1, edges)

        n_voters = float(np.median(count[rows])) if len(rows) else 0.0
        targets = list(map(stratified, range(values.shape[1])))
        curves = list if scale is None else partial(fit_curves, plan, truth, outputs, scale)
        return cls(targets, target.task, plan.unit_name, scale, n_voters, curves)

    def intervals(self, level: Any) -> Callable[[Any, Floats, int], Floats]:
        """From the arguments of `ResidualScale.at` to (rows, 2), or (rows, targets, 2)."""
        around, scale = self._around(self._checked(level)), self.scale
        assert scale is not None
        return lambda data, predictions, threads: around(predictions, scale.at(data, predictions, threads))

    def learning_intervals(self, level: Any, predictions: Floats) -> Floats:
        """The same for the learning rows, around their out-of-bag predictions. NaN where there is none."""
        around, scale = self._around(self._checked(level)), self.scale
        assert scale is not None
        return around(predictions, scale.of_learning_rows(predictions))

    def _around(self, level: float) -> Callable[[Floats, Floats], Floats]:
        """From predictions and their scales, which it overwrites, to intervals."""
        scale, bounds = self.scale, [own.bounds(level) for own in self.targets]
        assert scale is not None

        def around(predictions: Floats, reach: Floats) -> Floats:
            for own, factors, scales in zip(self.targets, bounds, reach.T, strict=True):
                scales *= factors[np.searchsorted(own.edges, scales, side="right")]
            reach += scale.slack(predictions)
            centres = keep_within(predictions[..., None], predictions, scale.limits)
            ends = keep_within(centres + reach[..., None] * [-1, 1], predictions, scale.limits)
            return ends[:, 0] if len(bounds) == 1 else ends

        return around

    def quantiles(self, levels: Any, members: Members | None = None) -> Callable[[Any, Floats, int], Floats]:
        """As `intervals`, to (rows, levels) or (rows, targets, levels). One number as `levels` has no axis.

        `members` are needed if the scale has their spread.
        """
        wanted, scale, scores = _read_levels(levels), self.scale, self.targets[0].overall
        curves = self.curves
        if scale is None or not curves:
            raise ValueError(NO_ROWS)
        uses_spread = any(any(curve.trusts) for curve in curves)
        if not scores.is_enough(level := max(wanted.max(), 1 - wanted.min())):
            warnings.warn(
                f"Quantiles this far out are too near the middle: they need at least {_needed(level)} "
                f"{self.unit_name} with out-of-bag results.",
                stacklevel=_CALLER - 1,
            )
        self._check_voters(_CALLER)

        def of_rows(data: Any, predictions: Floats, threads: int) -> Floats:
            scales = scale.at(data, predictions, threads)
            spread = member_quantiles(members, data) if members is not None and uses_spread else None
            found = [own.at(Rows.of(k, predictions, scales, spread), wanted) for k, own in enumerate(curves)]
            result = keep_within(np.stack(found, axis=1), predictions, scale.limits)
            result = result[:, 0] if len(found) == 1 else result
            return result if np.ndim(levels) else result[..., 0]

        return of_rows

    @cached_property
    def curves(self) -> list[QuantileCurve]:
        """One for each target, or none if no row can calibrate them."""
        return self.make_curves()

    def sets(self, level: Any, *, by_class: bool = False) -> Callable[[Floats], Bools]:
        """From probabilities to (rows, classes)."""
        level, [own] = self._checked(level), self.targets
        bounds = self._class_bounds(level) if by_class else own.overall.at(level)
        return lambda probabilities: 1 - probabilities <= bounds + ROUNDING

    def _class_bounds(self, level: float) -> Floats:
        """Only a place in every set covers a class that has too few rows to show where its scores end."""
        labels = self.task.classes.tolist()
        parts = self.targets[0].strata
        bounds = np.array([own.at(level) if own.is_enough(level) else np.inf for own in parts])
        if few := [label for label, bound in zip(labels, bounds, strict=True) if bound == np.inf]:
            warnings.warn(
                f"Every set holds the class {listing(few)}: "
                + remedy(f"to cover a class at `level={level:g}` in another way ")
                + f"takes at least {_needed(level)} of its {self.unit_name} with out-of-bag results.",
                stacklevel=_CALLER,
            )
        return bounds

    def _checked(self, level: Any) -> float:
        if not _is_share(level):
            raise ValueError(f"level must be a share between 0 and 1, such as 0.9, not {level!r}.")
        if not self.targets[0].overall.is_enough(float(level)):
            raise ValueError(self._too_few(float(level)))
        self._check_voters(_CALLER + 1)
        return float(level)

    def _check_voters(self, stacklevel: int) -> None:
        if self.n_voters < _FEW_VOTERS:
            warnings.warn(
                f"A typical row was out-of-bag for only {self.n_voters:.0f} of the members, so intervals and "
                "sets are larger than they need be. " + remedy("Raise `n_estimators`."),
                stacklevel=stacklevel,
            )

    def _too_few(self, level: float) -> str:
        n_units = self.targets[0].overall.n_units
        n_found = int(self.targets[0].overall.n_found)
        found = f"{n_found}" + (f", which count as {n_units:.1f}" if n_units < n_found - 0.05 else "")
        lower = f"Ask for a level of at most {math.floor(100 * n_units / (n_units + 1)) / 100:g}, or fit"
        needs = remedy(
            f"`level={level:g}` needs at least {_needed(level)} {self.unit_name} with "
            f"out-of-bag results, and this bag has {found}. {lower if n_found else 'Fit'} on more "
            f"{self.unit_name}"
        )
        return needs + remedy("; if some were never left out, raise `n_estimators`") + "."


def _read_levels(levels: Any) -> Floats:
    wanted = np.atleast_1d(np.asarray(levels, dtype=object))
    if wanted.ndim > 1 or not len(wanted) or not all(map(_is_share, wanted)):
        raise ValueError(
            f"quantiles must be shares between 0 and 1, such as [0.1, 0.5, 0.9], not {levels!r}."
        )
    return wanted.astype(np.float64)


def _is_share(level: Any) -> bool:
    return isinstance(level, Real) and 0 < float(level) < 1


def _needed(level: float) -> int:
    return math.ceil(level / (1 - level) - 1e-6)


def _scored_rows(scores: Floats, weights: Floats) -> Ints:
    return np.flatnonzero(~np.isnan(scores).any(axis=1) & (weights > 0))


def _check_classes(target: Target, weights: Floats, scored: Ints) -> None:
    sizes = np.bincount(target.values, weights > 0, target.task.n_outputs)
    unscored = (sizes > 1) & (np.bincount(target.values[scored], minlength=len(sizes)) == 0)
    if len(scored) and unscored.any():
        raise ValueError(
            f"No row of class {quoted(target.task.classes[unscored].tolist()[0])} was ever out-of-bag, so "
            "sets cannot cover it. "
            + remedy("Raise `n_estimators`, lower `max_samples`")
            + remedy(" or set `bootstrap=True`")
            + "."
        )
