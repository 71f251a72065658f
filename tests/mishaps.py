"""Learners, samplers and partitions that go wrong on a worker. Workers import them from here."""

import os
import signal
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


def take_turn(folder):
    """0 for the first call with this folder in any process, then 1, and so on."""
    for turn in count():
        try:
            os.close(os.open(Path(folder) / str(turn), os.O_CREAT | os.O_EXCL))
            return turn
        except FileExistsError:
            pass


def die(others=()):
    for process in [*(set(others) - {os.getpid()}), os.getpid()]:
        os.kill(process, signal.SIGKILL)


@dataclass
class DeadlySampler:
    """The bootstrap. Its fourth draw kills its worker and the `others`."""

    folder: str | None = None
    others: tuple = ()

    def draw(self, rng, n_rows, n_draws, y, weights):
        if self.folder and take_turn(self.folder) == 3:
            die(self.others)
        return np.bincount(rng.integers(n_rows, size=n_draws), minlength=n_rows)


def deadly_read(part, folder, turns):
    if take_turn(folder) in turns:
        die()
    return part


def unsteady_read(part, folder):
    return part.sample(frac=1, random_state=take_turn(folder))


class Witness(RegressorMixin, BaseEstimator):
    """Keeps what it was given, and where."""

    def fit(self, X, y, sample_weight=None, note=None):
        if note == "fail":
            raise ZeroDivisionError("a member's own error")
        self.X_, self.y_, self.counts_, self.note_, self.process_ = X, y, sample_weight, note, os.getpid()
        return self

    def predict(self, X):
        return np.full(len(X), np.mean(self.y_))


class Failing(Witness):
    def fit(self, X, y):
        return super().fit(X, y, note="fail")


@dataclass
class Tracer:
    """Leaves a file, named after the process, each time it is unpickled."""

    folder: str

    def __setstate__(self, state):
        vars(self).update(state)
        (Path(self.folder) / f"{os.getpid()}-{os.urandom(4).hex()}").touch()

    def arrivals(self):
        return Counter(int(path.name.partition("-")[0]) for path in Path(self.folder).iterdir())


@dataclass
class DeadlyOnArrival:
    """The bootstrap. Of the `workers` that receive it, it kills the one whose turn this is."""

    folder: str = ""
    workers: tuple = ()
    turn: int = 0

    def __setstate__(self, state):
        vars(self).update(state)
        if os.getpid() in self.workers and take_turn(self.folder) == self.turn:
            die()

    def draw(self, *arguments):
        return DeadlySampler().draw(*arguments)
