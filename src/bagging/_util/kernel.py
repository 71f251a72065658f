"""Decorators for Numba code: no GIL, no checks for division by zero, and a disk cache.

`_Compiler` and the cache use parts of Numba that are not public, so `pyproject.toml` bounds its version.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.extending import register_jitable

from bagging._util.kernel_cache import KernelCache


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    if numba.config.DISABLE_JIT:
        return _refuse
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # no folder is writable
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
    """Mark a step that is compiled as part of its caller, and not once more alone. It cannot test for None."""
    return numba.njit(function, inline="always")


class _Lower(Lower):
    """Unrolling doubles the time to compile, and gains nothing in loops that are vectors already."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "bagging_lowering"
    lowering_class = _Lower


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_Lowering if kind is NativeLowering else kind, text) for kind, text in manager.passes
        ]
        manager.finalize()
        return [manager]


_STEP = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": _Compiler}


class _Announcer(event.Listener):
    """Numba reports each function that it compiles, and none that it finds in its cache."""

    is_said = False

    def on_start(self, started: Any) -> None:
        if not self.is_said and started.data["dispatcher"].py_func.__module__.startswith("bagging."):
            self.is_said = True
            logging.getLogger("bagging").info("Compiling for this processor. Later runs reuse the result.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
