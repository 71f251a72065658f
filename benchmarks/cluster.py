"""Two Dask workers of one thread each, on loopback: time, bytes moved and memory, beside the formulas of
docs/cluster.md.

Run as `python benchmarks/cluster.py [in_memory] [in_partitions]`. It needs Linux and 5 GB of disk.
"""

import math
import os
import re
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster
from sklearn import clone
from timing import best_times, print_header, print_row

import bagging.dask
from bagging import BaggingClassifier
from bagging.datasets import make_waveform

WORKERS = 2
COLUMNS = 21
ROW_BYTES = 8 * COLUMNS + 8
NODE_BYTES, LEAF_BYTES = 16, 12
TREE_BYTES = 250  # for each row while a tree grows


class Usage(NamedTuple):
    moved: int  # bytes on the loopback interface, by any program
    seconds: float  # of the workers' processors, together
    idle: int  # bytes of the largest worker beforehand
    peak: int  # and at most
    client_growth: int  # with the scheduler, which runs in the client's process


def peak_memory():
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def restart_peak():
    Path("/proc/self/clear_refs").write_text("5")
    return peak_memory()


def measure(client, call):
    def counters():
        moved = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        return np.array([moved, sum(client.run(time.process_time).values())])

    processes = client.run(os.getpid)
    idle, own, before = max(client.run(restart_peak).values()), restart_peak(), counters()
    call()
    moved, seconds = counters() - before
    assert client.run(os.getpid) == processes, "a worker was restarted"
    return Usage(moved, seconds, idle, max(client.run(peak_memory).values()), peak_memory() - own)


@contextmanager
def warm_cluster(memory_limit):
    """A client whose workers have loaded the kernels."""
    X, y = make_waveform(5000, random_state=0)
    model = BaggingClassifier(n_estimators=8, random_state=0).fit(X, y)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory_limit}
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        client.run(clone(model).set_params(n_jobs=1).fit, X, y)
        bagging.dask.fit(model, X, y)
        yield client


def megabytes(*sizes):
    return [f"{size / 1e6:,.0f} MB" for size in sizes]


def member_bytes(model):
    leaves = np.array([member.get_n_leaves() for member in model])
    return np.sum(NODE_BYTES * (2 * leaves - 1) + LEAF_BYTES * leaves)


def in_memory(n_rows=300_000, n_members=100, repeats=2):
    X, y = make_waveform(n_rows, random_state=0)
    local, remote = (BaggingClassifier(n_estimators=n_members, n_jobs=WORKERS, random_state=0) for _ in "ab")
    with warm_cluster("2GB") as client:
        usages = []
        calls = {
            "local": lambda: local.fit(X, y),
            "remote": lambda: usages.append(measure(client, lambda: bagging.dask.fit(remote, X, y))),
        }
        times = best_times(calls, repeats)
    assert np.array_equal(remote.oob_decision_function_, local.oob_decision_function_)
    usage, table, members = usages[0], n_rows * ROW_BYTES, member_bytes(remote)
    print(
        f"In memory: {n_rows:,} rows ({megabytes(table)[0]}), {n_members} trees ({megabytes(members)[0]})\n"
    )
    print_header("", "Measured", "Formula")
    print_row("Two local threads", f"{times['local']:.1f} s", "")
    print_row("Two workers", f"{times['remote']:.1f} s, {times['remote'] / times['local']:.2f}x", "")
    moved = (WORKERS + 1) * table + 2 * (members + n_members * n_rows / 8)
    print_row("Bytes moved", *megabytes(usage.moved, moved))
    print_row("Idle worker", *megabytes(usage.idle), "")
    print_row("Peak of a worker", *megabytes(usage.peak, usage.idle + 2 * table + TREE_BYTES * n_rows))


def waveforms(n_rows, seed):
    X, y = make_waveform(n_rows, random_state=seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def write_part(seed, folder, n_rows):
    path = Path(folder) / f"part.{seed}.parquet"
    waveforms(n_rows, seed).to_parquet(path, compression=None, use_dictionary=False)
    return path.stat().st_size


def in_partitions(n_parts=140, part_rows=200_000, n_members=16, n_draws=100_000, limit=750_000_000):
    model = BaggingClassifier(n_estimators=n_members, max_samples=n_draws, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        size = sum(write_part(seed, folder, part_rows) for seed in range(n_parts))
        table = dd.read_parquet(folder)
        with warm_cluster(limit) as client:
            usage = measure(client, lambda: bagging.dask.fit(model, table.drop(columns="y"), table["y"]))
    n_rows, members, new = n_parts * part_rows, member_bytes(model), waveforms(100_000, n_parts)
    drawn = -n_rows * math.expm1(-n_draws / n_rows)
    room = 0.8 * limit - 300 * 2**20
    per_round = WORKERS * max(int(room / 4 / (drawn * ROW_BYTES)), 1)
    print(f"In {n_parts} partitions: {n_rows:,} rows, {n_members} trees ({megabytes(members)[0]})\n")
    print_header("", "Measured", "Formula")
    print_row("Parquet files", f"{megabytes(size)[0]}, {size / (WORKERS * limit):.1f}x both limits", "")
    moved = n_members * drawn * ROW_BYTES * (1 - 1 / WORKERS) + (WORKERS + 3) * members
    print_row("Bytes moved", *megabytes(usage.moved, moved))
    print_row("Idle worker", *megabytes(usage.idle), "")
    waiting = min(per_round, n_members) * drawn * ROW_BYTES / WORKERS
    busy = max(4 * part_rows * ROW_BYTES, drawn * (2 * ROW_BYTES + TREE_BYTES))
    print_row("Peak of a worker", *megabytes(usage.peak, usage.idle + busy + max(waiting, 2 * members)))
    print_row("Growth of the client and scheduler", *megabytes(usage.client_growth), "")
    print_row("Processor time of the workers", f"{usage.seconds:.0f} s", "")
    print_row(
        "Accuracy out-of-bag, on new rows", f"{model.oob_score_:.3f}, {model.score(new, new['y']):.3f}", ""
    )


def table(parts=("in_memory", "in_partitions")):
    for part in parts:
        {"in_memory": in_memory, "in_partitions": in_partitions}[part]()
        print()


if __name__ == "__main__":
    table(sys.argv[1:]) if sys.argv[1:] else table()
