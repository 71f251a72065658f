"""Cross-fitted ridge regression on TF-IDF vectors, and their leading singular vectors."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bagging._core import FIXED_SEED
from bagging._data.derived.base import Learning
from bagging._data.derived.level_sums import MIN_AGREEMENT
from bagging._data.derived.text.vocabulary import Vectors
from bagging._util.types import Array, Bools, Floats, Ints

MAX_SCORES = 32
N_TOPICS = 12
TOPIC_TERMS = 3000
_FOLDS = 5
_PENALTIES = (8.0, 4.0, 2.0, 1.0, 0.5, 0.25)
_STEPS = 6  # of conjugate gradients for each penalty, which go on from the solution for the last
_MIN_GAIN = 0.005  # of the held-out loss, for the penalty to fall further
_CLUSTERS = 200
_TAIL = 0.002  # of the rows at each end, whose targets are clipped
_POWER_STEPS = 3
_CELL = 0.75  # standard deviations of a topic
_CROWD = (3, 300)  # rows, least and most
_MIN_LEAK = 0.02  # crowds' folds for each row
_AHEAD = (np.arange(_FOLDS) - np.arange(_FOLDS)[:, None]) % _FOLDS
# The folds from which each fold's rows get their scores: all others; or for twins the next two, so that no
# two folds learn from each other. New rows get the last regression.
_FOLDS_USED = np.vstack([_AHEAD > 0, (_AHEAD > 0) & (_AHEAD <= _FOLDS // 2), np.ones(_FOLDS, bool)])


class Scores(NamedTuple):
    coefs: Array  # (terms, scores), from all rows
    offsets: Array  # which make the scores' mean zero
    crossed: Array  # (rows, scores), each from the other folds


def fit_scores(vectors: Vectors, texts: Ints, topics: Floats, learning: Learning) -> Iterator[Scores]:
    """Yield the scores of weaker and weaker penalties, while they gain.

    `texts` is the place of each row's text among the vectors and the `topics`.
    """
    truth, weights = _truth(learning)
    folds = learning.folds(_FOLDS)
    needed, own = np.unique(folds + _FOLDS * _have_twins(topics[texts]), return_inverse=True)
    ridge = _Ridge(vectors, texts, truth, weights, folds, _FOLDS_USED[[*needed, -1]])
    least = math.inf
    for penalty in _PENALTIES:
        ridge.descend(penalty)
        values = ridge.values()
        offsets = ridge.mean(values)
        crossed = values[texts, own] - offsets[own]
        loss = (weights[:, None] * (truth - crossed) ** 2).sum()
        if loss >= least:
            return
        yield Scores(ridge.coefs[:, -1].copy(), offsets[-1], crossed)
        if loss > (1 - _MIN_GAIN) * least:
            return
        least = loss


def _have_twins(topics: Floats) -> Bools:
    """Mark the rows in small crowds of nearly equal texts, if the table has enough of those to matter.

    A learner can tell such a crowd by its topics. With scores from all other folds, the little by which one
    fold's score differs from the rest would then give away that fold's targets.
    """
    cells = np.floor(topics / np.maximum(_CELL * topics.std(axis=0), 1e-12))
    _, crowds, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
    is_small = (sizes >= _CROWD[0]) & (sizes <= _CROWD[1])
    return is_small[crowds.ravel()] & (_FOLDS * is_small.sum() > _MIN_LEAK * len(topics))


def tells_of_target(crossed: Array, learning: Learning) -> bool:
    """Tell whether cross-fitted scores agree with the target more than chance explains.

    A chance agreement between two folds shows in the rows of both, which doubles the variance.
    """
    truth, weights = _truth(learning)
    agreement = np.bincount(learning.folds(_CLUSTERS), weights * (truth * crossed).sum(axis=1))
    agreement = agreement[agreement != 0]
    if len(agreement) < 2:
        return False
    return bool(agreement.sum() > MIN_AGREEMENT * math.sqrt(2 * len(agreement)) * agreement.std(ddof=1))


def _truth(learning: Learning) -> tuple[Floats, Floats]:
    """Standardise what the scores are to predict, and give the rows' weights a mean of 1."""
    weights = learning.unit_weights()
    truth = learning.target.as_outputs()
    is_class = learning.target.task.classify
    if is_class and truth.shape[1] == 2:
        truth = truth[:, 1:]
    if not is_class:
        low, high = np.quantile(truth[weights > 0], [_TAIL, 1 - _TAIL], axis=0, method="nearest")
        truth = np.where(low < high, truth.clip(low, high), truth)
    truth[weights == 0] = 0
    truth /= np.maximum(np.abs(truth).max(axis=0), 1e-300)  # which keeps the squares in range
    truth -= np.average(truth, axis=0, weights=weights)
    if not is_class:
        truth /= np.maximum(np.sqrt(np.average(truth**2, axis=0, weights=weights)), 1e-12)
    if truth.shape[1] > MAX_SCORES:  # random mixes keep all classes apart
        mixes = np.random.default_rng(FIXED_SEED).normal(size=(truth.shape[1], MAX_SCORES))
        truth = truth @ np.linalg.qr(mixes)[0]
    return truth, weights


