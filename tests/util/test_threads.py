import subprocess
import sys

import pytest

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
