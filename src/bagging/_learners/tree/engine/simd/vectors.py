"""Short vectors for kernels, one column to a lane.

They are LLVM's portable vectors, which become AVX-512, AVX2, SSE or NEON instructions with the same results.
Arithmetic and comparisons are the usual operators, and a number beside a vector stands for all its lanes.
The named functions take numbers too, so a formula is written once for one column and for many.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
WIDE = 4 * LANES
WORD = ir.IntType(32)
_BITS_OF_SQRT_HALF = 0x3FE6A09E667F3BCD


class Vector(types.Type):
    """Numba's type for so many values of float64, int32 or boolean."""

    def __init__(self, dtype: Any, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(
            manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes)
        )


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.unliteral(kinds[0]))


def is_float(kind: Any) -> bool:
    return isinstance(getattr(kind, "dtype", kind), types.Float)


def shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(WORD, len(lanes)), lanes))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, Vector) or not isinstance(wanted, Vector):
        return context.cast(builder, value, kind, wanted)
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), WORD(0))
    return shuffle(builder, first, [0] * wanted.lanes)


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    return [
        _convert(context, builder, value, kind, _common(*kinds))
        for value, kind in zip(values, kinds, strict=True)
    ]


def compare(builder: Any, symbol: str, kind: Any, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if is_float(kind) else builder.icmp_signed)(symbol, a, b)


def _define(function: Any, instruction: str) -> None:
    is_test = not instruction[0].isalpha()

    @type_callable(function)
    def _(_: Any) -> Any:
        def result(a, b):  # type: ignore[no-untyped-def]  # Numba reads the annotations of a typer
            if isinstance(_common(a, b), Vector):
                return Vector(types.boolean, _common(a, b).lanes) if is_test else _common(a, b)

        return result

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind, (a, b) = _common(*signature.args), _operands(context, builder, signature.args, args)
        if is_test:
            return compare(builder, instruction, kind, a, b)
        return getattr(builder, "f" * is_float(kind) + instruction)(a, b)

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(emit)


for _name, _instruction in {
    "add": "add", "iadd": "add", "sub": "sub", "isub": "sub", "mul": "mul", "imul": "mul", "truediv": "div",
    "and_": "and_", "iand": "and_", "xor": "xor", "rshift": "ashr", "lshift": "shl",
    "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==",
}.items():  # fmt: skip
    _define(getattr(operator, _name), _instruction)


@intrinsic
def zeros(_: Any, array: Any, like: Any) -> Any:
    """Zeros of the array's type, as many as `like` has lanes."""
    result = Vector(array.dtype, like.lanes)
    return result(array, like), lambda context, *_: ir.Constant(context.get_value_type(result), None)


@intrinsic
def add_where(_: Any, mask: Any, total: Any, amount: Any) -> Any:
    """`total`, plus `amount` where the mask is set. The sign of a zero is free, which is quicker."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        amounts = _convert(context, builder, args[2], amount, total)
        term = builder.select(args[0], amounts, ir.Constant(amounts.type, None))
        return builder.fadd(args[1], term, flags=["nsz"]) if is_float(total) else builder.add(args[1], term)

    return total(mask, total, amount), emit


def _splatter(lanes: int) -> Any:
    def splat(_: Any, number: Any) -> Any:
        result = Vector(types.float64 if is_float(number) else types.int32, lanes)
        return result(number), lambda context, builder, _, args: _convert(
            context, builder, args[0], number, result
        )

    return intrinsic(splat)


splat, splat_four = _splatter(LANES), _splatter(4)
"""A float64 or int32 vector with a number in every lane."""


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
            return builder.select(compare(builder, symbol, _common(a, b), x, y), x, y)

        return _common(a, b)(a, b), emit

    return intrinsic(pick)


maximum, minimum = _extreme(">"), _extreme("<")


def _cast(dtype: Any, instruction: str) -> Any:
    def cast(_: Any, value: Any) -> Any:
        result = Vector(dtype, value.lanes) if isinstance(value, Vector) else dtype
        if result == value:
            return result(value), lambda _, __, ___, args: args[0]
        return result(value), lambda context, builder, _, args: getattr(builder, instruction)(
            args[0], context.get_value_type(result)
        )

    return intrinsic(cast)


to_float, to_int = _cast(types.float64, "sitofp"), _cast(types.int32, "fptosi")
to_long, to_short = _cast(types.int64, "sext"), _cast(types.int32, "trunc")
to_single = _cast(types.float32, "sitofp")
to_double = _cast(types.float64, "fpext")


@intrinsic
def split_float(_: Any, value: Any) -> Any:
    """(m, e) with value = m 2^e and m between sqrt(1/2) and sqrt(2), for a positive value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def shaped(width: int) -> Any:
            return (
                ir.VectorType(ir.IntType(width), value.lanes)
                if isinstance(value, Vector)
                else ir.IntType(width)
            )

        whole, floats = shaped(64), args[0].type
        raw = builder.bitcast(args[0], whole)
        exponent = builder.ashr(builder.sub(raw, whole(_BITS_OF_SQRT_HALF)), whole(52))
        mantissa = builder.bitcast(builder.sub(raw, builder.shl(exponent, whole(52))), floats)
        power = builder.sitofp(builder.trunc(exponent, shaped(32)), floats)
        return context.make_tuple(builder, signature.return_type, [mantissa, power])

    return types.UniTuple(value, 2)(value), emit
