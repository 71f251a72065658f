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
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from bagging._util.atomic import atomic_write

_IMPORT = re.compile(rb"^ *from (bagging[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 32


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
        self.function, self.digest = function, _digest(function.__module__)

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


def _digest(module: str) -> bytes:
    return hashlib.sha256(b"".join(map(_source, sorted(sources_of(module))))).digest()


def sources_of(module: str) -> set[str]:
    """The module and all of ours that it imports, directly or not. No other code can be in its kernels."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found and _source(name):
            found.add(name)
            waiting += _imports(name)
    return found


@functools.cache
def _imports(module: str) -> list[str]:
    """What the module imports from, and the imported names, since some of those are modules."""
    return [
        (origin + suffix).decode()
        for origin, names in _IMPORT.findall(_source(module))
        for suffix in (b"", *(b"." + name for name in re.findall(rb"\w+", names)))
    ]


@functools.cache
def _source(module: str) -> bytes:
    """Empty if there is no such module."""
    path, package = "/".join(module.split(".")[1:]), resources.files("bagging")
    files = package / f"{path}.py", package / path / "__init__.py"
    return next((file.read_bytes() for file in files if file.is_file()), b"")
