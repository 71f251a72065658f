"""The disk cache of compiled kernels. It is never stale, and whatever is wrong with it is a cache miss.

Numba's own cache watches only the file that defines a kernel, not those of the functions that it calls. It
hands whatever it reads to LLVM, which aborts the process on damaged code. And it does not read a folder that
it cannot write, such as that of a container image. So this module replaces it. Numba has no public hook for
that, which is one reason why `pyproject.toml` bounds its version.
"""

import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from bagging._util.atomic import atomic_write
from bagging._util.compiler import require_hooks

_SHARED = "compiler.py", "kernel.py", "kernel_cache.py"  # the files here that shape every kernel
_CHECKSUM_BYTES = 32

require_hooks("CompileResult", dir(CompileResult), ["_rebuild", "_reduce"])
require_hooks("NullCache", dir(NullCache), ["load_overload", "save_overload"])


def cache_folders() -> list[Path]:
    """Those that are read, in order. They end with the first that can be written, if any can."""
    chosen = [Path(numba.config.CACHE_DIR, "bagging")] if numba.config.CACHE_DIR else []
    folders = [*chosen, Path(__file__).parents[1] / "__pycache__", Path(user_cache_dir("bagging", False))]
    return next((folders[: k + 1] for k, folder in enumerate(folders) if is_writable(folder)), folders)


def is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


class KernelCache(NullCache):
    """One file for each signature and processor, with a checksum."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.digest = _digest(function.__module__.rpartition(".")[0])

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for folder in cache_folders():
            with suppress(OSError):
                content = (path := folder / self._name(signature, context.codegen())).read_bytes()
                if content[:_CHECKSUM_BYTES] == _checksum(path, payload := content[_CHECKSUM_BYTES:]):
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        assert not compiled.library.has_dynamic_globals  # addresses, which hold only in this process
        path, payload = (
            cache_folders()[-1] / self._name(signature, compiled.codegen),
            dumps(compiled._reduce()),
        )
        with suppress(OSError), atomic_write(path) as file:  # the disk may be full
            file.write(_checksum(path, payload) + payload)

    def _name(self, signature: Any, codegen: Any) -> str:
        tools = (
            sys.implementation.cache_tag,
            numba.__version__,
            llvmlite.__version__,
            numba.config.BOUNDSCHECK,
        )
        key = self.function.__module__, self.digest, signature, codegen.magic_tuple(), tools
        return f"{self.function.__name__}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


@functools.cache
def _digest(package: str) -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources_of(package))).digest()


def sources_of(package: str) -> list[Traversable]:
    """The files that may shape a package's kernels: its own, or all those of the `engine` that it is in."""
    names = package.split(".")
    if "engine" in names:
        package = ".".join(names[: names.index("engine") + 1])
    shared = [resources.files(__package__) / name for name in _SHARED]
    return shared + _python_files(resources.files(package))


def _python_files(entry: Traversable) -> list[Traversable]:
    if entry.is_dir():
        return [file for inner in sorted(entry.iterdir(), key=str) for file in _python_files(inner)]
    return [entry] if entry.name.endswith(".py") else []
