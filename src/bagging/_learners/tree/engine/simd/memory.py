"""Moving vectors to and from memory."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from bagging._learners.tree.engine.simd.pointers import element
from bagging._learners.tree.engine.simd.vectors import LANES, WIDE, WORD, Vector, is_float


def _address(context: Any, builder: Any, array: Any, args: Any, kind: Any) -> Any:
    address = element(context, builder, array, args[0], args[1], getattr(kind, "lanes", 1))
    return builder.bitcast(address, context.get_value_type(kind).as_pointer())


def _load(result: Vector, array: Any, *others: Any) -> Any:
    return result(array, types.int64, *others), lambda context, builder, _, args: builder.load(
        _address(context, builder, array, args, result), align=array.dtype.bitwidth // 8
    )


def loader(lanes: int) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        return _load(Vector(array.dtype, lanes), array)

    return intrinsic(load)


load, load_wide, load_four = loader(LANES), loader(WIDE), loader(4)
"""The vector that starts at `array[index]`."""


@intrinsic
def load_cuts(_: Any, array: Any, index: Any, sums: Any) -> Any:
    """As `load`, with as many lanes as fill 128 bytes of `sums`. More would not stay in AVX2's registers."""
    return _load(Vector(array.dtype, 1024 // sums.dtype.bitwidth), array, sums)


@intrinsic
def load_float(_: Any, array: Any, index: Any, like: Any) -> Any:
    """As `load` if `like` is a vector, and else `array[index]`; in both cases as float64."""
    stored = Vector(array.dtype, like.lanes) if isinstance(like, Vector) else array.dtype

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


def _picked(array: Any) -> Any:
    """A uint16 is read with the one after it, since whole words are quicker to put into lanes."""
    return types.int32 if array.dtype == types.uint16 else array.dtype


def _pick(context: Any, builder: Any, array: Any, value: Any, places: list[Any]) -> Any:
    """Emit the vector of the array's elements at these places."""
    vector = ir.Constant(context.get_value_type(Vector(_picked(array), len(places))), ir.Undefined)
    for number, at in enumerate(places):
        address = _address(context, builder, array, (value, at), _picked(array))
        vector = builder.insert_element(vector, builder.load(address, align=2), WORD(number))
    return vector


@intrinsic
def gather(_: Any, array: Any, start: Any, step: Any, rows: Any, index: Any) -> Any:
    """The vector of `array[start + row * step]`, for the rows from `rows[index]` on."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        places, long = [], args[1].type
        for number in range(LANES):
            row = builder.load(element(context, builder, rows, args[3], builder.add(args[4], long(number))))
            places.append(builder.add(args[1], builder.mul(builder.zext(row, long), args[2])))
        return _pick(context, builder, array, args[0], places)

    return Vector(_picked(array))(array, types.int64, types.int64, rows, types.int64), emit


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

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        if not isinstance(offsets, Vector):
            at = builder.add(args[1], builder.sext(args[2], args[1].type))
            return builder.load(element(context, builder, array, args[0], at))
        each = (builder.extract_element(args[2], WORD(number)) for number in range(offsets.lanes))
        places = [builder.add(args[1], builder.sext(offset, args[1].type)) for offset in each]
        return _pick(context, builder, array, args[0], places)

    result = Vector(_picked(array), offsets.lanes) if isinstance(offsets, Vector) else array.dtype
    return result(array, types.int64, offsets), emit
