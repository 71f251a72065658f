"""The report's words and figures for classes."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from bagging._analysis import LaterTrial, Thresholds
from bagging._report import calibration, figures
from bagging._report.subject import Subject
from bagging._util.types import Floats

_MAX_CLASSES = 12


class ClassificationSubject(Subject):
    missed = "was wrong {} of the time"
    squared_error = "error of the probabilities"
    member_rise = "rise in a member's error rate"
    fidelity = (
        "This tree agrees with the bag on {:.0%} of synthetic rows like the data. "
        "Its shares are no probabilities of the classes."
    )
    effect_unit = ", in percentage points"

    @property
    def main_output(self) -> int | None:
        """The rarer of two classes, and none of more."""
        sizes = np.bincount(self.target.values, self.weights, self.target.n_outputs)
        return int(sizes[1] <= sizes[0]) if len(sizes) == 2 else None

    def label(self, output: int) -> str:
        return str(self.bag.task.classes[output]) or " "

    def aucs(self, later: LaterTrial) -> tuple[float, float]:
        auc = math.nan if self.main_output is None else later.roc_auc(self.main_output)
        return auc, math.nan if math.isnan(auc) else self.score("roc_auc")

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
        return [labels[self.target.values[row]], f"{labels[outputs.argmax()]} ({outputs.max():.0%})"]

    def performance(self, later: LaterTrial | None) -> dict[str, Any]:
        curves = calibration.class_curves(self)
        return {
            "thresholds": self._thresholds_part(later),
            "confusion": confusion(self),
            "calibration": figures.draw_class_calibration(curves),
            "calibrated": [curve.label for curve in curves],
            "n_classes": self.target.n_outputs,
            "colours": figures.COLOURS,
        }

    def _thresholds_part(self, later: LaterTrial | None) -> dict[str, Any] | None:
        """For the rarer of two classes, by the rows that they are measured on. The first lead."""
        k = self.main_output
        if k is None:
            return None
        label = self.bag.task.classes.tolist()[k]
        found: dict[str, Thresholds] = {}
        if later:
            with suppress(ValueError):  # the rows are of one class
                found["the latest rows"] = later.thresholds(k)
        with suppress(ValueError):
            found["out-of-bag rows"] = self.thresholds(label)
        if not found:
            return None
        cuts = list(found.values())
        image = figures.draw_thresholds(cuts)
        return {"label": label, "sheet": cuts[0]._sheet(), "sources": list(found), "image": image}


def confusion(oob: Subject) -> dict[str, Any]:
    """Rows by true and predicted class. Of many classes, the rarer are pooled."""
    labels, truth = [str(label) for label in oob.bag.task.classes], oob.target.values[oob.rows]
    places, predicted = np.arange(len(labels)), oob.bag.oob_outputs[oob.rows].argmax(axis=1)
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
