"""Stage 3: sum a node's pairs into the bins of the tree's columns."""

from numba import int64

from bagging._learners.tree.engine.boost.state import Rules, Table, Work
from bagging._learners.tree.engine.simd.memory import load, store
from bagging._learners.tree.engine.simd.vectors import LANES, maximum, splat, to_long
from bagging._util.kernel import inline, step

_AT_ONCE = 4  # columns in one pass over the rows; more would not find registers


@inline
def count_tiles(rules: Rules) -> int:
    return (rules.n_chosen + LANES - 1) >> 3


@inline
def histogram_size(rules: Rules, work: Work) -> int:
    return work.tile_starts[count_tiles(rules)]


@step
def fill_histogram(table: Table, rules: Rules, work: Work, node: int) -> None:
    """Sum the node's histogram, and its `pair`, from its rows."""
    bud = work.buds[node]
    rows, ordered, codes, sums = work.rows, work.ordered, table.codes, work.histograms
    start, end = bud.start, bud.end
    total = 0
    for at in range(start, end):
        pair = work.pairs[rows[at]]
        ordered[at] = pair
        total += pair
    bud.pair = total
    for at in range(bud.histogram, bud.histogram + histogram_size(rules, work), LANES):
        store(sums, at, to_long(splat(0)))
    for lane in range(0, rules.n_chosen, _AT_ONCE):
        # A lane without a column repeats the first of its tile, and is never split.
        first = bud.histogram + work.tile_starts[lane >> 3] + (lane & 7)
        a = work.chosen[lane] * table.stride
        b = maximum(work.chosen[lane + 1] * table.stride, a)
        c = maximum(work.chosen[lane + 2] * table.stride, a)
        d = maximum(work.chosen[lane + 3] * table.stride, a)
        for at in range(start, end):
            row = int64(rows[at])
            pair = ordered[at]
            sums[first + int64(codes[a + row]) * LANES] += pair
            sums[first + int64(codes[b + row]) * LANES + 1] += pair
            sums[first + int64(codes[c + row]) * LANES + 2] += pair
            sums[first + int64(codes[d + row]) * LANES + 3] += pair


@step
def subtract_histogram(rules: Rules, work: Work, whole: int, part: int) -> None:
    """Take one child's histogram from its parent's, which leaves the other's. They start at these places."""
    sums = work.histograms
    for at in range(0, histogram_size(rules, work), LANES):
        store(sums, whole + at, load(sums, whole + at) - load(sums, part + at))
