"""Linear models behind the learner seam.

Each member is solved by itself on one BLAS thread, so its bits do not depend on the others.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from bagging._core import Task
from bagging._data import PreparedData, Scaling
from bagging._learners.base import Draw, features_of
from bagging._learners.linear.estimators import LinearClassifier, LinearRegressor
from bagging._learners.linear.logistic import Logistic
from bagging._learners.linear.members import LinearModels
from bagging._learners.linear.ridge import Ridge
from bagging._learners.linear.sparse import SparseSolver
from bagging._learners.linear.validation import PENALTIES, held_out, row_weights
from bagging._learners.numeric import NumericLearner
from bagging._util.arguments import check_argument, check_flag, check_whole, is_number
from bagging._util.blas import one_blas_thread
from bagging._util.types import Floats, Table

_CELLS_PER_BATCH = 2**20
_MAX_KNOTS = 1000


class LinearLearner(NumericLearner):
    members = LinearModels
    takes_sparse = True

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        _check_arguments(estimator)
        scaling = Scaling(
            bool(estimator.scale), squash=False, knots=int(estimator.knots), clip=not estimator.extrapolate
        )
        super().__init__(estimator, prepared, threads, scaling)
        self.batch_size = max(_CELLS_PER_BATCH // (self.inputs.size + 2**16), 1)
        weights = row_weights(prepared)
        self.solver: Logistic | Ridge | SparseSolver
        if sparse.issparse(self.inputs):
            check_argument(estimator, "knots", not estimator.knots, "0 for a sparse matrix")
            self.solver = SparseSolver(self.inputs, prepared.target, self.check)
        elif self.task.classify:
            self.solver = Logistic(self.inputs, prepared.target, self.check)
        else:
            self.solver = Ridge(self.inputs, prepared.target.values, self.check)
        with one_blas_thread():
            self.penalty = None  # for each unit of weight, so that it suits draws of any size
            if estimator.alpha == "auto":
                folds = held_out(prepared, self.inputs)
                self.penalty = self.solver.best_penalty(weights, folds) if len(folds) else PENALTIES[0]
            if isinstance(self.solver, Logistic):
                self.solver.prepare(weights, self._alpha(weights))

    @classmethod
    def for_command(cls, name: str, X: Table, task_type: type[Task], *, min_category_size: int | str) -> Any:
        kind = task_type.choose(classification=LinearClassifier, regression=LinearRegressor)
        return kind(min_category_size=min_category_size)

    def fit(self, draws: Sequence[Draw]) -> LinearModels:
        with one_blas_thread():
            coefs, intercepts = map(np.array, zip(*map(self._fit, draws), strict=True))
        return LinearModels(
            self.template, self.columns, self.task, self.numeric, features_of(draws), coefs, intercepts
        )

    def _fit(self, draw: Draw) -> tuple[Floats, Floats]:
        unit = draw.counts.sum() / np.count_nonzero(draw.counts)
        weights, alpha = draw.counts / unit, self._alpha(draw.counts) / unit
        if draw.features is None:
            return self.solver.solve(weights, alpha)
        places = self.numeric.take(self.columns.drawn(draw.features))[1]
        own, intercepts = self.solver.solve(weights, alpha, places)
        coefs = np.zeros((len(own), self.numeric.width))
        np.add.at(coefs.T, places, own.T)
        return coefs, intercepts

    def _alpha(self, weights: Any) -> float:
        return float(self.template.alpha if self.penalty is None else self.penalty * weights.sum())


def _check_arguments(estimator: Any) -> None:
    alpha = estimator.alpha
    is_valid = 0 <= float(alpha) < np.inf if is_number(alpha) else isinstance(alpha, str) and alpha == "auto"
    check_argument(estimator, "alpha", is_valid, "'auto' or a number of at least 0")
    check_whole(estimator, "knots", 0, _MAX_KNOTS)
    check_flag(estimator, "scale")
    check_flag(estimator, "extrapolate")
