"""The fitted state as a part of a pickle: the same document as in a file, with no limits.

Foreign objects are left to pickle itself, which takes more of them than a file does.
"""

from typing import Any

import numpy as np

from bagging._modelfile.models import KINDS, Kind, read_model, write_model
from bagging._state import FORMAT, Reader, Refusal, Writer, check_version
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


def pack(model: Any, attributes: dict[str, Any]) -> dict[str, Any]:
    """The model's attributes, with its fitted state in the versioned form."""
    name, kind = _kind_of(model)
    others = dict(attributes)
    if (fitted := others.pop(kind.attribute, None)) is not None:
        sink = _Parts({})
        document = {"kind": name, "fitted": kind.write(Writer(sink, write_model), fitted)}
        others[_KEY] = {"format": FORMAT, "model": document, "parts": sink.parts}
    return others


def unpack(model: Any, packed: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `pack`. An argument that is younger than the pickle takes its default."""
    _, kind = _kind_of(model)
    attributes = {**vars(kind.estimator()), **packed} if type(model) is kind.estimator else dict(packed)
    if kind.attribute in attributes:
        raise ValueError(
            f"Cannot restore this {type(model).__name__}: its fitted state has no format number."
        )
    if (state := attributes.pop(_KEY, None)) is not None:
        try:
            reader = Reader(_Parts(dict(state["parts"])), read_model)
            document = reader.open(state["model"], check_version(state["format"]))
            attributes[kind.attribute] = kind.read(document["fitted"])
        except ValueError as error:
            damaged = "" if isinstance(error, Refusal) else ", which is damaged"
            raise ValueError(f"Cannot restore this {type(model).__name__}{damaged}: {error}.") from None
    return attributes


def _kind_of(model: Any) -> tuple[str, Kind]:
    return next((name, kind) for name, kind in KINDS.items() if isinstance(model, kind.estimator))
