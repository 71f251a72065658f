"""Reading the prepared tiles."""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.memory import extend, load, store
from bagging._learners.tree.engine.pointers import prefetch
from bagging._learners.tree.engine.state import Node, Ranks
from bagging._learners.tree.engine.vectors import LANES, maximum, minimum, splat, where
from bagging._learners.tree.engine.work import Work
from bagging._util.kernel import inline

_CACHED_ROWS = 4096  # of the next tile, which are read while this one is searched


@inline
def lane_start(ranks: Ranks, number: int) -> int:
    """Where in `tiles` a lane's rank of row 0 is."""
    return (number & -LANES) * ranks.n_rows + (number & (LANES - 1))


@inline
def rank_at(ranks: Ranks, at: int) -> int:
    """One element of the tiles."""
    return ranks.short_tiles[at] if ranks.is_short else ranks.tiles[at]


@inline
def copy_tile(ranks: Ranks, work: Work, start: int, size: int, first: int) -> tuple[Any, Any]:
    """Copy a run of rows of a prepared tile to `work.tile`. Returns each lane's lowest and highest rank."""
    low, high = splat(2**31 - 1), splat(0)
    ahead = LANES * ranks.n_rows if first + LANES < ranks.n_lanes and size < _CACHED_ROWS else 0
    for position in range(size):
        at = first * ranks.n_rows + int64(work.tree.rows[start + position]) * LANES
        if ranks.is_short:
            row = extend(load(ranks.short_tiles, at))
            prefetch(ranks.short_tiles, at + ahead)
        else:
            row = load(ranks.tiles, at)
            prefetch(ranks.tiles, at + ahead)
        store(work.tile.ranks, position * LANES, row)
        low, high = minimum(low, row), maximum(high, row)
    return low, high


@inline
def gather_tile(ranks: Ranks, work: Work, node: Node, first: int, n_lanes: int) -> tuple[Any, Any]:
    """As `copy_tile`, for lanes from anywhere."""
    for position in range(node.size):
        store(work.tile.ranks, position * LANES, splat(0))
    for number in range(min(LANES, n_lanes - first)):
        start = lane_start(ranks, work.tile.lanes[first + number])
        for position in range(node.size):
            row = int64(work.tree.rows[node.start + position])
            work.tile.ranks[position * LANES + number] = rank_at(ranks, start + row * LANES)
    low, high = splat(2**31 - 1), splat(0)
    for position in range(node.size):
        row_ranks = load(work.tile.ranks, position * LANES)
        low, high = minimum(low, row_ranks), maximum(high, row_ranks)
    return low, high


@inline
def lowest_value(work: Work, node: Node) -> Any:
    """Each lane's lowest rank, apart from missing values."""
    lowest = splat(2**31 - 1)
    for position in range(node.size):
        ranks = load(work.tile.ranks, position * LANES)
        lowest = where(ranks > 0, minimum(lowest, ranks), lowest)
    return lowest
