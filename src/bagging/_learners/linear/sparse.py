"""Ridge and logistic regression on a sparse matrix, which is never made dense."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import softmax

from bagging._core import Target
from bagging._learners.linear.curvature import Curvature
from bagging._learners.linear.descent import EXACT, NEVER, TINY, Problem, Solution
from bagging._learners.linear.validation import PENALTIES, strongest_within_chance
from bagging._util.types import Array, Floats, Ints

_STRIDE = 2  # among the penalties that are tried
_TOLERANCE = 1e-7  # of the objective
_ROUGH = 1e-4
_MAX_STEPS = 1000


class _SparseProblem(Problem):
    def curvature(self, errors: Array) -> Curvature:
        """Keep only the diagonal of the Hessian."""
        chances = errors + (errors < 0)
        return Curvature((self.weights * chances * (1 - chances)) @ self.design**2, 1e-16)


@dataclass(frozen=True, eq=False)
class SparseSolver:
    """Every member starts from zero, so it knows nothing of the rows outside its draw."""

    inputs: sparse.csr_array
    target: Target
    check: Callable[[], None]  # raises if the fit was cancelled

    def solve(
        self, weights: Floats, alpha: float, places: Ints | None = None, tolerance: float = _TOLERANCE
    ) -> tuple[Floats, Floats]:
        """Find the (outputs, inputs) coefficients of the inputs at `places`, and the intercepts."""
        rows = np.flatnonzero(weights)
        inputs = self.inputs[rows] if places is None else self.inputs[rows][:, places]
        solve = self.target.task.choose(classification=self._logistic, regression=self._ridge)
        return solve(inputs, self.target.values[rows], weights[rows], alpha, tolerance)

    def best_penalty(self, weights: Floats, folds: Floats) -> float:
        """Lower the penalty for each unit of weight until the held-out loss has passed its least."""
        # A penalty beyond this leaves only the intercept.
        size = (weights @ self.inputs**2).sum() / weights.sum()
        losses = np.full(len(PENALTIES), np.inf)
        for k in np.flatnonzero(size / 16 >= PENALTIES)[::_STRIDE]:
            losses[k] = sum(self._held_loss(weights - held, held, PENALTIES[k]) for held in folds)
            is_level = losses[k] > 0.999 * losses[:k].min(initial=np.inf)
            if is_level and PENALTIES[k] * weights.sum() < 4 * size:
                break
        return strongest_within_chance(losses, 2 * losses.min() / folds.sum())

    def _held_loss(self, weights: Floats, held: Floats, penalty: float) -> float:
        coefs, intercepts = self.solve(weights, penalty * weights.sum(), tolerance=_ROUGH)
        rows = np.flatnonzero(held)
        outputs = self.inputs[rows] @ coefs.T + intercepts
        if self.target.task.classify:
            outputs = softmax(outputs, axis=1)
        spread = np.ptp(self.target.as_outputs(), axis=0)
        errors = self.target[rows].errors(outputs) / np.where(spread, spread, 1)
        return float(held[rows] @ (errors**2).sum(axis=1))

    def _logistic(
        self, inputs: sparse.csr_array, labels: Array, weights: Floats, alpha: float, tolerance: float
    ) -> tuple[Floats, Floats]:
        design = sparse.hstack([inputs, np.ones((len(labels), 1))], format="csr")
        if tolerance < _ROUGH and np.prod(self.inputs.shape) <= TINY:
            tolerance = EXACT
        problem = _SparseProblem(sparse.csr_array(design), labels, weights, self.target.n_outputs, self.check)
        penalties = np.append(np.full(inputs.shape[1], alpha), 0)
        solved = problem.solve(penalties, Solution(problem.cold_start().coefs), tolerance).coefs
        if problem.n_classes == 2:
            solved = np.vstack([np.zeros_like(solved), solved])
        return solved[:, :-1] * (problem.sizes > 0)[:, None], np.where(problem.sizes, solved[:, -1], NEVER)

    def _ridge(
        self, inputs: sparse.csr_array, targets: Floats, weights: Floats, alpha: float, tolerance: float
    ) -> tuple[Floats, Floats]:
        shares = weights / weights.sum()
        transposed = inputs.T

        def pulled(values: Floats) -> Floats:
            return transposed @ (weights * (values - shares @ values))

        def normal(coefs: Floats) -> Floats:
            self.check()
            return pulled(inputs @ coefs) + alpha * coefs

        system = LinearOperator((inputs.shape[1],) * 2, normal, dtype=np.float64)
        coefs = np.array(
            [cg(system, pulled(own), rtol=10 * tolerance, maxiter=_MAX_STEPS)[0] for own in targets.T]
        )
        return coefs, shares @ targets - coefs @ (shares @ inputs)
