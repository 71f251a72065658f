"""Frozen objects keep results in cached properties, which their pickles and copies leave out."""

from functools import cached_property
from typing import Any


def state_without_caches(self: Any) -> dict[str, Any]:
    """A `__getstate__`."""
    return {
        name: value
        for name, value in vars(self).items()
        if not isinstance(getattr(type(self), name, None), cached_property)
    }
