"""What acting on the model brings: thresholds for two classes, and intervals for a regression."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from bagging._analysis import LaterTrial, OutOfBagData, Thresholds
from bagging._data import take_rows
from bagging._display import figure
from bagging._report.findings import main_output
from bagging._util.types import Floats

LEVEL = 0.9
_RANGES = 5
_ROWS_PER_RANGE = 30


def thresholds(oob: OutOfBagData, later: LaterTrial | None) -> dict[str, Thresholds]:
    """For the rarer of two classes, by the rows that they are measured on. The first is the one to go by."""
    if not oob.classify or (k := main_output(oob)) is None:
        return {}
    label, found = oob.bag.task.classes.tolist()[k], {}
    if later:
        with suppress(ValueError):  # the rows are of one class
            found["the latest rows"] = later.thresholds(k)
    with suppress(ValueError):
        found["out-of-bag rows"] = oob.thresholds(label)
    return found


def coverage(oob: OutOfBagData, later: LaterTrial | None) -> list[list[str]] | None:
    """How often the first target's intervals hold it, by prediction. None if there are no intervals."""
    if oob.classify or oob.bag.partitioned:
        return None
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            if later:
                ends = later.model.predict_interval(take_rows(oob.X, later.rows), LEVEL)
            else:
                ends = oob.bag.conformal_scores.learning_intervals(LEVEL, oob.bag.oob_outputs)
        except ValueError:  # a fit without out-of-bag results, or with too few rows
            return None
    target, outputs, weights = (
        (later.target, later.outputs, later.weights)
        if later
        else (oob.target, oob.bag.oob_outputs, oob.weights)
    )
    lower, upper = ends.reshape(len(target), -1, 2)[:, 0].T
    truth, said, rows = target.values[:, 0], outputs[:, 0], np.flatnonzero(~np.isnan(lower) & (weights > 0))
    is_covered = (lower <= truth) & (truth <= upper)

    def line(name: str, rows: Any) -> list[str]:
        share, width = np.average(is_covered[rows], weights=weights[rows]), np.median((upper - lower)[rows])
        return [name, f"{len(rows):,}", f"{share:.0%}", figure(width)]

    parts = _ranges(said, rows)
    lines = [line(f"{figure(said[part].min())} to {figure(said[part].max())}", part) for part in parts]
    return [*(lines if len(lines) > 1 else ()), line("All", rows)]


def _ranges(said: Floats, rows: Any) -> list[Any]:
    """About equal numbers of rows. Those with one prediction stay together."""
    count = int(np.clip(len(rows) // _ROWS_PER_RANGE, 1, _RANGES))
    places = np.searchsorted(np.quantile(said[rows], np.arange(1, count) / count), said[rows])
    return [rows[places == place] for place in np.unique(places)]
