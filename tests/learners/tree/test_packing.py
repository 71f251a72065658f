import os
import subprocess
import sys

READ = """
from collections import namedtuple
import numba, numpy as np
from bagging._learners.tree.engine.simd.packing import Packed

packed = Packed(namedtuple("Fields", "size values")(3, np.arange(3.0)))
read = numba.njit(lambda fields, i: fields.values[i])
print(read(packed, 2))
read(packed, 3)
"""


def test_bounds_checks_reach_the_packed_arrays():
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}  # read once, at import
    done = subprocess.run([sys.executable, "-c", READ], env=environment, capture_output=True, text=True)
    assert done.stdout == "2.0\n", done.stderr
    assert "IndexError" in done.stderr
