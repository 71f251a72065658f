"""`bagging compile`. Only a new process shows what is compiled."""

import os
import subprocess
import sys

from bagging._util import kernel_cache

LEFT_OUT = """
import gc, importlib, pkgutil
import bagging
from bagging._cli.warm_up import learners_to_warm_up, warm_up
from bagging._util.kernel_cache import KernelCache
from numba.core.dispatcher import Dispatcher

for module in pkgutil.walk_packages(bagging.__path__, "bagging."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
kernels = [k for k in gc.get_objects() if issubclass(type(k), Dispatcher) and type(k._cache) is KernelCache]
for learner in learners_to_warm_up():
    warm_up(learner)
print(len(kernels) > 10, [kernel.__name__ for kernel in kernels if not kernel.signatures])
"""
COMPILE_ONE = """
import bagging, bagging._cli.warm_up
bagging._cli.warm_up.learners_to_warm_up = lambda: [bagging.NeighborsClassifier()]
bagging._cli.main(["compile"])
"""
USE_IT = "import bagging; bagging.NeighborsClassifier(1).fit([[0], [1], [2]], [1, 3, 5]).predict([[1]])"


def python(code, **variables):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_warm_up_calls_every_kernel():
    assert python(LEFT_OUT).stdout == "True []\n"


def test_a_later_run_for_the_same_kind_of_processor_compiles_nothing(tmp_path):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}
    assert (
        python(COMPILE_ONE, **variables).stdout == f"The kernels are compiled, in {tmp_path / 'bagging'}.\n"
    )
    assert not python(USE_IT, **variables).stderr


def test_without_a_folder_to_write_it_compiles_nothing(run, monkeypatch):
    monkeypatch.setattr(kernel_cache, "is_writable", lambda _: False)
    assert run("compile").refused("NUMBA_CACHE_DIR")
