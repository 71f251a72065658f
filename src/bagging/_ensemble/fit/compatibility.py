"""Whether members fitted at different times belong in one bag."""

from inspect import isroutine
from typing import Any, Protocol

import numpy as np

from bagging._data import Columns, Fingerprint, Header
from bagging._ensemble.draws import DrawPlan

_PLAN_ARGUMENTS = {
    "n_copies": "the rows that count as copies",
    "n_draws": "max_samples",
    "replace": "bootstrap",
    "sampler": "sampler",
    "n_features": "max_features",
    "replace_features": "bootstrap_features",
}


class BagOrFit(Protocol):
    """A fitted bag, or a fit about to start."""

    @property
    def estimator(self) -> Any: ...
    @property
    def plan(self) -> DrawPlan: ...
    @property
    def header(self) -> Header: ...
    @property
    def columns(self) -> Columns | None: ...
    @property
    def voting(self) -> str: ...
    @property
    def fingerprint(self) -> Fingerprint: ...
    @property
    def transform(self) -> object: ...


def differences(a: BagOrFit, b: BagOrFit) -> list[str]:
    """The arguments that differ, seeds apart; failing that, the parts of the data that do."""
    if a.plan.n_rows != b.plan.n_rows or a.header != b.header:
        return ["the data (its number of rows, or its columns)"]
    names = [name for name in ("estimator", "voting") if not _same(getattr(a, name), getattr(b, name))]
    if not names and (parts := a.fingerprint.differences(b.fingerprint)):
        return [f"the data ({', '.join(parts)})"]
    if not names and a.columns and b.columns and a.columns.derived != b.columns.derived:
        return ["the derived columns"]
    if not _same(a.transform, b.transform):
        return ["the form of the target, which an automatic bag changed"]
    return names + [
        name
        for field, name in _PLAN_ARGUMENTS.items()
        if not _same(getattr(a.plan, field), getattr(b.plan, field))
    ]


def _same(a: Any, b: Any, depth: int = 0) -> bool:
    """Equality of settings, for objects that have been copied and define none of their own."""
    if a is b or depth > 30:
        return True
    if isroutine(a) or isinstance(a, type):
        return getattr(a, "__qualname__", None) == getattr(b, "__qualname__", None)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(_same(x, y, depth + 1) for x, y in zip(a, b, strict=True))
    if isinstance(a, dict) and isinstance(b, dict):
        keys = a.keys() - {"random_state"}
        return a.keys() == b.keys() and all(_same(a[key], b[key], depth + 1) for key in keys)
    if hasattr(a, "get_params"):
        return type(a) is type(b) and _same(a.get_params(deep=False), b.get_params(deep=False), depth + 1)
    if hasattr(a, "__dict__") and not hasattr(a, "__array__"):
        return type(a) is type(b) and _same(vars(a), vars(b), depth + 1)
    if type(a).__eq__ is object.__eq__:
        return type(a) is type(b)
    return np.array_equal(a, b) or repr(a) == repr(b)
