"""Stage 3, for each node: the best split over its columns, a tile of `LANES` number columns at a time."""

from typing import Any

from numba import int64

from bagging._kernel import inline, section
from bagging._tree.engine.categories import search_category
from bagging._tree.engine.compare import sum_by_comparing
from bagging._tree.engine.gain import gain, mix, score
from bagging._tree.engine.histogram import sum_by_bins
from bagging._tree.engine.pointers import prefetch
from bagging._tree.engine.refine import refine
from bagging._tree.engine.state import MAX_BINS, NO_GAIN, Node, Ranks, Split, Task, Work
from bagging._tree.engine.vectors import (
    LANES,
    bits,
    lane,
    largest,
    load,
    load_float,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store,
    where,
)

# Comparing costs rows times cuts. Bins cost rows, but more for each.
_FEW_ROWS = 48
_FEW_VALUES = 16
_CACHED_ROWS = 4096  # of the next tile, which are read while this one is searched


@section
def search(ranks: Ranks, task: Task, work: Work, node: Node, n_pool: int) -> Split:
    """The best split among `max_features` columns of the pool, or the next ones if those have none.

    `n_pool` is 0 if every column is searched; `lanes` then lists all lanes in order.
    """
    best, drawn = Split(NO_GAIN / 2, 0, 0, 0), 0
    while True:
        n_lanes = 0 if n_pool else ranks.n_lanes
        for index in range(min(task.max_features, n_pool - drawn) if n_pool else ranks.n_categories):
            if n_pool:
                column = _draw_column(work, node, drawn, n_pool)
                n_lanes = _list_lane(work, n_lanes, ranks.lane_of[column], column)
                n_lanes = _list_lane(work, n_lanes, ranks.twin_of[column], column)
                drawn += 1
            else:
                column = int64(ranks.categories[index])
            if ranks.category_of[column] >= 0:
                best = search_category(ranks, task, work, node, column, best)
        for first in range(0, n_lanes, LANES):
            if n_pool:
                low, high = _gather_tile(ranks, work, node, first, n_lanes)
            else:
                low, high = _copy_tile(ranks, work, node, first)
            if bits(low < high):
                best = _search_tile(task, work, node, first, low, high, best)
        if best.score >= 0 or drawn == n_pool:
            return best


@inline
def _draw_column(work: Work, node: Node, drawn: int, n_pool: int) -> int:
    other = drawn + (mix((node.salt << 31) + drawn) * (n_pool - drawn) >> 31)
    work.pool[drawn], work.pool[other] = work.pool[other], work.pool[drawn]
    return int64(work.pool[drawn])


@inline
def _list_lane(work: Work, n_lanes: int, number: int, column: int) -> int:
    work.lanes[n_lanes], work.lane_columns[n_lanes] = number, column
    return n_lanes + (number >= 0)


@inline
def lane_start(ranks: Ranks, number: int) -> int:
    """Where in `tiles` a lane's rank of row 0 is."""
    return (number & -LANES) * ranks.n_rows + (number & (LANES - 1))


@inline
def _copy_tile(ranks: Ranks, work: Work, node: Node, first: int) -> tuple[Any, Any]:
    """Fill `tile` with the node's rows of one prepared tile. Returns each lane's lowest and highest rank."""
    low, high = splat(2**31 - 1), splat(0)
    ahead = LANES * ranks.n_rows if first + LANES < ranks.n_lanes and node.size < _CACHED_ROWS else 0
    for position in range(node.size):
        at = first * ranks.n_rows + int64(work.rows[node.start + position]) * LANES
        row = load(ranks.tiles, at)
        prefetch(ranks.tiles, at + ahead)
        store(work.tile, position * LANES, row)
        low, high = minimum(low, row), maximum(high, row)
    return low, high


@inline
def _gather_tile(ranks: Ranks, work: Work, node: Node, first: int, n_lanes: int) -> tuple[Any, Any]:
    """As `_copy_tile`, for lanes from anywhere."""
    for position in range(node.size):
        store(work.tile, position * LANES, splat(0))
    for number in range(min(LANES, n_lanes - first)):
        start = lane_start(ranks, work.lanes[first + number])
        for position in range(node.size):
            row = int64(work.rows[node.start + position])
            work.tile[position * LANES + number] = ranks.tiles[start + row * LANES]
    low, high = splat(2**31 - 1), splat(0)
    for position in range(node.size):
        row_ranks = load(work.tile, position * LANES)
        low, high = minimum(low, row_ranks), maximum(high, row_ranks)
    return low, high


@section
def _search_tile(task: Task, work: Work, node: Node, first: int, low: Any, high: Any, best: Split) -> Split:
    span, n_bins, width = int64(largest(high - low)), 0, splat(1)
    if node.size <= _FEW_ROWS or span <= _FEW_VALUES:
        all_cuts, n_cuts, stride = sum_by_comparing(task, work, node, low, span)
    else:
        n_bins = min(MAX_BINS, 8 + int(3 * node.size / (node.outputs + 10)))
        width, n_bins = sum_by_bins(task, work, node, low, high, n_bins)
        all_cuts, n_cuts, stride = work.cuts, n_bins - 1, n_bins * LANES

    gains, cuts = splat(NO_GAIN), low
    for at in range(0, n_cuts * LANES, LANES):
        cut = load(all_cuts, at)
        value = gain(task, work, node, work.sums, at, stride, load_float(work.sums, at, gains))
        better = (value > gains) & (cut < high)
        gains, cuts = where(better, value, gains), where(better, cut, cuts)
    scores = score(node, load(work.lane_columns, first), gains)
    top = largest(scores)
    if top > best.score:
        number = lowest_bit(bits(scores == top))
        column, chosen = int64(work.lane_columns[first + number]), int64(work.lanes[first + number])
        best = Split(top, column, chosen, int64(lane(cuts, number)))
    if bits(width > 1):
        best = refine(task, work, node, first, low, width, n_bins, best)
    return best
