"""Networks behind the learner seam. Each is trained on one BLAS thread, so its bits are its own."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from bagging._core import Task, independent_units
from bagging._data import Encoded, PreparedData, Scaling, check_dense
from bagging._learners.base import Draw, features_of
from bagging._learners.network.descent import Examples
from bagging._learners.network.estimators import NetworkClassifier, NetworkRegressor
from bagging._learners.network.members import MAX_WIDTH, Networks
from bagging._learners.network.training import Recipe, train
from bagging._learners.numeric import NumericLearner
from bagging._util.arguments import check_argument, check_whole
from bagging._util.blas import one_blas_thread
from bagging._util.types import Array, Floats, Table

_MAX_KNOTS, _MAX_RAMPS = 7, 96  # that "auto" gives to one column, and to all together
_FEW_VALUES = 4  # a column with no more has hardly any ramps
_SAMPLE = 2000  # rows in which the values are counted


class NetworkLearner(NumericLearner):
    members = Networks

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        hidden = _check_arguments(estimator)
        knots = estimator.knots
        knots = _count_knots(prepared.encoded(self.encoding(estimator))) if knots == "auto" else int(knots)
        super().__init__(estimator, prepared, threads, Scaling(knots=knots), np.float32)
        sizes = np.array([self.numeric.width, *hidden, self.task.n_outputs], np.int64)
        rate, decay = float(estimator.learning_rate), float(estimator.weight_decay)
        self.recipe = Recipe(sizes, rate, decay, estimator.max_epochs)
        truth = prepared.target.as_outputs()
        self.scales = np.outer([0.0, 1.0], np.ones(self.task.n_outputs))
        if self.task.has_residuals:
            truth, self.scales = _standardised(truth, prepared.weights)
        is_used = True if prepared.weights is None else prepared.weights[:, None] > 0
        centres = self.inputs.mean(axis=0, dtype=np.float64, where=is_used).astype(np.float32)
        truth = np.ascontiguousarray(truth, np.float32)
        self.examples = Examples(self.inputs, truth, centres, np.ones_like(centres), self.task.classify)
        self.units = independent_units(len(truth), prepared.groups, prepared.block_length)

    @classmethod
    def for_command(cls, name: str, X: Table, task_type: type[Task], *, min_category_size: int | str) -> Any:
        kind = task_type.choose(classification=NetworkClassifier, regression=NetworkRegressor)
        return kind(min_category_size=min_category_size)

    def fit(self, draws: Sequence[Draw]) -> Networks:
        with one_blas_thread():
            parameters = np.array([self._train(draw) for draw in draws])
        shared = self.template, self.columns, self.task, self.numeric, features_of(draws)
        return Networks(*shared, self.recipe.sizes, parameters, np.array([self.scales] * len(draws)))

    def _train(self, draw: Draw) -> Array:
        examples = self.examples
        if draw.features is not None:
            examples = examples._replace(
                allowed=np.isin(self.numeric.sources, self.columns.drawn(draw.features)).astype(np.float32)
            )
        return train(self.recipe, examples, draw.counts, self.units, draw.seed, self.check)


def _count_knots(encoded: Encoded) -> int:
    """Ramps let a network learn a sharp bend in one column quickly (Gorishniy and others 2022).

    On a wide table they cost more time, and fit more noise, than that is worth.
    """
    columns, matrix = encoded
    sample = np.sort(check_dense(matrix)[:: len(matrix) // _SAMPLE + 1, ~columns.is_category], axis=0)
    n_varied = np.count_nonzero((sample[1:] > sample[:-1]).sum(axis=0) >= _FEW_VALUES)
    knots = min(_MAX_RAMPS // max(int(n_varied), 1) - 1, _MAX_KNOTS)
    return knots if knots > 1 else 0


def _standardised(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The targets with mean 0 and deviation 1, and the mean and the deviation that they had."""
    values = values if weights is None else values * (weights[:, None] > 0)
    unit = np.maximum(np.abs(values).max(axis=0), 1e-300)  # which keeps the squares in range
    mean = np.average(values / unit, axis=0, weights=weights)
    centred = values / unit - mean
    deviation = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    return centred / np.where(deviation > 0, deviation, 1), unit * np.array([mean, deviation])


def _check_arguments(estimator: Any) -> list[int]:
    """Return the widths of the hidden layers."""
    hidden = np.array(estimator.hidden_layer_sizes, object, ndmin=1).tolist()
    is_valid = all(isinstance(size, Integral) and 1 <= int(size) <= MAX_WIDTH for size in hidden)
    check_argument(estimator, "hidden_layer_sizes", is_valid, f"whole numbers from 1 to {MAX_WIDTH:,}")
    rate, decay = estimator.learning_rate, estimator.weight_decay
    check_argument(estimator, "learning_rate", isinstance(rate, Real) and 0 < float(rate) < np.inf, "above 0")
    check_argument(
        estimator, "weight_decay", isinstance(decay, Real) and 0 <= float(decay) < np.inf, "at least 0"
    )
    if estimator.max_epochs is not None:
        check_whole(estimator, "max_epochs", 1, 10**6)
    if not (isinstance(estimator.knots, str) and estimator.knots == "auto"):
        check_whole(estimator, "knots", 0, 1000)
    return hidden
