"""Section 4 of the paper, measured: models from many independent learning sets answer on the same inputs.

The aggregated predictor is their mean or their vote. A bag imitates it from a single learning set.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.datasets import make_friedman1

from bagging import BaggingRegressor, ForwardSelection
from bagging._core import Regression
from bagging._paper.data import friedman, waveform
from bagging._paper.study import Estimate, Study, bootstrapped, means, seed_from
from bagging._paper.trees import bag, tree
from bagging._util.types import Array, Floats
from bagging.datasets import make_waveform, waveform_probabilities

_LEARNING_SETS = 200
_INPUTS = 4000
_JENSEN = ("single", "aggregated", "gap", "bagged")
_VOTES = ("Q_first", "Q_second", "Q_third", "order_correct", "single", "aggregated", "bagged", "bayes")


def theory(_: Path | None) -> list[Study]:
    X, signal = make_friedman1(_INPUTS, random_state=0)
    squares = partial(_summary, partial(jensen, signal))
    waves = make_waveform(_INPUTS, random_state=0)[0]
    votes = partial(_summary, partial(order_correctness, waveform_probabilities(waves)))
    return [
        Study("friedman1 tree", _JENSEN, _LEARNING_SETS, partial(_regress, X, stable=False), squares),
        Study("friedman1 linear", _JENSEN, _LEARNING_SETS, partial(_regress, X, stable=True), squares),
        Study("waveform", _VOTES, _LEARNING_SETS, partial(_classify, waves), votes),
    ]


def _regress(inputs: Floats, rng: Generator, *, stable: bool) -> list[Array]:
    X, y, *_ = friedman("friedman1", rng, n_test=0)
    single = ForwardSelection(X.shape[1]) if stable else tree(rng, task=Regression)
    bagged = BaggingRegressor(single, 25, oob_score=False, n_jobs=1, random_state=seed_from(rng))
    return [
        model.fit(X, y).predict(inputs) for model in (single, bagged if stable else bag(rng, task=Regression))
    ]


def _classify(inputs: Floats, rng: Generator) -> list[Array]:
    X, y, *_ = waveform(rng, n_test=0)
    return [model.fit(X, y).predict(inputs) for model in (tree(rng), bag(rng))]


def jensen(signal: Floats, trials: Floats) -> Floats:
    """(quantities, inputs) of squared errors with the unit noise, from (learning sets, 2, inputs) answers."""
    single, bagged = 1 + ((trials - signal) ** 2).mean(axis=0)
    # The gap in Jensen's inequality is the variance. Unbiased, it is the gap to infinitely many models.
    gap = trials[:, 0].var(axis=0, ddof=1) if len(trials) > 1 else np.full(len(signal), np.nan)
    return np.array([single, single - gap, gap, bagged])


def order_correctness(truth: Floats, trials: Floats) -> Floats:
    """(quantities, inputs) in percent, from true probabilities and (learning sets, 2, inputs) labels."""
    said, said_by_bags = np.stack([(trials == k).mean(axis=0) for k in range(truth.shape[1])], axis=2)
    inputs, ranking, voted = np.arange(len(truth)), np.argsort(-truth).T, said.argmax(axis=1)
    accuracies = (said * truth).sum(1), truth[inputs, voted], (said_by_bags * truth).sum(1), truth.max(1)
    return 100 * np.array([*said[inputs, ranking], voted == ranking[0], *accuracies])


def _summary(by_input: Callable[[Floats], Floats], trials: Floats) -> list[Estimate]:
    """Means over the inputs. The choice of learning sets and that of inputs both add to their errors."""
    over_sets = bootstrapped(lambda some: by_input(some).mean(axis=1), trials)
    pairs = zip(over_sets, means(by_input(trials).T), strict=True)
    return [Estimate(sets.value, float(np.hypot(sets.error, inputs.error))) for sets, inputs in pairs]
