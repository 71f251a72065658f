"""Bagging: fit many models on bootstrap samples, then average or vote."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that the command starts without scikit-learn and Numba.
_HOMES: dict[str, str] = {}

__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bagging' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
