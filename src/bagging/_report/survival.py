"""The report's words and figures for the time until an event."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bagging._core import kaplan_meier
from bagging._data import take_rows
from bagging._report import figures
from bagging._report.regression import equal_ranges
from bagging._report.subject import Subject
from bagging._report.tables import number_text
from bagging._util.types import Floats, Ints

_SAMPLE = 1000  # rows of a group whose curves are averaged
_POINTS = 300
_LEAST_AT_RISK = 10  # rows; with fewer, Kaplan-Meier's curve is too rough to judge by
_FOLDS = 20  # of the jackknife


class Group(NamedTuple):
    """Rows of similar out-of-bag risk. Both curves are NaN once too few of them are left."""

    rows: Ints
    predicted: Floats
    observed: Floats


class SurvivalSubject(Subject):
    member_rise = "relative rise in a tree's deviance"
    fidelity = "On synthetic rows like the data, this tree has an R² of {:.2f} against the forest's risks."
    effect_unit = ", which is a risk"

    def headline(self) -> list[tuple[str, str]]:
        event, time = self.target.values[self.weights > 0].T
        return [
            (f"{self.score():.3f}", "concordance, where chance is 0.5"),
            (f"{event.sum():,.0f}", f"events, and {len(event) - event.sum():,.0f} rows without one yet"),
            (number_text(time.max()), "is the longest time observed"),
        ]

    def quality(self, error: str, bounds: str, constant: str) -> str:
        low, high = np.clip(self.score() + np.array([-1, 1]) * self._reach, 0, 1)
        bounds = f" (likely between {low:.0%} and {high:.0%})" if self._reach > 0 else ""
        return (
            f"Of two new rows, expect the one with the higher risk to have its event first "
            f"{self.score():.0%} of the time{bounds}. The forest's prediction is that risk: 0 is the average "
            "hazard, 0.7 is twice as much, and -0.7 is half."
        )

    def beats_constant(self) -> bool:
        return self.score() - np.nan_to_num(self._reach) > 0.5

    def size(self) -> str:
        return "The deviance measures how far the risks are from the events. More trees help while it falls."

    def answers(self, row: int) -> list[str]:
        event, time = self.target.values[row]
        recorded = f"{'event at' if event else 'no event by'} {number_text(time)}"
        return [recorded, f"risk {self.bag.oob_outputs[row, 0]:+z.2f}"]

    def performance(self) -> dict[str, Any]:
        time = self.target.values[self.rows, 1]
        times = np.linspace(0, _last_judged(time), _POINTS)
        risk = self.bag.oob_outputs[:, 0]
        groups = [self._group(rows, times) for rows in equal_ranges(risk, self.rows, len(figures.COLOURS))]
        names = [f"{risk[own.rows].min():+z.2f} to {risk[own.rows].max():+z.2f}" for own in groups]
        marks = np.unique([float(f"{mark:.2g}") for mark in np.quantile(time, [0.25, 0.5, 0.75])])
        return {
            "curves": figures.draw_survival(times, groups),
            "names": [f"risk {name}" for name in names],
            "header": ["Risk", "Rows", "Events", *(f"No event by {number_text(mark)}" for mark in marks)],
            "groups": [
                [name, *self._cells(own.rows, marks)] for name, own in zip(names, groups, strict=True)
            ],
        }

    def _cells(self, rows: Ints, times: Floats) -> list[str]:
        _, predicted, observed = self._group(rows, times)
        chances = [
            "" if np.isnan(a) else f"{a:.0%} ({b:.0%})" for a, b in zip(predicted, observed, strict=True)
        ]
        return [f"{len(rows):,}", f"{self.target.values[rows, 0].sum():,.0f}", *chances]

    def _group(self, rows: Ints, times: Floats) -> Group:
        event, time = self.target.values[rows].T
        steps, survival = kaplan_meier(event > 0, time, self.weights[rows])
        observed = np.append(1, survival)[np.searchsorted(steps, times, "right")]
        sample = np.random.default_rng(0).permutation(rows)[:_SAMPLE]
        trees: Any = self.bag.members
        is_unseen = np.unpackbits(self._masks[:, sample], axis=0, count=len(trees))
        curves = trees.curves(take_rows(self.data, sample), times, self.threads, is_unseen)
        predicted = np.average(curves, axis=0, weights=self.weights[sample])
        return Group(rows, *np.where(times <= _last_judged(time), [predicted, observed], np.nan))

    @cached_property
    def _masks(self) -> Any:
        """Each tree's out-of-bag rows, with eight trees to a byte."""
        members = range(self.bag.n_members)
        return np.vstack([np.packbits(self.bag.plan.masks(members[k : k + 8]), axis=0) for k in members[::8]])

    @cached_property
    def _reach(self) -> float:
        """Two standard errors of the concordance, by a jackknife over independent units."""
        folds = np.unique(self.bag.plan.independent_units(), return_inverse=True)[1] % _FOLDS
        scores = [
            self.target.summary(self.bag.oob_outputs, self.weights * (folds != k)).score()
            for k in np.unique(folds)
        ]
        return float(2 * np.std(scores) * np.sqrt(len(scores) - 1))


def _last_judged(time: Floats) -> float:
    return np.sort(time)[-min(_LEAST_AT_RISK, len(time) // 4 + 1)]
