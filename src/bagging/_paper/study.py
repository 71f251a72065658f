"""What all experiments share: repeated trials on one data set, and the figures that sum them up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from bagging._util.types import Floats

_RESAMPLES = 100


class Estimate(NamedTuple):
    value: float
    error: float  # standard error; NaN if there is none


@dataclass(frozen=True)
class Study:
    """One data set's part in an experiment."""

    dataset: str
    quantities: Sequence[str]
    repetitions: int
    trial: Callable[[Generator], ArrayLike] | None  # one repetition's measurements; None without the data
    summary: Callable[[Floats], Sequence[Estimate]] | None = None  # of all trials; None takes their means


class Outcome(NamedTuple):
    """A finished study."""

    dataset: str
    estimates: Mapping[str, Estimate | None]  # by quantity; None if it was not run
    trials: Floats  # (repetitions, ...)


def finish(study: Study, trials: Floats) -> Outcome:
    """The outcome of these trials, of which there may be none."""
    estimates = (study.summary or means)(trials) if len(trials) else [None] * len(study.quantities)
    return Outcome(study.dataset, dict(zip(study.quantities, estimates, strict=True)), trials)


def means(trials: Floats) -> list[Estimate]:
    """The mean of each column."""
    spreads = trials.std(axis=0, ddof=1) if len(trials) > 1 else np.full(trials.shape[1], np.nan)
    return list(map(Estimate, trials.mean(axis=0).tolist(), (spreads / np.sqrt(len(trials))).tolist()))


def bootstrapped(statistics: Callable[[Floats], ArrayLike], trials: Floats) -> list[Estimate]:
    """Statistics that are not means, with standard errors from resampling the trials."""
    picks = np.random.default_rng(0).integers(len(trials), size=(_RESAMPLES, len(trials)))
    spreads = np.array([statistics(trials[some]) for some in picks]).std(axis=0, ddof=1)
    errors = spreads if len(trials) > 1 else np.full(len(spreads), np.nan)
    return list(map(Estimate, np.asarray(statistics(trials), float).tolist(), errors.tolist()))


def seed_from(rng: Generator) -> int:
    """A seed that any `random_state` takes."""
    return int(rng.integers(2**31))
