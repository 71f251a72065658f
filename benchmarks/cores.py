"""How many cores the automatic bag can keep busy, reckoned from the measured times of its members.

One fit runs on one thread, and each task that it would share between threads is timed. The tasks of each
queue are then dealt to the thread that is free first, as in a real fit. All other work counts as serial. That
leaves out the limits of memory and of the GIL, and the preparation that has threads of its own.
"""

import heapq
import time
from unittest.mock import patch

from timing import print_header, print_row
from workloads import friedman, mixed, waveform

import bagging
from bagging._ensemble.fit import together

CORES = [2, 4, 8, 16]
ROWS = 50_000
TABLES = {"waveform": waveform, "Friedman 1": friedman, "mixed, heavy tails": mixed}


def measure(model, X, y):
    """Return the CPU seconds of a fit, and those of each task in each of its queues."""
    queues = []

    def timed(job, *task):
        start = time.process_time()
        result = job(*task)
        queues[-1].append(time.process_time() - start)
        return result

    def run_timed(job, tasks, threads, cancel, meanwhile):
        queues.append([])
        if meanwhile:
            timed(meanwhile)
        return [timed(job, task) for task in tasks]

    with patch.multiple(together, map_in_threads=run_timed, thread_count=lambda n_jobs: max(CORES)):
        start = time.process_time()
        model.fit(X, y)
        return time.process_time() - start, queues


def span(times, n_cores):
    """Find when the last task ends."""
    free_at = [0.0] * n_cores
    for seconds in times:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def table(effort="normal"):
    print_header("Table", "Share in queues", *(f"Queues, {n} cores" for n in CORES), "Whole fit, 16 cores")
    for name, load in TABLES.items():
        work = load(ROWS, None)
        model = getattr(bagging, "AutoBagging" + work.kind)(effort=effort, random_state=0, n_jobs=1)
        model.fit(work.X[:500], work.y[:500])  # compiles
        total, queues = measure(model, work.X, work.y)
        queued = sum(map(sum, queues))
        spans = [sum(span(times, n_cores) for times in queues) for n_cores in CORES]
        gains = [f"{queued / seconds:.1f}x" for seconds in spans]
        print_row(name, f"{queued / total:.0%}", *gains, f"{total / (total - queued + spans[-1]):.1f}x")
