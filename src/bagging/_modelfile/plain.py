"""A copy of another library's object that skops can store."""

import copyreg
import io
import pickle
import sys
from typing import Any

from bagging._state import Model, pack

_REQUESTS = ("MetadataRequest", "MethodMetadataRequest")


def plain_copy(thing: Any, *, with_rows: bool) -> Any:
    """Copy an object by pickling it in memory, which reaches every part of it."""
    buffer = io.BytesIO()
    copier = _Copier(buffer)
    copier.with_rows = with_rows
    copier.dump(_with_arrays(thing))
    return pickle.loads(buffer.getbuffer())


class _Copier(pickle.Pickler):
    with_rows: bool  # for the package's models, at any depth

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        is_from_sklearn = kind.__module__.startswith("sklearn.")
        if isinstance(thing, Model):
            state = _with_arrays(pack(thing, self.with_rows))
        elif is_from_sklearn and kind.__name__ in _REQUESTS:
            # The owner serves messages only, and skops cannot store the cycle that it makes.
            owner = thing.owner
            state = vars(thing) | {"owner": owner if isinstance(owner, str) else type(owner).__name__}
        elif is_from_sklearn and hasattr(kind, "get_params"):
            state = _with_arrays(thing.__getstate__())
        else:
            return NotImplemented
        return copyreg.__newobj__, (kind,), state  # type: ignore[attr-defined]


def _with_arrays(value: Any) -> Any:
    """Replace pandas' ways to choose columns, an Index or a mask, by arrays. They choose the same ones."""
    if type(value) is dict:
        return {key: _with_arrays(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_with_arrays, value))
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return value
    is_mask = isinstance(value, pandas.Series) and value.dtype == bool
    return value.to_numpy() if is_mask or isinstance(value, pandas.Index) else value
