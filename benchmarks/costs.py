"""What options, threads and rows cost, as multiples of a plain fit; and the memory of a fit and a model."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
from peers import installed_peers, make
from timing import best_times, print_header, print_row
from workloads import WORKLOADS, waveform

TABLES = ["waveform, 100,000 rows", "Friedman 1", "letters"]


def option_costs(work):
    """Missing values are a tenth of every column. Categories are 12 shuffled bins of every second column."""
    draw = np.random.default_rng(0)
    gappy, binned = np.where(draw.random(work.X.shape) < 0.1, np.nan, work.X), work.X.copy()
    for column in binned.T[::2]:
        edges = np.quantile(column, np.arange(1, 12) / 12)
        column[:] = draw.permutation(12)[np.searchsorted(edges, column)]

    def fit(X=work.X, **options):
        return partial(make("ours", work).set_params(**options).fit, X, work.y)

    calls = {
        "plain": fit(),
        "out-of-bag": fit(oob_score="auto"),
        "missing": fit(gappy),
        "categories": fit(binned, estimator__categorical_features=list(range(0, binned.shape[1], 2))),
    }
    if work.kind == "Classifier":
        calls["entropy"] = fit(estimator__criterion="entropy")
    times = best_times(calls, 5)
    return [f"{times[name] / times['plain']:.2f}x" for name in list(calls)[1:]]


def gain_from_two_threads(name, work):
    work = work._replace(members=4) if name == "scikit-learn" else work
    times = best_times({n: partial(make(name, work, n_jobs=n).fit, work.X, work.y) for n in (1, 2)})
    return times[1] / times[2]


def model_bytes(model):
    if hasattr(model, "_bag"):
        parts = (part for tree in model._bag.members.trees for part in (*tree.arrays, *tree.statistics))
        return sum(getattr(part, "nbytes", 0) for part in parts)
    return len(pickle.dumps(model.estimators_))  # scikit-learn pickles its arrays as they are


def peak_memory():
    """Print a fit's peak memory, less its model, over the bytes of X. It needs Linux, and a new process."""
    work = waveform(1_000_000, 8)
    model = make("ours", work, oob_score="auto")

    def status(name):
        return 1024 * int(Path("/proc/self/status").read_text().split(name + ":")[1].split()[0])

    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmRSS")
    model.fit(work.X, work.y)
    print(f"{(status('VmHWM') - before - model_bytes(model)) / work.X.nbytes:.1f}x", end="")


def seconds_to_stop(work, after):
    model = make("ours", work, n_estimators=1000)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.perf_counter()
    try:
        model.fit(work.X, work.y)
    except KeyboardInterrupt:
        return time.perf_counter() - start - after


def table():
    print_header("Table", "Out-of-bag", "Missing values", "Categories", "Entropy")
    for name in TABLES:
        print_row(name, *[*option_costs(WORKLOADS[name]()), ""][:4])

    print()
    print_header("On waveform", "Measured")
    small, large, names = waveform(100_000, 8), waveform(1_000_000, 8), ["ours", *installed_peers()]
    gains = ", ".join(f"{name} {gain_from_two_threads(name, small):.2f}x" for name in names)
    print_row("Two threads against one", gains)
    times = best_times({len(w.y): partial(make("ours", w).fit, w.X, w.y) for w in (small, large)})
    print_row("Time for 1,000,000 rows against 100,000", f"{times[10**6] / times[10**5]:.1f}x")
    if sys.platform == "linux":
        command = [sys.executable, "-c", "import costs; costs.peak_memory()"]
        peak = subprocess.check_output(command, cwd=Path(__file__).parent, text=True)
        print_row("Peak memory beside the model, against the bytes of X", peak)
    ours, theirs = (
        model_bytes(make(name, small, n_estimators=2).fit(small.X, small.y)) for name in names[:2]
    )
    print_row("Model in memory, against scikit-learn's", f"{ours / theirs:.2f}x")
    stop = max(seconds_to_stop(large, after) for after in (0.1, 0.5, 1, 2, 4))
    print_row("Longest wait after Ctrl-C, on 1,000,000 rows", f"{stop:.2f} s")
