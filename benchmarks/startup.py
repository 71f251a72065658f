"""The time that a command takes, over that of importing scikit-learn's ensembles. Lower is faster."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import best_times, print_header, print_row, seconds

BAGGING = Path(sys.executable).with_name("bagging")
PENGUINS = Path(__file__).resolve().parents[1] / "examples" / "penguins.csv"
COMMANDS = {
    "peer": [sys.executable, "-c", "import sklearn.ensemble"],
    "help": [BAGGING, "--help"],
    "fit": [BAGGING, "fit", PENGUINS, "--target", "species"],
}


def table():
    """The first fit, which compiles, is timed once."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
        run = partial(subprocess.run, cwd=folder, env=environment, capture_output=True, check=True)
        calls = {name: partial(run, command) for name, command in COMMANDS.items()}
        times = {"first": seconds(calls["fit"])} | best_times(calls)
    print_header("Command", "Seconds", "Ratio", "Target")
    print_row('`python -c "import sklearn.ensemble"`', f"{times['peer']:.2f}", "", "")
    for label, name, target in [
        ("`bagging --help`", "help", 0.5),
        ("`bagging fit` on the penguins", "fit", 2),
        ("the same, in the first run, which compiles", "first", 8),
    ]:
        print_row(label, f"{times[name]:.2f}", f"{times[name] / times['peer']:.2f}x", f"{target}x")
