"""Forward selection in linear regression: unstable with few inputs, and stable with all."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from bagging import BaggingRegressor, ForwardSelection
from bagging._paper.study import Study, bootstrapped, seed_from
from bagging._util.types import Floats
from bagging.datasets import make_subset_regression
from bagging.datasets._generators import subset_covariance


def subset(_: Path | None) -> list[Study]:
    quantities, summary = ("single", "bagged", "crossover"), partial(bootstrapped, _minima_and_crossover)
    return [Study(f"h={h}", quantities, 250, partial(_trial, h), summary) for h in (1, 3, 5)]


def coefficients(X: Floats, y: Floats, seed: int) -> Floats:
    """(2, sizes, inputs): one model and the bag of 50, for each size from 1 on. A pass gives all sizes."""
    selection = ForwardSelection(fit_intercept=False)
    bag = BaggingRegressor(ForwardSelection(0), 50, oob_score=False, n_jobs=1, random_state=seed).fit(X, y)
    draws = [np.bincount(rows, minlength=len(y)) for rows in bag.estimators_samples_]
    members = [selection.path(X, y, counts)[0] for counts in draws]
    return np.array([selection.path(X, y)[0], np.mean(members, axis=0)])[:, 1:]


def _trial(h: int, rng: Generator) -> Floats:
    """(2, sizes) of exact prediction errors, the noise included."""
    rho = rng.random()
    X, y, truth = make_subset_regression(h=h, rho=rho, random_state=rng)
    misses = coefficients(X, y, seed_from(rng)) - truth
    return 1 + (misses @ subset_covariance(rho) * misses).sum(axis=2)


def _minima_and_crossover(trials: Floats) -> list[float]:
    """The crossover is the size from which on the bag is never the better."""
    single, bagged = trials.mean(axis=0)
    sizes = np.arange(1, len(single) + 1)
    return [single.min(), bagged.min(), 1 + sizes[bagged < single].max(initial=0)]
