"""The report's words and figures for classes."""

import math
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from bagging._analysis import Flagging, flagging_of, judged_rows
from bagging._core import average, choose_classes, effective_size
from bagging._display import figure
from bagging._report import calibration, figures
from bagging._report.subject import Subject
from bagging._util.types import Floats

_MAX_CLASSES = 12
_AUC_DRIFT = 0.05
_SHARE_DRIFT = 0.2  # of the observed share


class ClassificationSubject(Subject):
    missed = "were wrong {} of the time"
    squared_error = "error of the probabilities"
    member_rise = "rise in a member's error rate"
    fidelity = (
        "This tree agrees with the bag on {:.0%} of synthetic rows like the data. "
        "Its shares are no probabilities of the classes."
    )
    effect_unit = ", in percentage points"

    @cached_property
    def flagging(self) -> Flagging | None:
        return flagging_of(self.bag, self.later._periods[-1].rows if self.later else None)

    @property
    def main_output(self) -> int | None:
        """The class that has a threshold, or else the rarer of two, and none of more."""
        return self.flagging.position if self.flagging else None

    @property
    def importance_by_loss(self) -> bool:
        """A column may matter much to a rare class, and never change which class is the likeliest."""
        return super().importance_by_loss or bool(self.flagging and self.flagging.leads)

    def label(self, output: int) -> str:
        return str(self.bag.task.classes[output]) or " "

    def headline(self) -> list[tuple[str, str]]:
        found = self.flagging
        if not (found and found.leads):
            return []
        auc = (_auc_text(found.roc_auc), "ROC AUC out-of-bag, where chance is 0.5")
        if not math.isnan(self._later_auc):
            auc = (_auc_text(self._later_auc), "ROC AUC on later rows, in a backtest")
        shares = [found.flagged, found.recall]
        where = "out-of-bag"
        if not math.isnan(found.latest_flagged):
            shares = [found.latest_flagged, found.latest_recall]
            where = "in the latest period"
        flagged, recall = map(_percent, shares)
        return [
            auc,
            (flagged, f"of rows flagged by this model {where}, at the threshold {found.threshold:.3g}"),
            (recall, f"of “{found.label}” found by it there"),
        ]

    def leading_findings(self) -> list[str]:
        found = self.flagging
        if not (found and found.leads):
            return []
        ranking = (
            f"The ROC AUC is how often a row of “{found.label}” gets a higher probability of it than another "
            f"row does. For this model it is {_auc_text(found.roc_auc)} out-of-bag."
        )
        if not math.isnan(self._later_auc):
            ranking += f" {self.backtest_setting()} Theirs averaged {_auc_text(self._later_auc)}."
        decision = (
            f"This model answers “{found.label}” from the probability {found.threshold:.3g} on. Out-of-bag, "
            f"that flags {_percent(found.flagged)} of all rows"
        )
        if found.flagged:
            decision += f", and {_percent(found.precision)} of those are “{found.label}”"
        decision += f". Of all rows, {_percent(found.share)} are “{found.label}”, "
        decision += f"and it finds {_percent(found.recall)} of them."
        if self.later:
            decision += (
                f" In the latest period ({self.later._since(-1)}) it flags {_percent(found.latest_flagged)}, "
                "also out-of-bag, which is the better guide to the next one."
            )
        return [ranking, decision]

    @cached_property
    def _later_auc(self) -> float:
        if self.later and self.flagging:
            return self.later._roc_auc(self.flagging.position)
        return math.nan

    def beats_constant(self) -> bool:
        """Judge a rare class by its ROC AUC, since a useful model may never find it the likeliest."""
        found = self.flagging
        if not (found and found.leads):
            return super().beats_constant()
        _, target, weights = judged_rows(self.bag)
        auc = found.roc_auc
        if self.later and not math.isnan(self._later_auc):
            auc = self._later_auc
            target = self.later._all.target
            weights = self.later._all.weights
        if math.isnan(auc):
            return False
        is_positive = target.values == found.position
        variance = sum(1 / effective_size(weights * rows) for rows in (is_positive, ~is_positive)) / 12
        return auc - 2 * math.sqrt(variance) > 0.5  # that is the variance of chance

    def is_worse_later(self) -> bool:
        found = self.flagging
        if found and self._later_auc < found.roc_auc - _AUC_DRIFT:
            return True
        return not (found and found.leads) and super().is_worse_later()

    def later_cautions(self) -> list[str]:
        if not (self.later and self.flagging):
            return []
        later = self.later._all
        shares = later.figures(self.flagging.position)
        said = shares["predicted"]
        seen = shares["observed"]
        reach = 2 * math.sqrt(said * (1 - said) / effective_size(later.weights))
        if abs(said - seen) <= max(reach, _SHARE_DRIFT * seen):
            return []
        return [
            f"In the backtest, the mean probability of “{self.flagging.label}” was {_percent(said)}, and "
            f"{_percent(seen)} of the later rows had it. Expect this model's probabilities to drift too."
        ]

    def middle(self, low: float, median: float, high: float) -> float:
        return (low + high) / 2

    def tie_breakers(self) -> list[Floats]:
        """The recorded class has the least probability, and then another has the most."""
        outputs = self.bag.oob_outputs[self.rows]
        return [outputs[np.arange(len(outputs)), self.target.values[self.rows]], -outputs.max(axis=1)]

    def quality(self, error: str, bounds: str, constant: str) -> str:
        commonest = self.bag.task.classes[np.bincount(self.target.values, self.weights).argmax()]
        return (
            f"On new rows, expect the bag to be wrong {error} of the time{bounds}. Always guessing "
            f"“{commonest}” is wrong {constant} of the time."
        )

    def answers(self, row: int) -> list[str]:
        labels, outputs = self.bag.task.classes, self.bag.oob_outputs[row]
        [answer] = choose_classes(outputs[None], self.bag.threshold)
        return [labels[self.target.values[row]], f"{labels[answer]} ({outputs[answer]:.0%})"]

    def performance(self) -> dict[str, Any]:
        curves = calibration.class_curves(self)
        later_calibration = None
        if self.later:
            later_curves = [calibration.later_class_curve(self.later._all, own.label) for own in curves]
            later_calibration = figures.draw_class_calibration(later_curves)
        return {
            "thresholds": self._thresholds_part(),
            "confusion": confusion(self),
            "calibration": figures.draw_class_calibration(curves),
            "later_calibration": later_calibration,
            "calibrated": [curve.label for curve in curves],
            "n_classes": self.target.n_outputs,
        }

    def _thresholds_part(self) -> dict[str, Any] | None:
        """Describe the model's own thresholds. The backtest's models give other probabilities."""
        found = self.flagging
        if not found or math.isnan(found.roc_auc):
            return None
        cuts = [self.thresholds(found.label)]
        sheet = cuts[0]._sheet()
        if self.later:
            with suppress(ValueError):  # the rows are of one class
                cuts.append(self.later.thresholds(found.label))
            outputs, _, weights = judged_rows(self.bag)
            latest = self.later._periods[-1].rows
            said = outputs[latest, found.position]
            shares = [average(said >= float(str(line[0])), weights[latest]) for line in sheet.rows]
            rows = [(*line, _percent(share)) for line, share in zip(sheet.rows, shares, strict=True)]
            sheet = sheet._replace(header=[*(sheet.header or ()), "Latest flagged"], rows=rows)
        return {
            "label": found.label,
            "own": f"{found.threshold:.3g}",
            "sheet": sheet,
            "has_later": len(cuts) > 1,
            "image": figures.draw_thresholds(cuts),
        }


