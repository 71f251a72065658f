"""Stage 1, once for all trees: turn each column into ranks, and interleave them as tiles."""

import numpy as np

from bagging._learners.tree.engine.grow.periods import period_of
from bagging._learners.tree.engine.grow.sort import DIGITS, sort_rows
from bagging._learners.tree.engine.grow.state import MAX_BINS, Ranks
from bagging._learners.tree.engine.grow.work import aligned
from bagging._learners.tree.engine.simd.lanes import largest
from bagging._learners.tree.engine.simd.memory import load
from bagging._learners.tree.engine.simd.pointers import bare, prefetch
from bagging._learners.tree.engine.simd.vectors import LANES, maximum, minimum, splat, to_float, to_int, where
from bagging._util.arrays import read_only
from bagging._util.kernel import kernel, step
from bagging._util.threads import map_in_threads
from bagging._util.types import Array, Bools, Floats

_CELLS_PER_THREAD = 50_000
_MIN_COUNTED_RANKS = 5


def rank_columns(X: Floats, is_category: Bools, order: Array, threads: int) -> Ranks:
    """Prepare a C-ordered table whose categories are level numbers, and whose missing values are NaN."""
    n_rows, n_columns = X.shape
    threads = min(threads, 1 + X.size // _CELLS_PER_THREAD)
    flat = read_only(X.reshape(-1))
    numbers = np.flatnonzero(~is_category).astype(np.int32)
    by_column = np.empty((n_columns, n_rows), np.int32)
    distinct, has_missing = np.zeros(n_columns, np.int32), np.zeros(n_columns, bool)

    def rank(columns: Array) -> None:
        values = np.empty((len(columns), n_rows + LANES))
        keys, spare = np.empty((2, n_rows), np.int64)
        counters = np.empty(max(n_rows + 2, DIGITS), np.int32)
        _rank_numbers(flat, columns, values, by_column, distinct, has_missing, keys, spare, counters)

    together = max(1, min(2**20 // n_rows, max(2**16 // n_rows, LANES)))
    n_parts = threads * -(-len(numbers) // (together * threads))
    map_in_threads(rank, [part for part in np.array_split(numbers, n_parts or 1) if len(part)], threads)

    for column in np.flatnonzero(is_category):
        by_column[column] = np.nan_to_num(X[:, column] + 1)
        distinct[column], has_missing[column] = by_column[column].max(), not by_column[column].all()

    # Columns of one kind and with about as many values share a tile, because a tile is searched in one way.
    varying = np.flatnonzero(distinct + has_missing > 1)
    varying = varying[np.argsort(-distinct[varying], kind="stable")]
    groups = [varying[is_category[varying] == kind] for kind in (False, True)]
    by_tile = [own[at : at + LANES] for own in groups for at in range(0, len(own), LANES)]
    periods = np.array([period_of(len(own)) for own in by_tile], np.int64)
    places, lane_of = np.full((len(by_tile), LANES), -1, np.int32), np.full(n_columns, -1, np.int32)
    for tile, (own, period) in enumerate(zip(by_tile, periods, strict=True)):
        places[tile].reshape(-1, period)[:, : len(own)] = own
        lane_of[own] = range(tile * LANES, tile * LANES + len(own))
    column_of, first_category = places.reshape(-1), -(-len(groups[0]) // LANES) * LANES
    n_lanes, is_short = len(column_of), bool(distinct.max() < 2**16)
    halves, mask = (1, 2**16 - 1) if is_short else (2, -1)
    tiles = aligned((n_lanes * n_rows + LANES) * halves, np.uint16)
    own = tiles if is_short else tiles.view(np.int32)
    map_in_threads(
        lambda first: _interleave(by_column, order, column_of, first, own), range(0, n_lanes, LANES), threads
    )
    # A tile's first column has its most values. With very few, comparing is quicker than counting.
    most = distinct[column_of[::LANES]] + 1
    count_ranks = most * (most > _MIN_COUNTED_RANKS) * (most <= MAX_BINS) * ~is_category[column_of[::LANES]]
    count_at = np.where(count_ranks > 0, LANES * (np.cumsum(count_ranks) - count_ranks), -1)
    return Ranks(
        n_rows, n_lanes, first_category, tiles, tiles.view(np.int32), halves, mask, column_of, periods,
        lane_of, count_ranks.astype(np.int64), count_at, LANES * int(count_ranks.sum()),
    )  # fmt: skip


@kernel
def _rank_numbers(
    X: Floats, columns: Array, values: Floats, by_column: Array, distinct: Array, has_missing: Bools,
    keys: Array, spare: Array, counters: Array,
) -> None:  # fmt: skip
    """Ranks are from 1, equal for equal values and 0 for missing ones, which `values` holds as infinity."""
    n_columns, n_rows = by_column.shape
    copies, ranks, counts = bare(values), bare(by_column), bare(counters)
    _copy_columns(bare(X), n_rows, n_columns, bare(columns), len(columns), copies)
    for k in range(len(columns)):
        column, start, first = columns[k], k * (n_rows + LANES), columns[k] * n_rows
        low, high, has_missing[column], is_whole = _survey(copies, start, n_rows)
        if is_whole & (low <= high) & (high - low < n_rows):
            distinct[column] = _rank_by_counting(copies, start, n_rows, low, high, ranks, first, counts)
        else:
            rows = sort_rows(copies, start, n_rows, bare(keys), bare(spare), counts)
            distinct[column] = _rank_sorted(copies, start, n_rows, rows, ranks, first)


@step
def _copy_columns(X: Floats, n_rows: int, n_columns: int, columns: Array, count: int, values: Floats) -> None:
    for row in range(n_rows + LANES):  # the last row fills the last vector
        at = minimum(row, n_rows - 1) * n_columns
        prefetch(X, minimum(row + 16, n_rows - 1) * n_columns + columns[count - 1])
        for k in range(count):
            value = X[at + columns[k]]
            values[k * (n_rows + LANES) + row] = where(value == value, value, np.inf)


@step
def _survey(values: Floats, start: int, n_rows: int) -> tuple[float, float, bool, bool]:
    """A column's lowest and highest value, whether any is missing, and whether the others all fit int32."""
    lows, highs, gaps, fractions = splat(np.inf), splat(-np.inf), splat(-np.inf), splat(0.0)
    for at in range(start, start + n_rows, LANES):
        x = load(values, at)
        lows, highs, gaps = minimum(lows, x), maximum(highs, where(x < np.inf, x, highs)), maximum(gaps, x)
        small = where((x > -(2.0**31)) & (x < 2.0**31), x, 0.0)
        fractions = where(to_float(to_int(small)) == small, fractions, 1.0)
    low, high = -largest(0.0 - lows), largest(highs)
    return low, high, largest(gaps) == np.inf, (largest(fractions) == 0) & (low > -(2**31)) & (high < 2**31)


@step
def _rank_by_counting(
    values: Floats, start: int, n_rows: int, low: float, high: float, ranks: Array, first: int, rank_of: Array
) -> int:
    """As `_rank_sorted`, for whole numbers that span less than there are rows."""
    span = to_int(high - low) + 2
    for at in range(span):
        rank_of[at] = 0
    for row in range(n_rows):
        value = values[start + row]
        ranks[first + row] = to_int(where(value < np.inf, value - low + 1, 0.0))
        rank_of[ranks[first + row]] = 1
    rank_of[0] = 0
    for at in range(1, span):
        rank_of[at] += rank_of[at - 1]
    for row in range(n_rows):
        ranks[first + row] = rank_of[ranks[first + row]]
    return rank_of[span - 1]


@step
def _rank_sorted(values: Floats, start: int, n_rows: int, rows: Array, ranks: Array, first: int) -> int:
    """Ranks go to `first` on. Returns the highest."""
    rank, last = 0, -np.inf
    for at in range(n_rows):
        value = values[start + rows[at]]
        rank += (last < value) & (value < np.inf)
        ranks[first + rows[at]], last = where(value < np.inf, rank, 0), value
    return rank


@kernel
def _interleave(by_column: Array, order: Array, column_of: Array, first: int, tiles: Array) -> None:
    n_rows, tile = len(order), bare(tiles)
    ranks, rows, columns = bare(by_column), bare(order), bare(column_of)
    for start in range(0, n_rows, 512):
        for lane in range(first, first + LANES):
            # Padding is a copy, since adding all rows to one bin is slow.
            own = where(columns[lane] >= 0, columns[lane], columns[first]) * n_rows
            at = first * n_rows + lane - first
            for row in range(start, minimum(start + 512, n_rows)):
                tile[at + row * LANES] = ranks[own + rows[row]]
