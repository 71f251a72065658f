"""The peak memory of jobs with many classes or columns, at a usual size and at ten times that.

Each job runs in a new process, whose peak includes Python and the imports. It needs Linux.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import print_header, print_row

import bagging

COMMAND = "from bagging._cli import main; main()"
REPORT = """import sys, bagging, numpy
X = numpy.random.default_rng(0).random((200, int(sys.argv[1])))
y = X[:, 0] > 0.5
bagging.report(bagging.BaggingClassifier(n_estimators=20, random_state=0).fit(X, y), X, y)"""


def peak_megabytes(code, *arguments):
    child = subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise ChildProcessError(f"{arguments} failed")
    return usage.ru_maxrss / 1024


def with_classes(command, n_rows, n_classes=500):
    x, labels = np.random.default_rng(0).random(n_rows), np.arange(n_rows) % n_classes
    rows = pl.DataFrame({"x": x, "y": labels}).with_columns(y=pl.format("c{}", "y"))
    model = bagging.BaggingClassifier(n_estimators=5, random_state=0).fit(
        rows[:5000, ["x"]], rows[:5000, "y"]
    )
    with tempfile.TemporaryDirectory() as folder:
        bagging.save(model, file := Path(folder, "model.bag"))
        rows.write_parquet(data := Path(folder, "rows.parquet"))
        return peak_megabytes(COMMAND, command, file, data, *(["--target", "y"] * (command == "evaluate")))


JOBS = {
    "`bagging predict`, 500 classes, 300,000 rows": lambda times: with_classes("predict", 300_000 * times),
    "`bagging evaluate`, 500 classes, 300,000 rows": lambda times: with_classes("evaluate", 300_000 * times),
    "A fit and its report, 200 rows, 20,000 columns": lambda times: peak_megabytes(REPORT, 20_000 * times),
}


def table():
    print_header("Job", "Peak, MB", "At ten times the size, MB", "Ratio")
    for name, job in JOBS.items():
        usual, large = job(1), job(10)
        print_row(name, f"{usual:,.0f}", f"{large:,.0f}", f"{large / usual:.1f}x")
