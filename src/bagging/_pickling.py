"""Pickles name `blank` by this module's path, so neither may be renamed."""

from importlib import import_module
from typing import Any


def public_class(name: str) -> Any:
    """Saved models name their classes as users do, which stays true when the code moves."""
    return getattr(import_module("bagging"), name)


def blank(name: str) -> Any:
    """An empty estimator of this public name."""
    return object.__new__(public_class(name))
