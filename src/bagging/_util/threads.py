"""Python threads for kernels that release the GIL.

Threads live for one call. A lasting pool, Numba's own included, breaks in a forked process. Nor does a
`ThreadPoolExecutor` serve: Python waits for its threads on exit, so after Ctrl-C it would first finish a job
that cannot be cancelled, such as scikit-learn's tree. It also takes twice as long to start.
"""

import os
import threading
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, TypeVar

import joblib

from bagging._util.arguments import refusal

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAKE = 0.1  # seconds; polars' signal handler keeps Ctrl-C from ending a wait that has no limit
_cores: dict[int, int] = {}  # by process id: counting them reads several files


def thread_count(n_jobs: int | None) -> int:
    """Threads for the package's own learners: `n_jobs` as joblib reads it, or for None all that are ours."""
    if not isinstance(n_jobs, Real | None):  # it can be set again after the fit has checked it
        raise refusal("n_jobs", n_jobs, "None or a whole number")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = _cores.get(os.getpid()) or _cores.setdefault(os.getpid(), joblib.cpu_count())
    if n_jobs is not None:
        return max(cores + 1 + n_jobs, 1)
    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cores, int(limit)) if limit.isdigit() and int(limit) else cores


def map_in_threads(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    threads: int,
    cancel: Callable[[], None] | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> list[Result]:
    """`[job(item) for item in items]`, shared between threads. An error or Ctrl-C starts no further job.

    Jobs that may run long come with `cancel`, which asks them to end. The caller's thread then only
    waits, because Python cannot deliver Ctrl-C to a thread that is inside a kernel. Before it waits, it may
    do other work `meanwhile`, for which one thread starts late.
    """
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []
    turns = iter(range(len(items)))
    lock = threading.Lock()

    def next_turn() -> int | None:
        with lock:  # without the GIL, two threads could take the same turn
            return None if errors else next(turns, None)

    def fail(error: BaseException) -> None:
        errors.append(error)
        if cancel:
            cancel()

    def work() -> None:
        try:
            for turn in iter(next_turn, None):
                results[turn] = job(items[turn])
        except BaseException as error:
            fail(error)

    helpers = [
        threading.Thread(target=work, daemon=True) for _ in range(min(threads, len(items)) - (not cancel))
    ]
    try:
        for helper in helpers[: threads - 1]:
            helper.start()
        if meanwhile:
            meanwhile()
        for helper in helpers[threads - 1 :]:
            helper.start()
        if not cancel:
            work()
        for helper in helpers:
            while helper.is_alive():
                helper.join(_WAKE)
    except BaseException as error:
        fail(error)
        raise
    if errors:
        raise errors[0]
    return results


def in_threads(job: Callable[[int], Any], items: range, threads: int) -> list[Any]:
    """scikit-learn's settings belong to a thread, so new threads are given the caller's."""
    from sklearn import config_context, get_config

    if threads == 1:
        return [job(item) for item in items]
    settings = get_config()

    def configured(item: int) -> Any:
        with config_context(**settings):
            return job(item)

    return map_in_threads(configured, items, threads)
