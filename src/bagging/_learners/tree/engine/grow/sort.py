"""Sorts that need no memory of their own."""

from numba import int64

from bagging._learners.tree.engine.predict.pairs import key_of
from bagging._learners.tree.engine.simd.memory import load_wide, store
from bagging._learners.tree.engine.simd.vectors import WIDE, add_where, minimum, zeros
from bagging._util.kernel import step
from bagging._util.types import Array

DIGITS = 256  # counters that a sort needs
_FEW = 128
_RUN = 32
_MOVES_PER_ROW = 4


@step
def sort_keys(keys: Array, spare: Array, digits: Array, count: int) -> Array:
    """Sort keys by their high halves, stably. Returns whichever of the two arrays ends up sorted."""
    differing = 0
    for index in range(count):
        differing |= keys[index] ^ keys[0]
    if count <= _FEW and not differing >> 56:
        # Counting the smaller keys has no branch to mispredict.
        for index in range(count):
            digits[index] = (keys[index] >> 32 & 0xFFFFFF) * _FEW + index
        for first in range(0, count, WIDE):
            own = load_wide(digits, first)
            smaller = zeros(digits, own)
            for other in range(count):
                smaller = add_where(own > digits[other], smaller, 1)
            store(digits, _FEW + first, smaller)
        for index in range(count):
            spare[digits[_FEW + index]] = keys[index]
        return spare
    for shift in range(32, 64, 8):
        if not differing >> shift & 255:
            continue
        for digit in range(DIGITS):
            digits[digit] = 0
        for index in range(count):
            digits[keys[index] >> shift & 255] += 1
        start = 0
        for digit in range(DIGITS):
            digits[digit], start = start, start + digits[digit]
        for index in range(count):
            digit = keys[index] >> shift & 255
            spare[digits[digit]] = keys[index]
            digits[digit] += 1
        keys, spare = spare, keys
    return keys


@step
def sort_rows(values: Array, start: int, count: int, keys: Array, spare: Array, digits: Array) -> Array:
    """The rows by rising `values[start + row]`, in `keys` or `spare`.

    The high 32 bits of the values nearly always decide. Only if they leave much undone are the low ones
    sorted too, and then the high ones again.
    """
    rows = keys
    for row in range(count):
        rows[row] = row
    for turn in range(3):
        for at in range(count):
            key = int64(key_of(values[start + rows[at]]))
            keys[at] = (key << 32 if turn == 1 else key >> 32 << 32) + rows[at]
        rows = sort_keys(keys, spare, digits, count)
        for at in range(count):
            rows[at] &= 0xFFFFFFFF
        if turn == 0 and _finish_sorting(values, start, count, rows):
            break
    return rows


@step
def _finish_sorting(values: Array, start: int, count: int, rows: Array) -> bool:
    """An insertion sort, which gives up and returns False if the rows are far from sorted."""
    moves = 0
    for at in range(1, count):
        row, hole = rows[at], at
        while hole and values[start + rows[hole - 1]] > values[start + row]:
            rows[hole], hole = rows[hole - 1], hole - 1
        rows[hole], moves = row, moves + at - hole
        if moves > _MOVES_PER_ROW * count:
            return False
    return True


@step
def sort_levels(values: Array, order: Array, spare: Array, count: int) -> None:
    """Write the positions of `values` to `order`, from the lowest value up. Equal values keep their order."""
    for start in range(0, count, _RUN):
        end = minimum(start + _RUN, count)
        for index in range(start, end):
            value, smaller = values[index], start
            for other in range(start, end):
                smaller += (values[other] < value) | ((values[other] == value) & (other < index))
            order[smaller] = index
    run = _RUN
    while run < count:
        for index in range(count):
            spare[index] = order[index]
        for start in range(0, count, 2 * run):
            a, middle, end = start, minimum(start + run, count), minimum(start + 2 * run, count)
            b = middle
            for index in range(start, end):
                takes_a = b == end or (a < middle and values[spare[a]] <= values[spare[b]])
                order[index] = spare[a if takes_a else b]
                a, b = a + takes_a, b + (not takes_a)
        run *= 2
