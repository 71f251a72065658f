"""Values whose type the user chooses: arguments, labels, members and added attributes.

What JSON has no exact form for becomes an object with one key, which says what it is.
"""

import math
import sys
from dataclasses import fields
from typing import Any

import numpy as np

from bagging._core import Folds
from bagging._state.document import Field, Writer
from bagging._util.types import Array
from bagging.sampling import Balanced, Blocks, Poisson, Stratified

SAMPLERS: dict[str, Any] = {
    "balanced": Balanced,
    "blocks": Blocks,
    "folds": Folds,
    "poisson": Poisson,
    "stratified": Stratified,
}
ARRAY_KINDS = "biufSUMm"

_SAMPLER_NAMES = {sampler: name for name, sampler in SAMPLERS.items()}


def write_value(out: Writer, value: Any) -> Any:
    kind = type(value)
    if isinstance(value, np.generic) and value.dtype.kind in "biufU" and kind is not np.longdouble:
        return write_value(out, value.item())
    if value is None or kind in (bool, int, str):
        return value
    if kind is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if kind is list:
        return [write_value(out, item) for item in value]
    if kind is tuple:
        return {"tuple": write_value(out, list(value))}
    if kind is dict:
        return {"dict": [write_value(out, list(pair)) for pair in value.items()]}
    if kind in (np.ndarray, np.memmap) and value.dtype.kind in ARRAY_KINDS:
        return {"array": out.sink.put_array("values", value)}
    if kind is np.ndarray and value.ndim == 1 and value.dtype.kind in "OT":
        return {"any" if value.dtype.kind == "O" else "text": write_value(out, value.tolist())}
    if kind in _SAMPLER_NAMES:
        arguments = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"sampler": {"kind": _SAMPLER_NAMES[kind], "arguments": write_named(out, arguments)}}
    model = out.model(out, value)
    return {"object": out.sink.put_object(value)} if model is None else {"model": model}


def write_named(out: Writer, values: dict[str, Any]) -> dict[str, Any]:
    return {name: write_value(out, value) for name, value in values.items()}


def read_value(field: Field) -> Any:
    if type(field.raw) is list:
        return _read_list(field)
    if type(field.raw) is not dict:
        return field.raw
    field.require(len(field.raw) == 1 and field.raw.keys() <= _READERS.keys(), "is of no known kind")
    [tag] = field.raw
    return _READERS[tag](field[tag])


def read_named(field: Field) -> dict[str, Any]:
    return {name: read_value(field[name]) for name in field.typed(dict)}


def read_array(field: Field, length: int | None = None) -> Array:
    """A value that is an array, such as labels."""
    array = read_value(field)
    field.require(isinstance(array, np.ndarray) and array.ndim, "is not an array")
    field.require(length in (None, len(array)), f"has {len(array)} items, not {length}")
    return array


def build(kind: type, arguments: Field) -> Any:
    """An argument that the document lacks is younger than the document, and takes its default."""
    try:
        return kind(**read_named(arguments))
    except TypeError as error:
        arguments.fail(f"do not fit: {error}")


def _read_list(field: Field) -> list[Any]:
    return [read_value(item) for item in field.items()]


def _read_dict(field: Field) -> dict[Any, Any]:
    pairs = [[read_value(part) for part in pair.items(2)] for pair in field.items()]
    try:
        return dict(pairs)
    except TypeError as error:
        field.fail(f"has a wrong key: {error}")


def _read_plain_array(field: Field) -> Array:
    array = field.array()
    if array.dtype.kind == "U":
        codes = np.frombuffer(array.tobytes(), array.dtype.str[0] + "u4")
        field.require(codes.max(initial=0) <= sys.maxunicode, "is not valid text")
    return array


def _read_texts(field: Field) -> Array:
    return np.array(field.texts(len(field.typed(list))), np.dtypes.StringDType())


_READERS: dict[str, Any] = {
    "float": lambda field: float(field.choice(("nan", "inf", "-inf"))),
    "tuple": lambda field: tuple(_read_list(field)),
    "dict": _read_dict,
    "array": _read_plain_array,
    "any": lambda field: np.fromiter(_read_list(field), object),
    "text": _read_texts,
    "sampler": lambda field: build(SAMPLERS[field["kind"].choice(SAMPLERS)], field["arguments"]),
    "model": lambda field: field.reader.model(field),
    "object": Field.foreign,
}
