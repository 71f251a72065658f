"""The disk cache of compiled kernels. It is never stale, and whatever is wrong with it is a cache miss.

Numba's own cache watches only the file that defines a kernel, not those of the functions that it calls. It
also hands whatever it reads to LLVM, which aborts the process on damaged code. So this module replaces its
storage. Numba has no public hook for that, which is one reason why `pyproject.toml` bounds its version.
"""

import functools
import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from bagging._util.atomic import atomic_write

_IMPORT = re.compile(rb"^ *from (bagging[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_CHECKSUM_BYTES = 32


class KernelCache(FunctionCache):
    """Raises RuntimeError if no folder is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(
            Path(self.cache_path), self._impl.filename_base, _digest(function.__module__)
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # such as a full disk
            super().save_overload(signature, compiled)


class _Files:
    """One file for each signature and processor, with a checksum. Numba's key names both."""

    def __init__(self, folder: Path, stem: str, digest: bytes) -> None:
        self.folder, self.stem, self.digest = folder, stem, digest

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = (path := self._path(key)).read_bytes()
            if content[:_CHECKSUM_BYTES] == _checksum(path, content[_CHECKSUM_BYTES:]):
                return pickle.loads(content[_CHECKSUM_BYTES:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        path, payload = self._path(key), dumps(compiled)
        with atomic_write(path) as file:
            file.write(_checksum(path, payload) + payload)

    def _path(self, key: Any) -> Path:
        tools = numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK
        name = hashlib.sha256(self.digest + repr((key, tools)).encode()).hexdigest()
        return self.folder / f"{self.stem}.{name[:16]}.nbc"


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
