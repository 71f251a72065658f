"""Stage 5: turn a bud's best split into a node as every tree has them, and move its rows to their sides."""

from numba import int64

from bagging._learners.tree.engine.boost.search import has_subsets, sort_levels
from bagging._learners.tree.engine.boost.state import LOW_HALF, N_BINS, Grown, Table, Work
from bagging._learners.tree.engine.layout import CATEGORY, FLAG_BITS
from bagging._learners.tree.engine.simd.memory import load, store
from bagging._learners.tree.engine.simd.vectors import LANES
from bagging._util.kernel import inline, step
from bagging._util.types import Array


@step
def write_split(table: Table, work: Work, grown: Grown, tree: int, node: int) -> None:
    """Fill `work.sides`, and the node's test. Gaps and levels that it lacks join the larger side."""
    bud, sides, sums = work.buds[node], work.sides, work.histograms
    split = grown.nodes[grown.ends[2 * tree] + node]
    source = table.sources[work.chosen[bud.lane]]
    size = table.sizes[source]
    start = bud.histogram + work.tile_starts[bud.lane >> 3] + (bud.lane & 7)
    if has_subsets(table, source):
        for at in range(sort_levels(work, node, start, size)):
            sides[work.levels[at]] = at > bud.cut
    else:
        cut = _middle_of_gap(work, start, size, bud.cut)
        for at in range(size):
            sides[at] = at > cut
        sides[0] = bud.missing_right
        split.value = table.thresholds[source * N_BINS + cut]

    right = 0
    for at in range(size):
        right += sums[start + at * LANES] * int64(sides[at])
    for at in range(size if table.is_category[source] else 1):
        if sums[start + at * LANES] == 0:
            sides[at] = 2 * (right & LOW_HALF) > (bud.pair & LOW_HALF)

    split.test = (source << FLAG_BITS) + CATEGORY * table.is_category[source] + int64(sides[0])
    if table.is_category[source]:
        split.value = grown.ends[2 * tree + 3] - grown.ends[2 * tree + 1]
        grown.ends[2 * tree + 3] = _write_subset(
            table, source, sides, grown.subsets, grown.ends[2 * tree + 3]
        )


@inline
def _middle_of_gap(work: Work, start: int, size: int, cut: int) -> int:
    """Move a cut to the middle of the empty bins above it. One that sets missing values apart stays so."""
    last = cut
    while last + 1 < size and work.histograms[start + (last + 1) * LANES] == 0:
        last += 1
    if last + 1 == size:
        return last
    return (cut + last) >> 1 if cut else 0


@inline
def _write_subset(table: Table, source: int, sides: Array, subsets: Array, start: int) -> int:
    """Write the levels that go the other way than bin 0, in the form of `Tree.subsets`. Return the end."""
    last = start
    place = -1
    for at in range(1, table.sizes[source]):
        if sides[at] != sides[0]:
            level = int64(table.thresholds[source * N_BINS + at])
            if level >> 5 != place:
                place = level >> 5
                last += 1
                subsets[last] = place << 32
            subsets[last] += 1 << (level & 31)
    subsets[start] = last - start
    return last + 1


@step
def partition(work: Work, codes: Array, first: int, start: int, end: int) -> int:
    """Sort a run of rows by `work.sides` of their bins, which start at `codes[first]`. Return the middle."""
    rows, spare, sides = work.rows, work.spare, work.sides
    middle = start
    n_right = 0
    for at in range(start, end):
        row = rows[at]
        side = int64(sides[codes[first + int64(row)]])
        rows[middle] = row
        spare[n_right] = row
        middle += 1 - side
        n_right += side
    for at in range(0, n_right & -LANES, LANES):
        store(rows, middle + at, load(spare, at))
    for at in range(n_right & -LANES, n_right):
        rows[middle + at] = spare[at]
    return middle
