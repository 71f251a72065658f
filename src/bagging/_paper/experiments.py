"""The list of experiments, and the running of their trials."""

import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from bagging._paper import trees
from bagging._paper.neighbours import neighbours
from bagging._paper.study import Outcome, Study, finish
from bagging._paper.subset import subset
from bagging._paper.theory import theory
from bagging._util.threads import map_in_threads, thread_count


class Experiment(NamedTuple):
    studies: Callable[[Path | None], list[Study]]  # given the folder of the tables that are not shipped
    title: str
    notes: Sequence[str] = ()


EXPERIMENTS = {
    "classification": Experiment(
        trees.classification,
        "error rate (%) of one tree and of 50",
        ["Known not to reproduce: soybean single, where true subset splits do better than printed."],
    ),
    "statlog": Experiment(
        trees.statlog,
        "error rate (%) of one tree and of 50, on a fixed test set",
        ["Known not to reproduce: letters single. The original split of the rows is unverified."],
    ),
    "regression": Experiment(
        trees.regression,
        "mean squared error of one tree and of 25",
        ["Known not to reproduce: friedman1 (higher) and friedman2 bagged (lower). The cause is unknown."],
    ),
    "subset": Experiment(
        subset,
        "least prediction error of forward selection and of a bag of 50",
        ["crossover is the size from which on bagging hurts. The printed values are read from a figure."],
    ),
    "probabilities": Experiment(
        trees.probabilities,
        "mean absolute error of the class probabilities of one tree and of 25",
        ["averaging and voting are the bag's error rates (%) under each rule; the paper found them alike."],
    ),
    "replicates": Experiment(trees.replicates, "error rate (%) by the number of trees"),
    "size": Experiment(
        trees.size, "error rate (%) by the rows in a bootstrap sample", ["The paper found no gain from 2N."]
    ),
    "neighbours": Experiment(
        neighbours,
        "error rate (%) of the nearest neighbour and of a bag of 100",
        ["Known not to reproduce: ionosphere, whose printed figure is that of guessing the larger class."],
    ),
    "theory": Experiment(
        theory,
        "one model, the aggregate of models from independent learning sets, and the bag",
        [
            "friedman1: mean squared error. gap is single minus aggregated, the variance of the models.",
            "waveform, in percent: Q is how often a tree names the truly likeliest, second and third class.",
            "order_correct is the share of inputs where Q_first is the largest. The rest are accuracies.",
        ],
    ),
}


def plan(name: str, folder: Path | None, repetitions: int | None) -> list[Study]:
    """An experiment's studies, with their data read and checked. One without its data has no repetitions."""
    return [
        replace(study, repetitions=0 if study.trial is None else repetitions or study.repetitions)
        for study in EXPERIMENTS[name].studies(folder)
    ]


def run(study: Study, seed: int, n_jobs: int | None, advance: Callable[[int], None] | None) -> Outcome:
    """A trial depends only on the seed, its data set and its number, so experiments share their splits."""
    key = zlib.crc32(study.dataset.encode())

    def trial(number: int) -> ArrayLike:
        assert study.trial is not None
        measurements = study.trial(np.random.default_rng([seed, key, number]))
        if advance:
            advance(1)
        return measurements

    with warnings.catch_warnings(), threadpool_limits(1, "blas"):
        warnings.filterwarnings("ignore", "Column .* which fit did not see")  # a rare level, in a test set
        trials = map_in_threads(trial, range(study.repetitions), thread_count(n_jobs))
    return finish(study, np.array(trials, float))
