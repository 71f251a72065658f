"""One BLAS thread while members work.

BLAS adds in an order that depends on its thread count, and joblib sets that count by `n_jobs`. Held at
one, a member has the same bits in any process.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

from bagging._util.threads import Item, Result, map_in_threads

Counts = list[tuple[Any, int]]  # libraries, each with a number of threads

_lock = threading.Lock()
_before: Counts = []  # of the libraries whose count is shared
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread. Every thread that multiplies matrices has to enter this itself.

    Some libraries have a count for each thread. The others have one for the process, which the first thread
    in lowers and the last one out restores.
    """
    global _users
    shared, private = _libraries()
    with _lock:
        own = _lower(private)
        if not _users:
            _before[:] = _lower(shared)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            _set(own if _users else own + _before)


def map_with_blas(job: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`map_in_threads` for jobs that multiply matrices."""
    with one_blas_thread():  # so that it is not lifted between jobs
        return map_in_threads(one_blas_thread()(job), items, threads)


@cache
def _libraries() -> tuple[list[Any], list[Any]]:
    """Find those with one count for the process, and those with one for each thread."""
    found = ThreadpoolController().select(user_api="blas").lib_controllers
    private = [own for own in found if _counts_by_thread(own)]
    return [own for own in found if own not in private], private


def _counts_by_thread(library: Any) -> bool:
    if library.internal_api == "openblas":
        return library.threading_layer == "openmp"
    return library.internal_api == "mkl"


def _lower(libraries: list[Any]) -> Counts:
    """Set the counts to one, and return those that were higher."""
    counts = [(own, own.get_num_threads()) for own in libraries]
    higher = [(own, count) for own, count in counts if count not in (1, None)]
    _set([(own, 1) for own, _ in higher])
    return higher


def _set(counts: Counts) -> None:
    """Set the counts from any thread. threadpoolctl ignores all but the thread that set OpenBLAS's first."""
    for library, count in counts:
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()
