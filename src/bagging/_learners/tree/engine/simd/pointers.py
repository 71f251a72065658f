"""Arrays as bare pointers.

Inside a kernel an array is seven words and a reference count, which costs more than the work on a small
node and doubles the time to compile. With `NUMBA_BOUNDSCHECK=1` arrays stay arrays, and every access is
checked.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model

from bagging._util.kernel import inline

CHECKED = bool(numba.config.BOUNDSCHECK)


class _Records(types.CPointer):
    """Indexing gives a record in place. Numba's own pointer would try to copy it."""


register_model(_Records)(models.PointerModel)
lower_builtin(operator.getitem, _Records, types.Integer)(
    lambda _, builder, __, args: builder.gep(args[0], args[1:])
)


def element(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int = 1) -> Any:
    """Emit the address of `array[index]`, for an access to `count` elements."""
    if isinstance(kind, types.Array):
        fields = context.make_array(kind)(context, builder, array)
        if CHECKED:
            for edge in (index, builder.add(index, index.type(count - 1))):
                cgutils.do_boundscheck(context, builder, edge, fields.nitems)
        array = fields.data
    return builder.gep(array, [index])


def bare_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([bare_type(field) for field in kind], kind.instance_class)
    if not isinstance(kind, types.Array):
        return kind
    if CHECKED:
        return kind.copy(ndim=1)
    return (_Records if isinstance(kind.dtype, types.Record) else types.CPointer)(kind.dtype)


def _bare_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        fields = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(
            builder, bare_type(kind), [_bare_value(context, builder, *f) for f in fields]
        )
    if not isinstance(kind, types.Array):
        return value
    if CHECKED:
        return context.compile_internal(builder, lambda a: a.reshape(-1), bare_type(kind)(kind), [value])
    return context.make_array(kind)(context, builder, value).data


@intrinsic
def bare(_: Any, value: Any) -> Any:
    """A C-ordered array as a flat pointer, or a NamedTuple with each of its arrays as one.

    Only for a kernel's arguments: Numba frees a local array after its last use as an array.
    """
    return bare_type(value)(value), lambda context, builder, _, args: _bare_value(
        context, builder, value, args[0]
    )


@intrinsic
def _pointer(_: Any, address: Any, like: Any) -> Any:
    result = types.CPointer(like.dtype) if CHECKED else bare_type(like)
    return result(types.int64, like), lambda context, builder, _, args: builder.inttoptr(
        args[0], context.get_value_type(result)
    )


@inline
def at_address(address: int, length: int, like: Any) -> Any:
    """The array that starts at `address`, with elements like those of `like`. The caller keeps it alive."""
    if CHECKED:
        return bare(numba.carray(_pointer(address, like), length))
    return _pointer(address, like)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = builder.bitcast(element(context, builder, array, *args), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), emit