def _percent(share: float) -> str:
    return figure(share, percent=True)


def _auc_text(auc: float) -> str:
    return "unknown" if math.isnan(auc) else f"{auc:.3f}"


def confusion(oob: Subject) -> dict[str, Any]:
    """Rows by true and predicted class. Of many classes, the rarer are pooled."""
    labels, truth = [str(label) for label in oob.bag.task.classes], oob.target.values[oob.rows]
    places = np.arange(len(labels))
    predicted = choose_classes(oob.bag.oob_outputs[oob.rows], oob.bag.threshold)
    if is_pooled := len(labels) > _MAX_CLASSES:
        kept = np.sort(
            np.argsort(-np.bincount(truth, minlength=len(labels)), kind="stable")[: _MAX_CLASSES - 1]
        )
        places[:] = len(kept)
        places[kept] = np.arange(len(kept))
        labels = [*(labels[k] for k in kept), f"{len(labels) - len(kept)} others"]
    weights = oob.weights[oob.rows] / oob.weights[oob.rows].mean()
    counts = np.zeros((len(labels), len(labels)))
    np.add.at(counts, (places[truth], places[predicted]), weights)
    right = np.bincount(places[truth], weights * (truth == predicted), len(labels))
    rows = [
        {
            "label": label,
            "cells": [(f"{count:,.0f}", count / (own.sum() or 1)) for count in own],
            "right": f"{found / own.sum():.0%}" if own.any() else "",
        }
        for label, own, found in zip(labels, counts, right, strict=True)
    ]
    return {
        "labels": labels,
        "rows": rows,
        "pooled": is_pooled,
        "weighted": oob.bag.plan.weights is not None,
    }
