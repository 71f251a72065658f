"""Moving vectors to and from memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bagging._learners.tree.engine.pointers import element
from bagging._learners.tree.engine.vectors import LANES, WIDE, WORD, Vector, is_float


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
def extend(_: Any, vector: Any) -> Any:
    """Unsigned short numbers as int32."""
    result = Vector(types.int32)
    return result(vector), lambda context, builder, _, args: builder.zext(
        args[0], context.get_value_type(result)
    )


@intrinsic
def take(_: Any, array: Any, start: Any, offsets: Any) -> Any:
    """`array[start + offsets]`, for one offset or a vector of them."""
    result = Vector(array.dtype) if isinstance(offsets, Vector) else array.dtype

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def one(offset: Any) -> Any:
            at = builder.add(args[1], builder.sext(offset, args[1].type))
            return builder.load(element(context, builder, array, args[0], at))

        if not isinstance(offsets, Vector):
            return one(args[2])
        vector = ir.Constant(context.get_value_type(result), ir.Undefined)
        for number in map(WORD, range(LANES)):
            vector = builder.insert_element(vector, one(builder.extract_element(args[2], number)), number)
        return vector

    return result(array, types.int64, offsets), emit
