"""Decorators for Numba code: no GIL, no checks for division by zero, and a disk cache that cannot go stale."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls."""
    # Numba names a cache file after the function and watches only that function's own file.
    function.__qualname__ += "_" + _digest()
    compile_ = functools.partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return compile_(cache=True)
    except RuntimeError:  # no folder is writable
        return compile_()


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call."""
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call, and that is too short or too hot to cost a call."""
    return register_jitable(error_model="numpy", no_cfunc_wrapper=True, forceinline=True)(function)


@functools.cache
def _digest() -> str:
    """Changes with any source that can end up in a kernel, and with bounds checking."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if "engine" in path.parts[-2:] or b"bagging._kernel" in source:
            digest.update(source)
    return digest.hexdigest()[:12]