class _Ridge:
    """Regressions that each use some of the folds, solved together.

    Arrays are (texts or terms, regressions, scores), so one pass over the vectors serves them all.
    """

    def __init__(
        self, vectors: Vectors, texts: Ints, truth: Floats, weights: Floats, folds: Ints, is_used: Bools
    ) -> None:
        self.vectors = vectors
        shape = vectors.left.shape[0], _FOLDS
        sizes = np.zeros((*shape, 1))
        sums = np.zeros((*shape, truth.shape[1]))
        np.add.at(sizes, (texts, folds), weights[:, None])
        np.add.at(sums, (texts, folds), weights[:, None] * truth)
        self.weights = (is_used @ sizes).astype(np.float32)
        self.shares = self.weights / np.maximum(self.weights.sum(axis=0), 1e-30)
        sums = (is_used @ sums).astype(np.float32)
        self.residual = self._back(sums - self.shares * sums.sum(axis=0))  # of the normal equations
        self.coefs = np.zeros_like(self.residual)
        self.penalty = 0.0

    def descend(self, penalty: float) -> None:
        """Take some steps of conjugate gradients towards the solution for this penalty."""
        self.residual += (self.penalty - penalty) * self.coefs
        self.penalty = penalty
        direction = self.residual.copy()
        size = _dot(self.residual, self.residual)
        for _ in range(_STEPS):
            values = self.values(direction)
            values -= self.mean(values)
            values *= self.weights
            change = self._back(values)
            change += penalty * direction
            step = size / np.maximum(_dot(direction, change), 1e-30)
            self.coefs += step * direction
            self.residual -= step * change
            before = size
            size = _dot(self.residual, self.residual)
            direction *= size / np.maximum(before, 1e-30)
            direction += self.residual

    def values(self, coefs: Array | None = None) -> Array:
        coefs = self.coefs if coefs is None else coefs
        return self.vectors.times(coefs.reshape(len(coefs), -1)).reshape(-1, *coefs.shape[1:])

    def mean(self, values: Array) -> Array:
        return np.einsum("tr,trs->rs", self.shares[:, :, 0], values)

    def _back(self, values: Array) -> Array:
        return self.vectors.transposed_times(values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("trs,trs->rs", first, second)


def fit_topics(vectors: Vectors, weights: Array) -> Array:
    """Find the (terms, topics) directions in which the texts differ most (Halko and others 2011)."""
    rng = np.random.default_rng(FIXED_SEED)
    shares = (weights / weights.sum()).astype(np.float32)[:, None]
    basis = rng.standard_normal((vectors.right.shape[1], 2 * N_TOPICS), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(vectors.transposed_times(shares * vectors.times(basis)))[0]
    _, strengths, turns = np.linalg.svd(np.sqrt(shares) * vectors.times(basis), full_matrices=False)
    return basis @ turns[strengths > 1e-3 * strengths[0]][:N_TOPICS].T
