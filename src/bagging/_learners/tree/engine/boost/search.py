"""Stage 4: find a node's best split in its histogram.

With G and H for the sums of the gradients and the hessians, a side is worth G² / (H + l2), and a split gains
what its two sides are worth less what the node is. A side's rows are reckoned from its share of H.
"""

from typing import Any

from numba import float64, int64

from bagging._learners.tree.engine.boost.histograms import count_tiles
from bagging._learners.tree.engine.boost.sampling import uniform
from bagging._learners.tree.engine.boost.state import LOW_HALF, Rules, Table, Work
from bagging._learners.tree.engine.simd.lanes import bits, lane
from bagging._learners.tree.engine.simd.memory import load
from bagging._learners.tree.engine.simd.vectors import (
    LANES,
    maximum,
    minimum,
    splat,
    to_short,
    to_single,
    where,
)
from bagging._util.kernel import inline, step

_ROUNDING = 1 + 1e-5  # a split must be worth so many times its node, since the sums are float32
_PRIOR_ROWS = 10.0  # that pull a level's step towards its node's, when the levels are sorted
# By chance alone, the best subset gains 2/pi times the noise for each level on average, and seldom over 1. A
# column of numbers gains about as much as `_FREE_LEVELS` do, so only the rest is taken off.
_CHANCE_PER_LEVEL = 1.0
_FREE_LEVELS = 8


@step
def search_node(table: Table, rules: Rules, work: Work, node: int) -> None:
    """Write to the node's bud the best split on `rules.n_tried` of the tree's columns, drawn at random."""
    bud, scale = work.buds[node], work.scale[0]
    bud.gain = 0.0
    if bud.end - bud.start < 2 * rules.min_leaf or bud.depth >= rules.max_depth:
        return
    per_row = (bud.pair & LOW_HALF) / (bud.end - bud.start)
    least = (rules.min_leaf - 0.5) * per_row
    unsplit = _worth(bud.pair, scale.l2) * _ROUNDING
    n_wanted = rules.n_tried
    for tile in range(count_tiles(rules)):
        start = bud.histogram + work.tile_starts[tile]
        height = (work.tile_starts[tile + 1] - work.tile_starts[tile]) >> 3
        worths, cuts = _search_cuts(work, start, height, bud.pair, least)
        for place in range(tile * LANES, minimum(tile * LANES + LANES, rules.n_chosen)):
            if uniform(work) * (rules.n_chosen - place) >= n_wanted:
                continue
            n_wanted -= 1
            worth = float64(lane(worths, place & 7))
            cut = int64(lane(cuts, place & 7))
            source = table.sources[work.chosen[place]]
            if has_subsets(table, source):
                n_levels = sort_levels(work, node, start + (place & 7), table.sizes[source])
                worth, cut = _search_levels(work, start + (place & 7), n_levels, bud.pair, least)
                worth -= _CHANCE_PER_LEVEL * maximum(n_levels - _FREE_LEVELS, 0) * scale.noise
            if worth - unsplit > bud.gain:
                bud.gain = worth - unsplit
                bud.lane = place
                bud.cut = cut >> 1
                bud.missing_right = cut & 1


@inline
def has_subsets(table: Table, source: int) -> bool:
    """Tell whether a column is a category with splits that no cut of its bins gives."""
    return (table.is_category[source] > 0) & (table.sizes[source] > 3)


@inline
def _worth(pair: int, l2: float) -> float:
    gradient = float64(pair >> 32)
    return gradient * gradient / ((pair & LOW_HALF) + l2)


@inline
def _search_cuts(work: Work, start: int, height: int, pair: int, least: float) -> tuple[Any, Any]:
    """Return each lane's best worth, and twice its cut, plus 1 if the missing values go right."""
    sums, l2 = work.histograms, work.scale[0].l2
    missing = load(sums, start)
    best = to_single(splat(0))
    cuts = splat(0)
    for missing_right in range(1 + (bits(missing == 0) != 2**LANES - 1)):
        left = where(missing_right > 0, 0 - missing, 0)
        cut = splat(missing_right)
        for at in range(start, start + (height - 1) * LANES, LANES):
            left += load(sums, at)
            left_gradient = to_short(left >> 32)
            left_hessian = to_short(left)
            g_left = to_single(left_gradient)
            h_left = to_single(left_hessian)
            g_right = to_single((pair >> 32) - left_gradient)
            h_right = to_single((pair & LOW_HALF) - left_hessian)
            smaller = minimum(h_left, h_right)
            h_left += l2
            h_right += l2
            worth = (g_left * g_left * h_right + g_right * g_right * h_left) / (h_left * h_right)
            worth = where(smaller > least, worth, 0.0)
            cuts = where(worth > best, cut, cuts)
            best = maximum(worth, best)
            cut += 2
    return best, cuts


@step
def sort_levels(work: Work, node: int, start: int, size: int) -> int:
    """Sort the bins that have rows into `work.levels`, by their shrunken steps. Return how many there are."""
    bud, levels, keys = work.buds[node], work.levels, work.keys
    hessian = float64(bud.pair & LOW_HALF)
    mean = (bud.pair >> 32) / hessian
    prior = _PRIOR_ROWS * hessian / (bud.end - bud.start)
    n_levels = 0
    for level in range(size):
        pair = work.histograms[start + level * LANES]
        if pair:
            key = ((pair >> 32) - mean * (pair & LOW_HALF)) / ((pair & LOW_HALF) + prior)
            at = n_levels
            while at and keys[at - 1] > key:
                keys[at] = keys[at - 1]
                levels[at] = levels[at - 1]
                at -= 1
            keys[at] = key
            levels[at] = level
            n_levels += 1
    return n_levels


@inline
def _search_levels(work: Work, start: int, n_levels: int, pair: int, least: float) -> tuple[float, int]:
    """Return the best worth of a cut through the sorted levels, and twice that cut."""
    l2 = work.scale[0].l2
    best = 0.0
    cut = 0
    left = 0
    for at in range(n_levels - 1):
        left += work.histograms[start + work.levels[at] * LANES]
        worth = _worth(left, l2) + _worth(pair - left, l2)
        is_better = (worth > best) & (minimum(left & LOW_HALF, (pair - left) & LOW_HALF) > least)
        best = where(is_better, worth, best)
        cut = where(is_better, 2 * at, cut)
    return best, cut
