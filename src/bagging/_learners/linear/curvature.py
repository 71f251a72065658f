"""Inverses of the logistic loss's Hessian, as exact as its size allows. They precondition the descent."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bagging._util.types import Array, Floats

_MAX_WHOLE = 512  # coefficients; beyond it, each class gets its own block
_MAX_BLOCKS = 2**24  # cells; beyond it, only the diagonal is kept
_CELLS_AT_ONCE = 2**18
_NEGLIGIBLE = 0.1  # of the mean curvature; rows with less are left out
_JITTER = 30  # rounding errors of the diagonal


class Curvature(NamedTuple):
    """The Hessian without the penalty: (1, all, all), (scores, inputs, inputs) or (scores, inputs)."""

    hessian: Floats
    epsilon: float

    @classmethod
    def at(cls, design: Array, weights: Array, chances: Array, check: Callable[[], None]) -> "Curvature":
        """`chances` is (scores, rows): the probability of each class, or of the second of two."""
        (n_scores, _), width = chances.shape, design.shape[1]
        variances = weights * chances * (1 - chances)

        def blocks(own: Array, cells: int) -> Iterator[Array]:
            rows = np.flatnonzero(own > _NEGLIGIBLE * own.mean())
            for start in range(0, len(rows), step := max(_CELLS_AT_ONCE // cells, 256)):
                check()
                yield rows[start : start + step]

        is_diagonal = n_scores * width**2 > _MAX_BLOCKS
        hessian = np.zeros((n_scores, width) if is_diagonal else (n_scores, width, width))
        is_whole = n_scores > 1 and n_scores * width <= _MAX_WHOLE
        for k, own in enumerate(variances):
            for rows in blocks(variances.sum(axis=0) if is_whole else own, width):
                scaled = design[rows] * np.sqrt(own[rows])[:, None]
                hessian[k] += np.einsum("ij,ij->j", scaled, scaled) if is_diagonal else scaled.T @ scaled
        if is_whole:
            whole = np.zeros((n_scores * width,) * 2)
            for rows in blocks(variances.sum(axis=0), len(whole)):
                factors = (chances[:, rows] * np.sqrt(weights[rows])).T
                scaled = (factors[:, :, None] * design[rows, None]).reshape(len(rows), -1)
                whole -= scaled.T @ scaled
            every = np.arange(n_scores)
            whole.reshape(n_scores, width, n_scores, width)[every, :, every] = hessian
            hessian = whole[None]
        return cls(hessian, float(np.finfo(design.dtype).eps))

    def inverse(self, penalties: Floats) -> Callable[[Floats], Floats]:
        """What turns a (scores, inputs) gradient into a Newton step."""
        hessian = self.hessian
        diagonal = hessian if hessian.ndim == 2 else hessian.diagonal(axis1=1, axis2=2)
        added = np.resize(penalties, diagonal.shape) + _JITTER * self.epsilon * (diagonal + diagonal.mean())
        added += 1e-30
        if hessian.ndim == 2:
            inverse = 1 / (diagonal + added)
        else:
            inverse = np.linalg.inv(hessian + added[:, None] * np.eye(hessian.shape[1]))

        def step(gradient: Floats) -> Floats:
            flat = _centred(gradient).reshape(diagonal.shape)
            solved = inverse * flat if inverse.ndim == 2 else inverse @ flat[..., None]
            return _centred(solved.reshape(gradient.shape))

        return step


def steps_worth(n_rows: int, n_scores: int, width: int) -> int:
    """About how many steps of the descent cost as much as new curvature."""
    size = n_scores * width if n_scores * width <= _MAX_WHOLE else width
    return 8 + int(size / 30 * (1 + 6 * size / n_rows)) * (n_scores * width**2 <= _MAX_BLOCKS)


def _centred(coefs: Floats) -> Floats:
    """Adding one vector to every class changes no probability, so the best coefficients sum to zero."""
    return coefs if len(coefs) == 1 else coefs - coefs.sum(axis=0) / len(coefs)
