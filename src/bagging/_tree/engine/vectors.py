"""Short vectors for kernels, one column to a lane.

They are LLVM's portable vectors, which become AVX-512, AVX2, SSE or NEON instructions with the same results.
Arithmetic and comparisons are the usual operators, and a number beside a vector stands for all its lanes.
The named functions take numbers too, so a formula is written once for one column and for many.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bagging._tree.engine.pointers import element

LANES = 8
WIDE = 4 * LANES
_WORD = ir.IntType(32)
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


def _is_float(kind: Any) -> bool:
    return isinstance(getattr(kind, "dtype", kind), types.Float)


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_WORD, len(lanes)), lanes))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, Vector) or not isinstance(wanted, Vector):
        return context.cast(builder, value, kind, wanted)
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), _WORD(0))
    return _shuffle(builder, first, [0] * wanted.lanes)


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
                return Vector(types.boolean, _common(a, b).lanes) if is_test else _common(a, b)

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
    "and_": "and_", "iand": "and_", "xor": "xor", "rshift": "ashr", "lshift": "shl",
    "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==",
}.items():  # fmt: skip
    _define(getattr(operator, _name), _instruction)


def _address(context: Any, builder: Any, array: Any, args: Any, kind: Any) -> Any:
    address = element(context, builder, array, args[0], args[1], getattr(kind, "lanes", 1))
    return builder.bitcast(address, context.get_value_type(kind).as_pointer())


def _loader(lanes: int) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        result = Vector(array.dtype, lanes)
        return result(array, types.int64), lambda context, builder, _, args: builder.load(
            _address(context, builder, array, args, result), align=array.dtype.bitwidth // 8
        )

    return intrinsic(load)


load, load_wide = _loader(LANES), _loader(WIDE)
"""The vector that starts at `array[index]`."""


@intrinsic
def load_float(_: Any, array: Any, index: Any, like: Any) -> Any:
    """As `load` if `like` is a vector, and else `array[index]`; in both cases as float64."""
    stored = Vector(array.dtype) if isinstance(like, Vector) else array.dtype

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, array, args, stored), align=array.dtype.bitwidth // 8)
        return value if _is_float(stored) else builder.sitofp(value, context.get_value_type(like))

    return like(array, types.int64, like), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `array[index]` on. Whole numbers are cut to the array's width."""
    stored = Vector(array.dtype, vector.lanes)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value = args[2] if stored == vector else builder.trunc(args[2], context.get_value_type(stored))
        builder.store(value, _address(context, builder, array, args, stored), align=array.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return types.none(array, types.int64, vector), emit


@intrinsic
def gather(_: Any, array: Any, start: Any, rows: Any, index: Any) -> Any:
    """The vector of `array[start + row * LANES]`, for the rows from `rows[index]` on."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector, long = ir.Constant(context.get_value_type(Vector(array.dtype)), ir.Undefined), args[1].type
        for number in range(LANES):
            row = builder.load(element(context, builder, rows, args[2], builder.add(args[3], long(number))))
            at = builder.add(args[1], builder.mul(builder.zext(row, long), long(LANES)))
            value = builder.load(element(context, builder, array, args[0], at))
            vector = builder.insert_element(vector, value, _WORD(number))
        return vector

    return Vector(array.dtype)(array, types.int64, rows, types.int64), emit


@intrinsic
def permute(_: Any, vector: Any, order: Any) -> Any:
    """The vector whose lane k is `vector`'s lane `order[k]`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        result = args[0]
        for number in map(_WORD, range(LANES)):
            value = builder.extract_element(args[0], builder.extract_element(args[1], number))
            result = builder.insert_element(result, value, number)
        return result

    return vector(vector, order), emit


@intrinsic
def widen(_: Any, vector: Any) -> Any:
    """The vector, repeated to `WIDE` lanes."""
    return Vector(vector.dtype, WIDE)(vector), lambda _, builder, __, args: _shuffle(
        builder, args[0], [number % LANES for number in range(WIDE)]
    )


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
        return builder.fadd(args[1], term, flags=["nsz"]) if _is_float(total) else builder.add(args[1], term)

    return total(mask, total, amount), emit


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


@intrinsic
def bit_lengths(_: Any, vector: Any) -> Any:
    """As `int.bit_length`, for each lane."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind, flag = args[0].type, ir.IntType(1)
        signature = ir.FunctionType(kind, [kind, flag])
        count = cgutils.get_or_insert_function(builder.module, signature, f"llvm.ctlz.v{LANES}i32")
        return builder.sub(kind(32), builder.call(count, [args[0], flag(0)]))

    return vector(vector), emit


@intrinsic
def count_bits(_: Any, number: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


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
        exponent = builder.ashr(builder.sub(raw, whole(_BITS_OF_SQRT_HALF)), whole(52))
        mantissa = builder.bitcast(builder.sub(raw, builder.shl(exponent, whole(52))), floats)
        power = builder.sitofp(builder.trunc(exponent, shaped(32)), floats)
        return context.make_tuple(builder, signature.return_type, [mantissa, power])

    return types.UniTuple(value, 2)(value), emit
