"""Reading the prepared tiles."""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.periods import repeat
from bagging._learners.tree.engine.grow.state import Node, Ranks
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.lanes import four, join
from bagging._learners.tree.engine.simd.memory import extend, gather, load, store, take
from bagging._learners.tree.engine.simd.pointers import prefetch
from bagging._learners.tree.engine.simd.vectors import LANES, maximum, minimum, splat, splat_four, where
from bagging._util.kernel import inline, step

_CACHED_ROWS = 4096  # of the next tile, which are read while this one is searched


@inline
def lane_start(ranks: Ranks, number: int) -> int:
    """Where in `tiles` a lane's rank of row 0 is."""
    return ((number & -LANES) * ranks.n_rows + (number & (LANES - 1))) * ranks.halves


@inline
def gather_ranks(ranks: Ranks, work: Work, start: int, position: int) -> Any:
    """One lane's ranks of the rows from this position on."""
    return gather(ranks.tiles, start, LANES * ranks.halves, work.tree.rows, position) & ranks.mask


@inline
def copy_tile(ranks: Ranks, work: Work, start: int, size: int, first: int, period: int) -> tuple[Any, Any]:
    """Copy a run of rows of a prepared tile to `work.tile`. Returns each lane's lowest and highest rank."""
    low, high = splat(2**31 - 1), splat(0)
    ahead = LANES * ranks.n_rows if first + LANES < ranks.n_lanes and size < _CACHED_ROWS else 0
    for position in range(size):
        at = first * ranks.n_rows + int64(work.tree.rows[start + position]) * LANES
        row = extend(load(ranks.tiles, at)) if ranks.halves == 1 else load(ranks.long_tiles, at)
        prefetch(ranks.tiles, (at + ahead) * ranks.halves)
        store(work.tile.ranks, position * period, row)
        low, high = minimum(low, row), maximum(high, row)
    return low, high


@inline
def gather_tile(ranks: Ranks, work: Work, node: Node, period: int) -> tuple[Any, Any]:
    """As `copy_tile`, for the lanes in `work.tile.starts`."""
    starts, row_step = work.tile.starts, LANES * ranks.halves
    first = four(starts[0], starts[1], starts[2 & period - 1], starts[3 & period - 1])
    if period < LANES:
        lower, upper = splat_four(2**31 - 1), splat_four(0)
        for position in range(node.size):
            half = take(ranks.tiles, work.tree.rows[node.start + position] * row_step, first) & ranks.mask
            store(work.tile.ranks, position * period, join(half, half))
            lower, upper = minimum(lower, half), maximum(upper, half)
        return join(lower, lower), join(upper, upper)
    low, high, second = splat(2**31 - 1), splat(0), four(starts[4], starts[5], starts[6], starts[7])
    for position in range(node.size):
        at = work.tree.rows[node.start + position] * row_step
        row = join(take(ranks.tiles, at, first), take(ranks.tiles, at, second)) & ranks.mask
        store(work.tile.ranks, position * LANES, row)
        low, high = minimum(low, row), maximum(high, row)
    return low, high


@step
def lowest_value(work: Work, node: Node, period: int) -> Any:
    """Each lane's lowest rank, apart from missing values."""
    lowest = splat(2**31 - 1)
    for position in range(node.size):
        ranks = load(work.tile.ranks, position * period)
        lowest = where(ranks > 0, minimum(lowest, ranks), lowest)
    return repeat(lowest, period)
