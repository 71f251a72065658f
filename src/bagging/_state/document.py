"""A model's state: a JSON document that names arrays, and objects of other libraries.

The state is written to a store, which is a file or a part of a pickle. It is read back through `Field`,
which hands out nothing unchecked.
"""

import math
import reprlib
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, NoReturn, Protocol, TypeVar

import numpy as np

from bagging._state.limits import check_limit
from bagging._util.types import Array, Floats, Ints

Result = TypeVar("Result")
Shape = tuple[int | None, ...]  # None is any length


class PartSink(Protocol):
    """Keeps an array or an object, and returns the name under which the document refers to it."""

    is_file: bool

    def put_array(self, label: str, array: Array) -> str: ...
    def put_object(self, thing: Any) -> str: ...


class PartSource(Protocol):
    """Gives out each array and object once. An unknown name is a KeyError."""

    is_file: bool

    def take_array(self, name: str) -> Array: ...
    def take_object(self, name: str) -> Any: ...


@dataclass(frozen=True)
class Writer:
    sink: PartSink
    model: Callable[["Writer", Any], dict[str, Any] | None]  # describes a model of this package, or is None
    with_rows: bool | None = None  # whether to write the record of each row; None is whatever the model has
    written: dict[Hashable, Any] = field(default_factory=dict)  # parts that are named again, not saved again

    def count(self, what: str, amount: int) -> int:
        if self.sink.is_file:
            check_limit(what, amount)
        return int(amount)

    def floats(self, label: str, values: Any) -> str | None:
        return None if values is None else self.sink.put_array(label, np.asarray(values, np.float64))

    def whole(self, label: str, values: Any) -> str | None:
        """Numbers that are not negative, in the narrowest type that holds them."""
        if values is None:
            return None
        array = np.asarray(values)
        return self.sink.put_array(label, array.astype(np.min_scalar_type(int(array.max(initial=0)))))


@dataclass(frozen=True)
class Reader:
    source: PartSource
    model: Callable[["Field"], Any]
    taken: dict[Hashable, Any] = field(default_factory=dict)  # what was read of such parts


@dataclass(frozen=True)
class Field:
    """A place in a document that may hold anything. A method returns what it promises, or a ValueError."""

    raw: Any
    path: str
    reader: Reader

    def fail(self, fault: str) -> NoReturn:
        raise ValueError(f"{self.path} {fault}")

    def require(self, condition: Any, fault: str) -> None:
        if not condition:
            self.fail(fault)

    def typed(self, *types: type) -> Any:
        if type(self.raw) not in types:
            self.fail(f"is {reprlib.repr(self.raw)}, not of type {' or '.join(t.__name__ for t in types)}")
        self.require(type(self.raw) is not float or math.isfinite(self.raw), "is not finite")
        return self.raw

    def __getitem__(self, key: str) -> "Field":
        self.require(key in self.typed(dict), f"lacks {key!r}")
        return Field(self.raw[key], f"{self.path}.{key}", self.reader)

    def items(self, length: int | None = None) -> list["Field"]:
        self.require(length in (None, len(self.typed(list))), f"has {len(self.raw)} items, not {length}")
        return [Field(item, f"{self.path}[{k}]", self.reader) for k, item in enumerate(self.raw)]

    def optional(self, read: Callable[..., Result], *arguments: Any) -> Result | None:
        """`read(self, *arguments)`, unless the field is null."""
        return None if self.raw is None else read(self, *arguments)

    def flag(self) -> bool:
        return self.typed(bool)

    def choice(self, choices: Collection[str]) -> str:
        self.require(self.typed(str) in choices, f"is {reprlib.repr(self.raw)}, not one of {list(choices)}")
        return self.raw

    def texts(self, length: int | None) -> tuple[str, ...]:
        self.require(len(self.typed(list)) == length, f"has {len(self.raw)} items, not {length}")
        self.require(set(map(type, self.raw)) <= {str}, "holds something other than text")
        return tuple(self.raw)

    def number(self, least: int = 0, most: float = math.inf) -> int:
        self.require(least <= self.typed(int) <= most, f"is {self.raw}, not from {least} to {most}")
        return self.raw

    def count(self, what: str) -> int:
        """A number of at least 1, within its limit."""
        return self.limited(what, self.number(1))

    def limited(self, what: str, amount: int) -> int:
        if self.reader.source.is_file:
            check_limit(what, amount)
        return amount

    def foreign(self) -> Any:
        return self._take(self.reader.source.take_object)

    def array(self) -> Array:
        return self._take(self.reader.source.take_array)

    def whole(self, shape: Shape, below: int, least: int = 0, dtype: Any = np.int64) -> Ints:
        """An array of `dtype` whose values are at least `least` and less than `below`."""
        values = self._shaped("u", shape)
        if values.size and not least <= int(values.min()) <= int(values.max()) < below:
            self.fail(f"holds a number that is not from {least} to {below - 1}")
        return values.astype(dtype)

    def any_floats(self, shape: Shape, dtype: type = np.float64) -> Floats:
        values = self._shaped("f", shape)
        self.require(values.dtype.type is dtype, f"has type {values.dtype}, not {dtype.__name__}")
        return np.require(values, dtype, ["C", "A"])

    def floats(self, shape: Shape, least: float = -math.inf, most: float = math.inf) -> Floats:
        """A float64 array of finite values from `least` to `most`."""
        values = self.any_floats(shape)
        if values.size:
            low, high = values.min(), values.max()
            self.require(np.isfinite([low, high]).all(), "holds NaN or infinity")
            self.require(least <= low and high <= most, f"holds a number that is not from {least} to {most}")
        return values

    def _shaped(self, kind: str, shape: Shape) -> Array:
        values = self.array()
        self.require(values.dtype.kind == kind, f"has the wrong type, {values.dtype}")
        fits = values.ndim == len(shape) and all(
            n in (None, m) for n, m in zip(shape, values.shape, strict=True)
        )
        self.require(fits, f"has shape {values.shape}, not {shape}")
        return values

    def _take(self, take: Callable[[str], Result]) -> Result:
        try:
            return take(self.typed(str))
        except KeyError:
            self.fail(f"names {reprlib.repr(self.raw)}, which is missing or is used twice")
