"""The time that a command takes, over that of importing scikit-learn's ensembles. Lower is faster.

Run as `python benchmarks/startup.py`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = [sys.executable, "-c", "import sklearn.ensemble"]
COMMAND = Path(sys.executable).with_name("bagging")
FIT = [
    COMMAND,
    "fit",
    Path(__file__).resolve().parents[1] / "examples" / "penguins.csv",
    "--target",
    "species",
]


def seconds(command, folder):
    """Of one run in `folder`, which also holds the compiled kernels."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


def table(repeats=3):
    """Print the first fit, which compiles and is timed once, and the best times of later runs."""
    with tempfile.TemporaryDirectory() as folder:
        first = seconds(FIT, folder)
        rounds = [
            [seconds(each, folder) for each in (PEER, [COMMAND, "--help"], FIT)] for _ in range(repeats)
        ]
    peer, help_, fit = map(min, zip(*rounds, strict=True))
    print(f"{'command':<26}{'seconds':>8}{'ratio':>8}{'target':>8}")
    print(f"{PEER[-1]:<26}{peer:>8.2f}")
    for name, ours, target in [
        ("bagging --help", help_, 0.5),
        ("bagging fit", fit, 2),
        ("bagging fit, first run", first, 20),
    ]:
        print(f"{name:<26}{ours:>8.2f}{ours / peer:>7.2f}x{target:>7g}x")


if __name__ == "__main__":
    table()
