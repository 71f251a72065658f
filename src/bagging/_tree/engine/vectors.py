"""Short vectors for kernels, one column to a lane.

They are LLVM's portable vectors, which become AVX-512, AVX2, SSE or NEON instructions with the same results.
Arithmetic and comparisons are the usual operators, and a number beside a vector stands for all its lanes.
The named functions take numbers too, so a formula is written once for one column and for many.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bagging._tree.engine.pointers import element

LANES = 8
_WORD = ir.IntType(32)


class Vector(types.Type):
    """Numba's type for `LANES` values of float64, int32 or boolean."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.unliteral(kinds[0]))


def _is_float(kind: Any) -> bool:
    return isinstance(getattr(kind, "dtype", kind), types.Float)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_WORD, LANES), lanes))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, Vector) or not isinstance(wanted, Vector):
        return context.cast(builder, value, kind, wanted)
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), _WORD(0))
    return _shuffle(builder, first, [0] * LANES)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [
        _convert(context, builder, value, kind, _common(*kinds))
        for value, kind in zip(values, kinds, strict=True)
    ]


def _compare(builder: Any, symbol: str, kind: Any, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(kind) else builder.icmp_signed)(symbol, a, b)


def _define(function: Any, instruction: str) -> None:
    is_test = not instruction[0].isalpha()

    @type_callable(function)
    def _(_: Any) -> Any:
        def result(a, b):  # type: ignore[no-untyped-def]  # Numba reads the annotations of a typer
            if isinstance(_common(a, b), Vector):
                return Vector(types.boolean) if is_test else _common(a, b)

        return result

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, (a, b) = _common(*signature.args), _operands(context, builder, signature.args, args)
        if is_test:
            return _compare(builder, instruction, kind, a, b)
        return getattr(builder, "f" * _is_float(kind) + instruction)(a, b)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(emit)


for _name, _instruction in {
    "add": "add", "iadd": "add", "sub": "sub", "isub": "sub", "mul": "mul", "imul": "mul", "truediv": "div",
    "and_": "and_", "iand": "and_", "xor": "xor", "rshift": "lshr",
    "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==",
}.items():  # fmt: skip
    _define(getattr(operator, _name), _instruction)


def _access(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    address = element(
        context, builder, signature.args[0], *args[:2], LANES if isinstance(kind, Vector) else 1
    )
    return builder.bitcast(address, context.get_value_type(kind).as_pointer())


def _loader(array: Any, result: Any) -> Callable[..., Any]:
    align = array.dtype.bitwidth // 8
    return lambda context, builder, *call: builder.load(_access(context, builder, *call, result), align=align)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`."""
    return Vector(array.dtype)(array, types.int64), _loader(array, Vector(array.dtype))


@intrinsic
def load_like(_: Any, array: Any, index: Any, like: Any) -> Any:
    """As `load` if `like` is a vector, and else `array[index]`."""
    return like(array, types.int64, like), _loader(array, like)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(
            args[2], _access(context, builder, signature, args, vector), align=array.dtype.bitwidth // 8
        )
        return context.get_dummy_value()

    return types.none(array, types.int64, Vector(array.dtype)), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A float64 or int32 vector with `number` in every lane."""
    result = Vector(types.float64 if _is_float(number) else types.int32)
    return result(number), lambda context, builder, _, args: _convert(
        context, builder, args[0], number, result
    )


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, 2, ..."""
    return Vector(types.int32)(), lambda *_: ir.Constant(ir.VectorType(_WORD, LANES), list(range(LANES)))


@intrinsic
def lane(_: Any, vector: Any, number: Any) -> Any:
    """One lane's value."""
    return vector.dtype(vector, types.int64), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """`a` where the mask is set and `b` elsewhere, without a branch."""
    return _common(a, b)(mask, a, b), lambda context, builder, _, args: builder.select(
        args[0], *_operands(context, builder, (a, b), args[1:])
    )


def _extreme(symbol: str) -> Any:
    def pick(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            x, y = _operands(context, builder, (a, b), args)
            return builder.select(_compare(builder, symbol, _common(a, b), x, y), x, y)

        return _common(a, b)(a, b), emit

    return intrinsic(pick)


maximum, minimum = _extreme(">"), _extreme("<")


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The maximum over the lanes."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        a = args[0]
        for level in range(LANES.bit_length() - 1):
            b = _shuffle(builder, a, [number ^ (1 << level) for number in range(LANES)])
            a = builder.select(_compare(builder, ">", vector, a, b), a, b)
        return builder.extract_element(a, _WORD(0))

    return vector.dtype(vector), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as a number, with lane 0 in the lowest bit."""
    return types.int64(mask), lambda _, builder, __, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64)
    )


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


def _cast(dtype: Any, instruction: str) -> Any:
    def cast(_: Any, value: Any) -> Any:
        result = Vector(dtype) if isinstance(value, Vector) else dtype
        return result(value), lambda context, builder, _, args: getattr(builder, instruction)(
            args[0], context.get_value_type(result)
        )

    return intrinsic(cast)


to_float, to_int = _cast(types.float64, "sitofp"), _cast(types.int32, "fptosi")


@intrinsic
def split_float(_: Any, value: Any) -> Any:
    """(m, e) with value = m 2^e and m between sqrt(1/2) and sqrt(2), for a positive value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def shaped(width: int) -> Any:
            return ir.VectorType(ir.IntType(width), LANES) if isinstance(value, Vector) else ir.IntType(width)

        whole, floats = shaped(64), args[0].type
        raw = builder.bitcast(args[0], whole)
        exponent = builder.ashr(
            builder.sub(raw, whole(0x3FE6A09E667F3BCD)), whole(52)
        )  # the bits of sqrt(1/2)
        mantissa = builder.bitcast(builder.sub(raw, builder.shl(exponent, whole(52))), floats)
        power = builder.sitofp(builder.trunc(exponent, shaped(32)), floats)
        return context.make_tuple(builder, signature.return_type, [mantissa, power])

    return types.UniTuple(value, 2)(value), emit
