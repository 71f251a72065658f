"""The paper's trees, and the experiments that compare one tree with a bag."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from bagging import BaggingClassifier, BaggingRegressor, TreeClassifier, TreeRegressor, vote
from bagging._core import Classification, Regression, Task
from bagging._paper.data import Split, Splitter, splitter, waveform
from bagging._paper.printed import REPLICATES
from bagging._paper.study import Study, seed_from
from bagging._util.types import Array
from bagging.datasets import waveform_probabilities

PAIR = ("single", "bagged")


def tree(rng: Generator, prune: str = "cv", *, task: type[Task] = Classification) -> Any:
    """A tree as in CART, where every level of a category counts."""
    kind = task.choose(classification=TreeClassifier, regression=TreeRegressor)
    return kind(prune=prune, min_category_size=1, max_categories=None, random_state=seed_from(rng))


def bag(rng: Generator, *, task: type[Task] = Classification, **changes: Any) -> Any:
    """50 trees that vote or 25 that are averaged, each pruned with the learning set as its test set."""
    member = tree(rng, "learning_set", task=task)
    voted = BaggingClassifier(member, 50, voting="majority")
    model = task.choose(classification=voted, regression=BaggingRegressor(member, 25))
    return model.set_params(n_jobs=1, random_state=seed_from(rng), **changes)


def percent_wrong(said: Array, y: Array) -> float:
    return float(100 * np.mean(said != y))


def squared_error(said: Array, y: Array) -> float:
    return float(np.mean((said - y) ** 2))


def predictions(model: Any, split: Split) -> Array:
    """The paper draws single rows, also where a table has copies."""
    is_bag = isinstance(model, BaggingClassifier | BaggingRegressor)
    rows = {"groups": np.arange(len(split.y))} if is_bag else {}
    return model.fit(split.X, split.y, **rows).predict(split.X_test)


def classification(folder: Path | None) -> list[Study]:
    names = ("waveform", "heart", "breast_cancer", "ionosphere", "diabetes", "glass", "soybean")
    return [_comparison(name, folder, 100, "cv", Classification) for name in names]


def statlog(folder: Path | None) -> list[Study]:
    names = ("letters", "satellite", "shuttle", "dna")
    return [_comparison(name, folder, 10, "holdout", Classification) for name in names]


def regression(folder: Path | None) -> list[Study]:
    names = ("boston", "ozone", "friedman1", "friedman2", "friedman3")
    return [_comparison(name, folder, 100, "cv", Regression) for name in names]


def _comparison(name: str, folder: Path | None, repetitions: int, prune: str, task: type[Task]) -> Study:
    def trial(draw: Splitter, rng: Generator) -> list[float]:
        split = draw(rng)
        bagged = predictions(bag(rng, task=task), split)
        single = predictions(tree(rng, prune, task=task), split)
        error = task.choose(classification=percent_wrong, regression=squared_error)
        return [error(said, split.y_test) for said in (single, bagged)]

    draw = splitter(name, folder)
    return Study(name, PAIR, repetitions, None if draw is None else partial(trial, draw))


def probabilities(_: Path | None) -> list[Study]:
    def trial(rng: Generator) -> list[float]:
        X, y, X_test, y_test = waveform(rng, n_test=300)
        members = bag(rng, n_estimators=25).fit(X, y).predict_members(X_test)
        single, truth = tree(rng).fit(X, y).predict_proba(X_test), waveform_probabilities(X_test)
        averaged, voted = vote(members, "soft"), vote(members, "majority")
        return [
            *(np.abs(shares - truth).mean() for shares in (single, averaged)),
            *(percent_wrong(shares.argmax(axis=1), y_test) for shares in (averaged, voted)),
        ]

    return [Study("waveform", (*PAIR, "averaging", "voting"), 50, trial)]


def replicates(_: Path | None) -> list[Study]:
    def trial(rng: Generator) -> list[float]:
        X, y, X_test, y_test = waveform(rng)
        # A member depends only on the seed and its number, so the first few are the smaller bag.
        members = bag(rng, n_estimators=max(REPLICATES)).fit(X, y).predict_members(X_test)
        return [percent_wrong(vote(members[:n], "majority").argmax(axis=1), y_test) for n in REPLICATES]

    return [Study("waveform", [str(n) for n in REPLICATES], 100, trial)]


def size(_: Path | None) -> list[Study]:
    def trial(rng: Generator) -> list[float]:
        split = waveform(rng)
        return [percent_wrong(predictions(bag(rng, max_samples=n), split), split.y_test) for n in (1.0, 2.0)]

    return [Study("waveform", ("N", "2N"), 100, trial)]
