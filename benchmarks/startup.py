"""The time that a command takes, beside that of importing scikit-learn's ensembles."""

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
    '`python -c "import sklearn.ensemble"`': [sys.executable, "-c", "import sklearn.ensemble"],
    "`bagging --help`": [BAGGING, "--help"],
    "`bagging fit` on the penguins": [BAGGING, "fit", PENGUINS, "--target", "species"],
    "The same with `--learner auto`": [BAGGING, "fit", PENGUINS, "--target", "species", "--learner", "auto"],
}


def table():
    """A first run has an empty cache of its own, and is timed once."""
    with tempfile.TemporaryDirectory() as folder:

        def call(name):
            environment = {**os.environ, "NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
            return partial(
                subprocess.run, COMMANDS[name], cwd=folder, env=environment, capture_output=True, check=True
            )

        calls = {name: call(name) for name in COMMANDS}
        first = {name: seconds(call) for name, call in calls.items()}
        later = best_times(calls)
    print_header("Command", "First run, s", "Later runs, s")
    for name in COMMANDS:
        print_row(name, f"{first[name]:.1f}", f"{later[name]:.1f}")
