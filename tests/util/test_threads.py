import subprocess
import sys

import pytest

from bagging._util.threads import map_in_threads

INTERRUPTED = """
import os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
import polars
from bagging._util.threads import map_in_threads

def job(_):
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGINT)
    if not cancelled.wait(30):
        print("not cancelled")

cancelled = threading.Event()
try:
    map_in_threads(job, [0], 1, cancel=cancelled.set)
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_cancels_a_job_though_polars_handles_the_signal():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, text=True)
    assert done.stdout == "stopped\n", done.stderr


@pytest.mark.parametrize("cancel", [None, lambda: None])
def test_each_job_runs_once_and_results_keep_their_order(cancel):
    done = []
    assert map_in_threads(lambda k: done.append(k) or -k, range(5000), 4, cancel) == [-k for k in range(5000)]
    assert sorted(done) == list(range(5000))


def test_an_error_starts_no_further_job():
    started = []
    with pytest.raises(ZeroDivisionError):
        map_in_threads(lambda k: started.append(k) or 1 / k, [1, 0, 2], 1)
    assert started == [1, 0]
