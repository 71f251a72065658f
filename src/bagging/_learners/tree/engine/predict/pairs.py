"""A form of a tree in which a step of a walk takes five instructions, and eight walks stay in registers.

Each float64 becomes an unsigned *key* with the same order. A *pair* is two sibling nodes in four words: their
two keys, then their two *links*. A node's *place* is that of its key, so a walk goes on to the left child's
place plus the carry of one comparison. A link has the place of the left child in its low half, and in its
high half where the column starts among a group's keys.

A leaf is its own child, has its value in place of a key, and reads a column of zeros, which exceed nothing.
The root is the second node of the first pair, since left children have odd numbers.

Copying and walking are written as LLVM instructions, because Numba has neither shuffles of
vectors nor a way to unroll the eight walks.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.extending import intrinsic

from bagging._learners.tree.engine.layout import FLAG_BITS, MISSING_RIGHT
from bagging._learners.tree.engine.simd.pointers import element
from bagging._util.kernel import inline

GROUP = 8  # rows, whose keys are stored as [column, row]
_ROOT, _LINK = 1, 2  # the root's place, and how far a link is behind its key
_SIGN = -(2**63)
_WORD, _HALF = ir.IntType(64), ir.IntType(32)
_TWO = ir.VectorType(_WORD, 2)


@inline
def key_of(value: float) -> Any:
    """For a value of a row. Zero becomes -0, which exceeds a threshold of neither sign."""
    bits = np.float64(-(0.0 - value)).view(np.int64)
    return uint64(bits ^ (bits >> 63 | _SIGN))


@inline
def number_of(place: int) -> int:
    """The node at this place."""
    return (place >> 1) + (place & 1) - 1


@intrinsic
def write_pair(_: Any, nodes: Any, left: Any, right: Any, second: Any, pairs: Any) -> Any:
    """Put two nodes at the places of number `right` and the one before it.

    A split that sends missing values right reads the copy of its column that is `second` columns further on.
    """

    def emit(context: Any, b: Any, _: Any, args: Any) -> Any:
        def both(number: Any) -> Any:
            first = b.insert_element(_TWO(ir.Undefined), number, _HALF(0))
            return b.insert_element(first, number, _HALF(1))

        def pointer(kind: Any, array: Any, index: Any, count: int) -> Any:
            return b.bitcast(element(context, b, kind, array, index, count), _TWO.as_pointer())

        two = [b.load(pointer(nodes, args[0], number, 1), align=8) for number in args[1:3]]
        values, rest = (b.shuffle_vector(*two, ir.VectorType(_HALF, 2)([k, k + 2])) for k in (0, 1))
        child, test, place = b.shl(rest, _TWO(32)), b.lshr(rest, _TWO(32)), b.shl(args[2], _WORD(1))
        is_split = b.icmp_signed(">", child, _TWO(0))
        keys = b.xor(values, b.or_(b.ashr(values, _TWO(63)), _TWO(_SIGN)))
        copy = b.and_(b.neg(b.and_(test, _TWO(MISSING_RIGHT))), both(args[3]))
        column = b.add(b.add(b.lshr(test, _TWO(FLAG_BITS)), copy), _TWO(1))
        links = b.add(b.mul(column, _TWO(GROUP << 32)), b.add(b.lshr(child, _TWO(31)), _TWO(2)))
        words = b.select(is_split, keys, values), b.select(is_split, links, b.add(both(place), _TWO([0, 1])))
        for offset, word in zip((0, _LINK), words, strict=True):
            b.store(word, pointer(pairs, args[4], b.add(place, _WORD(offset)), 2), align=8)
        return context.get_dummy_value()

    return types.none(nodes, types.int64, types.int64, types.int64, pairs), emit


@intrinsic
def walk_group(_: Any, pairs: Any, keys: Any, leaves: Any) -> Any:
    """Write the place of each row's leaf. Places only rise, so all walks are over when their sum stays."""

    def emit(context: Any, b: Any, _: Any, args: Any) -> Any:
        def down(place: Any, row: int) -> Any:
            key = element(context, b, pairs, args[0], place, _LINK + 1)
            link = b.bitcast(b.gep(key, [_WORD(_LINK)]), _HALF.as_pointer())
            child, column = (b.zext(b.load(b.gep(link, [_WORD(half)])), _WORD) for half in (0, 1))
            value = b.load(element(context, b, keys, args[1], b.add(column, _WORD(row))))
            return b.add(child, b.zext(b.icmp_unsigned("<", b.load(key), value), _WORD))

        def level(places: list[Any]) -> list[Any]:
            return [down(place, row) for row, place in enumerate(places)]

        start, entry = level(level([_WORD(_ROOT)] * GROUP)), b.block
        loop, done = b.append_basic_block(), b.append_basic_block()
        b.branch(loop)
        b.position_at_end(loop)
        places = [b.phi(_WORD) for _ in start]
        total = reduce(b.add, before := level(places))
        after = level(before)
        for place, first, again in zip(places, start, after, strict=True):
            place.add_incoming(first, entry)
            place.add_incoming(again, b.block)
        b.cbranch(b.icmp_unsigned("==", total, reduce(b.add, after)), done, loop)
        b.position_at_end(done)
        for row, place in enumerate(after):
            b.store(place, element(context, b, leaves, args[2], _WORD(row)))
        return context.get_dummy_value()

    return types.none(pairs, keys, leaves), emit
