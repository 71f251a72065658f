"""Where members are fitted. A runner is the one step of a fit that a cluster replaces."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple, TypeAlias

import joblib
import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from bagging._ensemble.draws import DrawPlan
from bagging._learners.base import Learner, Members, join_members
from bagging._util.progress import Advance
from bagging._util.threads import map_in_threads, thread_count
from bagging._util.types import Array

_PROGRESS_STEPS = 20
_SMALL_DRAW = 4096  # rows


class Batch(NamedTuple):
    members: Members
    masks: Array | None  # (members, rows) of out-of-bag rows, as packed bits


@dataclass(frozen=True, eq=False)
class Job:
    """Fits any range of member numbers, in any thread or process, to the same bits."""

    learner: Learner
    plan: DrawPlan
    keeps_masks: bool

    def __call__(self, numbers: range, turn: AbstractContextManager[Any] | None = None) -> Batch:
        """`turn` is a lock to hold while drawing."""
        parts, masks = [], []
        for start in range(0, len(numbers), self.learner.batch_size):
            with turn or nullcontext():
                draws = list(self.plan.draws(numbers[start : start + self.learner.batch_size]))
                if self.keeps_masks:
                    masks.append(np.packbits([self.plan.out_of_bag(draw.counts) for draw in draws], axis=1))
            if (weights := self.learner.prepared.count_multipliers) is not None:
                draws = [draw._replace(counts=draw.counts * weights) for draw in draws]
            parts.append(self.learner.fit(draws))
        return Batch(join_members(parts), np.concatenate(masks) if masks else None)


Runner: TypeAlias = Callable[[Job, range, int | None, Advance], list[Batch]]
"""`runner(job, numbers, n_jobs, advance)` gives the batches of the members `numbers`, in order."""


def cut(numbers: range, n_parts: int) -> list[range]:
    """At most `n_parts` ranges of nearly equal length."""
    n_parts = min(n_parts, len(numbers))
    edges = [len(numbers) * part // n_parts for part in range(n_parts + 1)]
    return [numbers[start:stop] for start, stop in pairwise(edges)]


def split_for_threads(job: Job, numbers: range, threads: int) -> list[range]:
    """Cut the members into batches, of which each thread gets as many."""
    n_rounds = -(-len(numbers) // (job.learner.batch_size * threads))
    return cut(numbers, n_rounds * threads)


def lock_for_draws(job: Job) -> AbstractContextManager[Any] | None:
    """Make threads take turns at small draws, in which they would only trade the GIL at each NumPy call."""
    return Lock() if job.plan.n_rows < _SMALL_DRAW else None


def run_in_threads(job: Job, numbers: range, n_jobs: int | None, advance: Advance) -> list[Batch]:
    """For the package's own learners, which release the GIL."""
    threads = thread_count(n_jobs)
    turn = lock_for_draws(job)

    def run(part: range) -> Batch:
        batch = job(part, turn)
        if advance:
            advance(len(part))
        return batch

    return map_in_threads(run, split_for_threads(job, numbers, threads), threads, cancel=job.learner.cancel)


def run_with_joblib(job: Job, numbers: range, n_jobs: int | None, advance: Advance) -> list[Batch]:
    """For other learners, on the active back end. Worker processes map large arrays from one shared file."""
    workers = min(joblib.effective_n_jobs(n_jobs), len(numbers))
    n_rounds = min(len(numbers) // workers, _PROGRESS_STEPS) if advance else 1
    batches = []
    with Parallel(n_jobs=n_jobs) as parallel:
        for some in cut(numbers, n_rounds):
            batches += parallel(delayed(job.__call__)(part) for part in cut(some, workers))
            if advance:
                advance(len(some))
    return batches
