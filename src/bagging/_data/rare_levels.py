"""For `min_category_size="auto"`: which levels of only a few rows a model keeps.

Thirty varieties in four plots each are worth learning. People's names are not, and should stay out of a
model's file. The target tells them apart: a column keeps its levels of two to four rows only if the rows of
such a level agree with each other. Rows of one group, and copies of a row, are no evidence.
"""

import numpy as np

from bagging._data.categories import is_scale
from bagging._data.columns import Encoded
from bagging._data.derived import Input, Learning, LevelRows, Scores, by_level
from bagging._util.phrases import MIN_LEVEL_ROWS
from bagging._util.types import Bools

_LONGEST_LABEL = 40  # characters; a longer text is kept only if enough rows have it


def without_idle_levels(encoded: Encoded, learning: Learning) -> Encoded:
    """Turn the rare levels that say nothing about the target into missing values."""
    columns, matrix = encoded
    for column in learning.inputs:
        if not column.levels:
            continue
        is_idle = _idle_levels(column, len(columns.rare[column.position]) if columns.rare else 0, learning)
        if is_idle.any():
            matrix = matrix.copy() if matrix is encoded.matrix else matrix
            positions = np.where(is_idle, np.nan, np.cumsum(~is_idle) - 1)
            matrix[:, column.position] = by_level(positions, column)
            columns = columns.without_levels(column.position, is_idle)
    return Encoded(columns, matrix)


def _idle_levels(column: Input, n_single: int, learning: Learning) -> Bools:
    codes = column.numbers[~np.isnan(column.numbers)].astype(np.intp)
    is_rare = np.bincount(codes, minlength=len(column.levels)) < MIN_LEVEL_ROWS
    if not is_rare.any() or is_scale(column.order()):
        return np.zeros_like(is_rare)
    if n_single > len(codes):  # names, ids or free text, whichever way the few that repeat fall
        return is_rare
    levels = LevelRows.of(column, learning)
    rare = levels.only(is_rare[levels.codes])
    is_prose = np.array([len(str(level)) > _LONGEST_LABEL for level in column.levels])
    return is_rare & is_prose if rare.differing(Scores.of(learning).values) else is_rare
