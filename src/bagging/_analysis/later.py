"""The error on later rows, which out-of-bag results understate when the world drifts."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from sklearn import clone

from bagging._analysis.out_of_bag_data import OutOfBagData
from bagging._analysis.scoring import score_outputs
from bagging._analysis.thresholds import Thresholds
from bagging._core import Classification, Regression, Target, standard_error
from bagging._data import is_frame, read_target, take_rows
from bagging._util.messages import remedy
from bagging._util.types import Array, Floats, Ints, Table
from bagging._util.words import listing

_LATEST = 0.2  # of the rows
_MATTERS = 0.01  # a rise of the model's loss, as a share of it
_CLEAR = 3  # standard errors


@dataclass(frozen=True, eq=False)
class LaterTrial:
    """A model like the real one, fitted to the earlier rows and tried on the latest."""

    model: Any
    rows: Ints  # the latest
    time: str  # the name of the column
    start: str  # the time at which they begin
    target: Target  # of these rows, as are the next two
    outputs: Floats
    weights: Floats
    constant_loss: float  # of the best constant for the earlier rows

    @property
    def loss(self) -> float:
        """The error rate or mean squared error."""
        return self.target.summary(self.outputs, self.weights).loss()

    @property
    def standard_error(self) -> float:
        """Of `loss`, if the rows were independent."""
        return float(standard_error(self.weights * self.target.losses(self.outputs), self.weights))

    def thresholds(self, position: int) -> Thresholds:
        label = self.target.task.classes.tolist()[position]
        return Thresholds.of(self.outputs, self.target, self.weights, label, "later")

    def roc_auc(self, position: int) -> float:
        """For one class against the others. NaN if the rows have only one of the two."""
        if np.ptp((self.target.values == position).astype(int)) == 0:
            return math.nan
        label = self.target.task.classes.tolist()[position]
        return score_outputs(self.outputs, self.target, self.weights, "roc_auc", label)


def _split_in_time(times: Floats) -> tuple[Ints, Ints]:
    """The earlier rows and about the latest fifth. Rows of one time stay together, and NaN is in neither."""
    rows = np.flatnonzero(~np.isnan(times))
    moments, sizes = np.unique(times[rows], return_counts=True)
    later_shares = 1 - np.cumsum(sizes)[:-1] / len(rows)
    is_later = times[rows] > moments[np.abs(later_shares - _LATEST).argmin()]
    return rows[~is_later], rows[is_later]


def try_later(
    model: Any, X: Table, y: Array, times: pl.Series, weights: Floats | None, groups: Array | None, fit: Any
) -> LaterTrial:
    """`model` is not changed. `fit(model, X, y, weights, groups=groups)` fits its copy."""
    earlier, later = _split_in_time(times.rank("dense").cast(pl.Float64).to_numpy())
    target = read_target(y, len(y), Classification if hasattr(model, "predict_proba") else Regression)
    own_weights, own_groups = (None if each is None else each[earlier] for each in (weights, groups))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit to all rows gives them
        try:
            fit(past := clone(model), take_rows(X, earlier), y[earlier], own_weights, groups=own_groups)
        except ValueError as error:
            error.add_note(remedy(f"This is the fit for `time`, to the {len(earlier):,} earlier rows."))
            raise
        outputs = _outputs(past, take_rows(X, later), target)
    weights = np.ones(len(y)) if weights is None else weights
    mean = np.average(target[earlier].as_outputs(), axis=0, weights=weights[earlier])
    guess = np.broadcast_to(mean, outputs.shape)
    constant = target[later].summary(guess, weights[later]).loss()
    start = str(times.gather(later).min()).removesuffix(" 00:00:00")
    return LaterTrial(past, later, times.name, start, target[later], outputs, weights[later], constant)


def _outputs(model: Any, X: Table, target: Target) -> Floats:
    """A class that the earlier rows lack has the probability zero."""
    if not target.task.classify:
        return model.predict(X).reshape(-1, target.n_outputs)
    probabilities = model.predict_proba(X)
    outputs = np.zeros((len(probabilities), target.n_outputs))
    outputs[:, np.searchsorted(target.task.classes, model.classes_)] = probabilities
    return outputs


def date_warning(oob: OutOfBagData) -> str:
    """Empty if no date matters."""
    if not (names := _dates_that_matter(oob)):
        return ""
    return (
        f"The model relies on the date {listing(names)}. Out-of-bag rows are judged with the help of later "
        f"ones, so its error in the future may be much higher. Measure that: bagging fit --time {names[0]!r}."
    )


def _dates_that_matter(oob: OutOfBagData) -> list[str]:
    """The date columns on which the model leans, unless it draws blocks of rows in time order."""
    bag = oob.bag
    if bag.plan.traits.block_length or not bag.has_columns:
        return []
    columns = np.flatnonzero(_is_date(oob))
    if not len(columns):
        return []

    falls, errors = oob.falls(oob.minus_loss, columns, seed=0)
    least = np.fmax(_CLEAR * errors, -_MATTERS * oob.minus_loss(bag.oob_outputs, oob.rows))
    return [oob.names[column] for column in columns[falls > least]]


def _is_date(oob: OutOfBagData) -> list[bool]:
    if oob.bag.columns:
        return [kind == "date" for kind in oob.bag.columns.kinds]
    dtypes = nw.from_native(oob.X).schema.dtypes() if is_frame(oob.X) else []
    return [dtype in (nw.Date, nw.Datetime) for dtype in dtypes]
