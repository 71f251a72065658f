"""The fitted state as a part of a pickle: the same document as in a file, with no limits.

Foreign objects are left to pickle itself, which takes more of them than a file does.
"""

from typing import Any

import numpy as np

from bagging._state.document import Writer
from bagging._state.estimators import is_public, kind_of, public_base, read_model, write_model
from bagging._state.layout import saved_layout, with_saved_layout
from bagging._state.limits import Refusal
from bagging._state.migrations import FORMAT, check_version, open_document
from bagging._util.types import Array

_KEY = "fitted state"  # no attribute has this name


class _Parts:
    is_file = False

    def __init__(self, parts: dict[str, Any]) -> None:
        self.parts = parts

    def put_array(self, label: str, array: Array) -> str:
        return self.put_object(array)

    def put_object(self, thing: Any) -> str:
        self.parts[name := str(len(self.parts))] = thing
        return name

    def take_array(self, name: str) -> Array:
        array = self.take_object(name)
        if not isinstance(array, np.ndarray):
            raise KeyError(name)
        return np.asarray(array)

    def take_object(self, name: str) -> Any:
        return self.parts.pop(name)


def pack(model: Any, with_rows: bool | None = None) -> dict[str, Any]:
    """The model's attributes, with its fitted state in the versioned form."""
    attributes = vars(model) | saved_layout(model)
    if attributes.pop(model._state, None) is not None:
        sink, kind = _Parts({}), kind_of(public_base(type(model)).__name__)
        document = {"kind": kind, "fitted": model._write_fitted(Writer(sink, write_model, with_rows))}
        attributes[_KEY] = {"format": FORMAT, "model": document, "parts": sink.parts}
    return attributes


def unpack(model: Any, packed: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `pack`. An argument that is younger than the pickle takes its default."""
    kind = type(model)
    attributes = {**vars(kind()), **packed} if is_public(kind) else dict(packed)
    if model._state in attributes:
        raise ValueError(f"Cannot restore this {kind.__name__}: its fitted state has no format number.")
    if (state := attributes.pop(_KEY, None)) is not None:
        try:
            version, parts = check_version(state["format"]), _Parts(dict(state["parts"]))
            document = open_document(state["model"], version, parts, read_model)
            attributes[model._state] = with_saved_layout(model._read_fitted(document["fitted"]), attributes)
        except ValueError as error:
            damaged = "" if isinstance(error, Refusal) else ", which is damaged"
            raise ValueError(f"Cannot restore this {kind.__name__}{damaged}: {error}.") from None
    return attributes
