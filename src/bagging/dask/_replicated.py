"""A table in memory: every worker gets a copy, and tasks carry only the numbers of members."""

from threading import Lock
from typing import Any

from dask.sizeof import sizeof

from bagging._data import PreparedData
from bagging._ensemble import Batch, DrawPlan, Job, cut
from bagging._learners import learner_for
from bagging._util.progress import Advance
from bagging.dask._cluster import Broadcast, Cluster, Tasks

_TASKS_PER_THREAD = 25  # at most; the last task of each thread may run while the others are idle


class Replica:
    """The learning set on one worker. The first task prepares it for all that follow."""

    def __init__(
        self, estimator: Any, data: PreparedData, plan: DrawPlan, keeps_masks: bool, threads: int
    ) -> None:
        self._arguments = estimator, data, plan, keeps_masks, threads
        self._job: Job | None = None
        self._lock = Lock()

    def __reduce__(self) -> Any:
        return Replica, self._arguments

    def job(self) -> Job:
        estimator, data, plan, keeps_masks, threads = self._arguments
        with self._lock:  # the worker's other threads wait here, so the preparation may use their cores
            self._job = self._job or Job(learner_for(estimator)(estimator, data, threads), plan, keeps_masks)
        return self._job


class ClusterRunner:
    """The `Runner` of one fit."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._broadcast: Broadcast | None = None

    def __call__(self, job: Job, numbers: range, n_jobs: int | None, advance: Advance) -> list[Batch]:
        if self._broadcast is None:
            threads = min(worker.threads for worker in self.cluster.workers)
            replica = Replica(job.learner.template, job.learner.prepared, job.plan, job.keeps_masks, threads)
            self._broadcast = Broadcast(replica, sizeof(job.learner.prepared.X))
        n_rounds = -(-len(numbers) // (job.learner.batch_size * self.cluster.threads))
        parts = cut(numbers, min(n_rounds, _TASKS_PER_THREAD) * self.cluster.threads)
        tasks = Tasks([_fit_members] * len(parts), parts)
        batches = {}
        for position, batch in self.cluster.run("fit", self._broadcast, tasks):
            batches[position] = batch
            if advance:
                advance(len(parts[position]))
        return [batches[position] for position in range(len(parts))]


def _fit_members(replica: Replica, numbers: range) -> Batch:
    return replica.job()(numbers)
