"""How a category acts through another column.

If the price matters more in some shops than in others, no shop's mean shows it. The slope on the price within
each shop does. That is the level's mean of a score: the target times the price's distance from the level's
mean price. So it is tested, shrunk and cross-fitted as any mean is.
"""

from typing import NamedTuple

import numpy as np

from bagging._core import FIXED_SEED
from bagging._data.derived.base import Input, Learning
from bagging._data.derived.level_sums import LevelRows, Scores, least_agreement
from bagging._util.types import Floats

FEW_LEVELS = 8  # which need nothing derived
_MAX_SLOPES = 3  # for one category
_MAX_PAIRS = 2000  # of a category and another column, that are tried
_MIN_TRIED = 16  # columns, for each category
_MAX_OUTPUTS = 4  # that are tried: the commonest classes, or the first targets
_SAMPLE_ROWS = 10_000  # on which the columns are tried
_SAMPLE_LEVEL_ROWS = 100
_MARGIN = 1  # standard errors more than a mean needs, since products have long tails
_TAIL = 0.025  # of the other column's values at each end, which are clipped


class Slope(NamedTuple):
    agreement: float
    output: int
    other: Input


def clearest_slopes(levels: LevelRows, learning: Learning, least_share: float) -> list[Slope]:
    """Pick the numbers, and the categories of two levels, whose slopes differ most clearly by level."""
    others = learning.shared("slope columns", lambda: _columns_to_try(learning))
    if not others:
        return []
    levels = _sample(levels)
    scores = Scores.of(learning)
    outputs = list(range(len(scores.values)))
    if learning.target.task.n_targets == 1:
        outputs.sort(key=lambda k: -scores.centres[k])
    targets = {k: scores.values[k, levels.rows] for k in outputs[:_MAX_OUTPUTS]}
    least = least_agreement(len(others) * len(targets)) + _MARGIN
    found = []
    for other in others:
        distances = distances_within(levels, other)
        agreements = {k: levels.agreement(slope_scores(levels, own, distances)) for k, own in targets.items()}
        best = max(agreements, key=agreements.__getitem__)
        if agreements[best] > least and _share_explained(levels, targets[best], distances) >= least_share:
            found.append(Slope(agreements[best], best, other))
    return sorted(found, key=lambda slope: -slope.agreement)[:_MAX_SLOPES]


def _columns_to_try(learning: Learning) -> list[Input]:
    """Keep those that go most with the target, if a wide table has too many pairs with its categories."""
    others = [other for other in learning.inputs if other.kind == "number" or len(other.levels) == 2]
    n_categories = sum(len(column.levels) > FEW_LEVELS for column in learning.inputs)
    most = max(_MAX_PAIRS // n_categories, _MIN_TRIED)
    if len(others) <= most:
        return others
    n_rows = len(learning.target)
    everyone = LevelRows.of(Input(0, "category", (0,), np.zeros(n_rows)), learning)
    targets = Scores.of(learning).values[:_MAX_OUTPUTS] * everyone.weights

    def strength(other: Input) -> float:
        distances = distances_within(everyone, other)
        return np.abs((targets * distances).sum(axis=1)).max() / (distances.std() or 1)

    return sorted(others, key=strength, reverse=True)[:most]


def distances_within(levels: LevelRows, other: Input) -> Floats:
    """Find each row's value less its level's mean, on a scale of about 1. A missing value gets 0."""
    values = other.numbers[levels.rows]
    is_present = ~np.isnan(values)
    present = np.sort(values[is_present & (levels.weights > 0)])
    if not len(present) or present[0] == present[-1]:
        return np.zeros(len(values))
    n_tail = int(_TAIL * len(present))
    low, high = present[[n_tail, -1 - n_tail]]
    if low == high:
        low, high = present[[0, -1]]
    halves = values.clip(low, high) / 2 - low / 2  # which cannot overflow
    scaled = np.nan_to_num(halves) / (high / 2 - low / 2)
    sizes = levels.sums(is_present)
    centres = levels.sums(scaled) / np.where(sizes > 0, sizes, 1)
    return np.where(is_present, scaled - centres[levels.codes], 0)


def slope_scores(levels: LevelRows, target: Floats, distances: Floats) -> Floats:
    """Score each row, so that a level's mean is its slope less the one that all levels share."""
    weighted = levels.weights * distances
    squares = (weighted * distances).sum() or 1
    shared = (weighted * target).sum() / squares
    return (target - shared * distances) * distances * (levels.weights.sum() / squares)


def _share_explained(levels: LevelRows, target: Floats, distances: Floats) -> float:
    """Estimate the share of the target's variance that a slope for each level adds to a shared one."""
    squares = levels.sums(distances * distances)
    products = levels.sums(target * distances)
    explained = (products**2 / np.where(squares > 0, squares, 1)).sum() - products.sum() ** 2 / squares.sum()
    return max(explained / levels.weights.sum(), 0)


def _sample(levels: LevelRows) -> LevelRows:
    """Keep some rows of each of the commonest levels, since the evidence lies in pairs of one level."""
    if len(levels.rows) <= _SAMPLE_ROWS:
        return levels
    sizes = np.bincount(levels.codes)
    draws = np.random.default_rng(FIXED_SEED).random(len(levels.rows))
    chosen = np.flatnonzero(draws * sizes[levels.codes] < _SAMPLE_LEVEL_ROWS)
    codes = levels.codes[chosen]
    return levels.only(chosen[np.lexsort((codes, -sizes[codes]))[:_SAMPLE_ROWS]])
