"""Decorators for Numba code: no GIL, no checks for division by zero, and a disk cache."""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from bagging._util.compiler import KernelCompiler, StepCompiler, require_hooks
from bagging._util.kernel_cache import KernelCache

_WHY = (
    "Compiling bagging's kernels for this processor, which takes some seconds. Later runs reuse the result."
)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    if numba.config.DISABLE_JIT:
        return _refuse
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=KernelCompiler
    )
    require_hooks("dispatcher", vars(compiled), ["_cache"])
    compiled._cache = KernelCache(function)
    return compiled


def _refuse(*_: Any) -> None:
    raise ValueError("NUMBA_DISABLE_JIT is set, but bagging's learners only run compiled. Unset it.")


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call. Its loops stay as written, unless a kernel takes them in."""
    return register_jitable(**_STEP)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a step that is too short or too hot to cost a call."""
    return register_jitable(**_STEP, forceinline=True)(function)


def section(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a step that is compiled as part of its caller, and not once more alone."""
    return numba.njit(function, inline="always")


_STEP = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": StepCompiler}


class _Announcer(event.Listener):
    """Numba reports each function that it compiles, and none that it finds in its cache."""

    is_said = False

    def on_start(self, started: Any) -> None:
        if not self.is_said and started.data["dispatcher"].py_func.__module__.startswith("bagging."):
            self.is_said = True
            logging.getLogger("bagging").warning(_WHY)  # Python prints it even if logging is not set up

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
