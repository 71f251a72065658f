"""Moving values between the lanes of vectors, and from them to single numbers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bagging._learners.tree.engine.simd.vectors import LANES, WIDE, WORD, Vector, compare, is_float, shuffle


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
def widen(_: Any, vector: Any, like: Any) -> Any:
    """The vector, repeated to as many lanes as `like` has."""
    return Vector(vector.dtype, like.lanes)(vector, like), lambda _, builder, __, args: shuffle(
        builder, args[0], [number % vector.lanes for number in range(like.lanes)]
    )


@intrinsic
def join(_: Any, a: Any, b: Any) -> Any:
    """Two vectors of four lanes as one."""
    return Vector(a.dtype)(a, a), lambda _, builder, __, args: builder.shuffle_vector(
        *args, ir.Constant(ir.VectorType(WORD, LANES), list(range(LANES)))
    )


@intrinsic
def count_lanes(_: Any, vector: Any) -> Any:
    return types.int64(vector), lambda *_: ir.IntType(64)(vector.lanes)


def rearranger(*order: int) -> Any:
    """A function whose result has its argument's lanes in this order. Lane `LANES` is 0."""

    def rearrange(_: Any, vector: Any) -> Any:
        return vector(vector), lambda _, builder, __, args: builder.shuffle_vector(
            args[0], args[0].type(None), ir.Constant(ir.VectorType(WORD, LANES), order)
        )

    return intrinsic(rearrange)


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0, 1, 2, ..."""
    return Vector(types.int32)(), lambda *_: ir.Constant(ir.VectorType(WORD, LANES), list(range(LANES)))


@intrinsic
def lane(_: Any, vector: Any, number: Any) -> Any:
    """One lane's value."""
    return vector.dtype(vector, types.int64), lambda _, builder, __, args: builder.extract_element(*args)


def _reduction(combine: Any) -> Any:
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            a = args[0]
            for level in range(vector.lanes.bit_length() - 1):
                b = shuffle(builder, a, [number ^ (1 << level) for number in range(vector.lanes)])
                a = combine(builder, vector, a, b)
            return builder.extract_element(a, WORD(0))

        return vector.dtype(vector), emit

    return intrinsic(reduce)


largest = _reduction(lambda builder, kind, a, b: builder.select(compare(builder, ">", kind, a, b), a, b))
sum_lanes = _reduction(lambda builder, kind, a, b: (builder.fadd if is_float(kind) else builder.add)(a, b))


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as a number, with lane 0 in the lowest bit."""
    return types.int64(mask), lambda _, builder, __, args: builder.zext(
        builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64)
    )


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The position of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def count_bits(_: Any, number: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def bit_lengths(_: Any, vector: Any) -> Any:
    """As `int.bit_length`, for each lane."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind, flag = args[0].type, ir.IntType(1)
        signature = ir.FunctionType(kind, [kind, flag])
        count = cgutils.get_or_insert_function(builder.module, signature, f"llvm.ctlz.v{LANES}i32")
        return builder.sub(kind(32), builder.call(count, [args[0], flag(0)]))

    return vector(vector), emit
