"""A NamedTuple of arrays and numbers, which a kernel takes as one pointer.

Numba would copy all fields at every call, and compile the code to do so. Here the fields are written to
memory once, and read where they are used. Arrays become bare pointers, as in `pointers.py`.

A field that is None, True or False is a constant of the kernel. Numba compiles a kernel once for each
combination of those that it meets, and leaves out the branches that they rule out.
"""

import hashlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

from bagging._learners.tree.engine.simd.pointers import CHECKED, bare_type

_WORD = ir.IntType(64)


class Packed:
    """It keeps the arrays alive."""

    def __init__(self, fields: Any) -> None:
        words: list[int] = []
        self.fields, self._numba_type_ = fields, _lay_out(fields, words)
        self._words = np.array(words, np.int64)
        self.address = self._words.ctypes.data

    def __reduce__(self) -> Any:
        return Packed, (self.fields,)  # addresses mean nothing in another process


class _Struct(types.Type):
    """`members` has the type and the place of each field. Inner parts share the whole's pointer."""

    def __init__(self, name: str, members: dict[str, tuple[Any, int]]) -> None:
        self.members, self.field_types = members, {field: kind for field, (kind, _) in members.items()}
        super().__init__(f"{name}_{hashlib.sha256(repr(members).encode()).hexdigest()[:16]}")


_KNOWN: dict[Any, Any] = {}  # making a type takes longer than a small tree


def _lay_out(value: Any, words: list[int]) -> Any:
    """Append the value's words, and return its type."""
    if value is None or isinstance(value, bool):
        return types.none if value is None else _BOOLEANS[value]
    if isinstance(value, int | float):
        words.append(value if isinstance(value, int) else int(np.float64(value).view(np.int64)))
        return types.int64 if isinstance(value, int) else types.float64
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        words += value.ctypes.data, value.size
        if value.dtype not in _KNOWN:
            _KNOWN[value.dtype] = bare_type(types.Array(numba.from_dtype(value.dtype), 1, "C"))
        return _KNOWN[value.dtype]
    places = [(len(words), _lay_out(field, words)) for field in value]
    key = type(value), *((at, id(kind)) for at, kind in places)  # types are kept, and slow to hash
    if key not in _KNOWN:
        members = {name: (kind, at) for name, (at, kind) in zip(value._fields, places, strict=True)}
        _KNOWN[key] = _Struct(type(value).__name__, members)
    return _KNOWN[key]


_BOOLEANS = types.literal(False), types.literal(True)


@register_model(_Struct)
class _StructModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Struct) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_Struct)
def _unbox(_: Any, packed: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(packed, "address")
    pointer = call.builder.bitcast(call.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    call.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Struct

    def generic_resolve(self, struct: _Struct, name: str) -> Any:
        return struct.field_types.get(name)


@lower_getattr_generic(_Struct)
def _read(context: Any, builder: Any, struct: _Struct, words: Any, name: str) -> Any:
    kind, at = struct.members[name]

    def word(number: int, stored: Any) -> Any:
        value = builder.load(builder.bitcast(builder.gep(words, [_WORD(number)]), stored.as_pointer()))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))  # it may leave any loop
        return value

    if isinstance(kind, _Struct):
        return words
    if isinstance(kind, types.NoneType | types.Literal):
        return context.get_constant_generic(builder, kind, getattr(kind, "literal_value", None))
    if not (CHECKED and isinstance(kind, types.Array)):
        return word(at, context.get_value_type(kind))
    array = context.make_array(kind)(context, builder)
    size = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data, length = word(at, array.data.type), word(at + 1, _WORD)
    context.populate_array(array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()
