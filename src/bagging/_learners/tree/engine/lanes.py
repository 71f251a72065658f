"""Moving values between memory, the lanes of vectors, and single numbers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bagging._learners.tree.engine.pointers import element
from bagging._learners.tree.engine.vectors import LANES, WIDE, WORD, Vector, compare, is_float, shuffle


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


load, load_wide, load_four = _loader(LANES), _loader(WIDE), _loader(4)
"""The vector that starts at `array[index]`."""


@intrinsic
def extend(_: Any, vector: Any) -> Any:
    """Unsigned short numbers as int32."""
    result = Vector(types.int32)
    return result(vector), lambda context, builder, _, args: builder.zext(
        args[0], context.get_value_type(result)
    )


@intrinsic
def four(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """A vector of four numbers, of the type of the first."""
    result = Vector(a, 4)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector = ir.Constant(context.get_value_type(result), ir.Undefined)
        for number, value in enumerate(args):
            vector = builder.insert_element(vector, value, WORD(number))
        return vector

    return result(a, a, a, a), emit


@intrinsic
def unzip(_: Any, wide: Any) -> Any:
    """Four vectors from a wide one: its lanes 0, 4, 8, ..., its lanes 1, 5, 9, ..., and so on."""
    result = types.UniTuple(Vector(wide.dtype), 4)
    return result(wide), lambda context, builder, _, args: context.make_tuple(
        builder, result, [shuffle(builder, args[0], list(range(k, WIDE, 4))) for k in range(4)]
    )


@intrinsic
def load_float(_: Any, array: Any, index: Any, like: Any) -> Any:
    """As `load` if `like` is a vector, and else `array[index]`; in both cases as float64."""
    stored = Vector(array.dtype) if isinstance(like, Vector) else array.dtype

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, array, args, stored), align=array.dtype.bitwidth // 8)
        return value if is_float(stored) else builder.sitofp(value, context.get_value_type(like))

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
            vector = builder.insert_element(vector, value, WORD(number))
        return vector

    return Vector(array.dtype)(array, types.int64, rows, types.int64), emit


@intrinsic
def permute(_: Any, vector: Any, order: Any) -> Any:
    """The vector whose lane k is `vector`'s lane `order[k]`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        result = args[0]
        for number in map(WORD, range(LANES)):
            value = builder.extract_element(args[0], builder.extract_element(args[1], number))
            result = builder.insert_element(result, value, number)
        return result

    return vector(vector, order), emit


@intrinsic
def widen(_: Any, vector: Any) -> Any:
    """The vector, repeated to `WIDE` lanes."""
    return Vector(vector.dtype, WIDE)(vector), lambda _, builder, __, args: shuffle(
        builder, args[0], [number % LANES for number in range(WIDE)]
    )


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, 2, ..."""
    return Vector(types.int32)(), lambda *_: ir.Constant(ir.VectorType(WORD, LANES), list(range(LANES)))


@intrinsic
def lane(_: Any, vector: Any, number: Any) -> Any:
    """One lane's value."""
    return vector.dtype(vector, types.int64), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The maximum over the lanes."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        a = args[0]
        for level in range(LANES.bit_length() - 1):
            b = shuffle(builder, a, [number ^ (1 << level) for number in range(LANES)])
            a = builder.select(compare(builder, ">", vector, a, b), a, b)
        return builder.extract_element(a, WORD(0))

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
def count_bits(_: Any, number: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])
