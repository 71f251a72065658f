"""The automatic bag's time and peak memory on Friedman 1 with 20 columns, at up to a million rows.

Each fit runs in a new process, whose peak includes Python, the imports and the table. It needs Linux.
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from sklearn.datasets import make_friedman1
from timing import print_header, print_row, seconds

import bagging


def measure(n_rows):
    X, y = make_friedman1(n_rows, 20, noise=1, random_state=0)
    model = bagging.AutoBaggingRegressor(random_state=0).fit(X[:2000], y[:2000])  # compiles
    return seconds(partial(model.fit, X, y)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def table():
    print_header("Rows", "Fit, s", "Peak, GB")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for n_rows in (100_000, 1_000_000):
            time, peak = pool.submit(measure, n_rows).result()
            print_row(f"{n_rows:,}", f"{time:.0f}", f"{peak:.1f}")
