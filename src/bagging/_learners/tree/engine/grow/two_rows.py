"""A short cut for extra trees on numbers, a third of whose splits part just two rows.

Every cut between two rows gains the same, so nothing is summed. The seed picks the column and the threshold
as it does in `random_cuts.py`.
"""

from typing import Any

from numba import int64

from bagging._learners.tree.engine.grow.criteria.gain import scramble
from bagging._learners.tree.engine.grow.random_cuts import cut_between
from bagging._learners.tree.engine.grow.search.best_split import draw_column
from bagging._learners.tree.engine.grow.state import HEAVIER, Matrix, Problem
from bagging._learners.tree.engine.grow.work import Work
from bagging._learners.tree.engine.simd.vectors import maximum, minimum, where
from bagging._util.kernel import inline


def suits(matrix: Matrix, problem: Problem) -> bool:
    """Tell whether all columns are numbers without gaps, and no rule needs the gain or the sides' sizes."""
    is_plain = not (matrix.is_category.any() or matrix.has_missing.any())
    needs_gain = problem.min_gain or problem.max_leaves
    needs_sizes = problem.min_split > 2 or problem.min_leaf > 1 or problem.min_share
    return is_plain and problem.n_outputs == 1 and not (needs_gain or needs_sizes)


@inline
def split_two_rows(
    matrix: Matrix, problem: Problem, work: Work, record: Any, split: Any, seed: int, n_pool: int
) -> bool:
    """Search and partition a node of two rows. Return False if it has to be a leaf."""
    rows = work.tree.rows
    first = rows[record.start]
    second = rows[record.start + 1]
    if problem.targets[first] == problem.targets[second] or record.depth >= problem.max_depth:
        return False
    first_at = int64(matrix.order[first]) * matrix.n_columns
    second_at = int64(matrix.order[second]) * matrix.n_columns
    best_luck = -1
    best_column = 0
    done = 0
    while done < n_pool and best_luck < 0:
        wanted = minimum(done + problem.max_features, n_pool)
        for turn in range(done, wanted):
            column = draw_column(work, seed, turn, n_pool)
            varies = matrix.X[first_at + column] != matrix.X[second_at + column]
            luck = where(varies, scramble(column + seed), -1)
            best_column = where(luck > best_luck, column, best_column)
            best_luck = maximum(luck, best_luck)
        done = wanted
    if best_luck < 0:
        return False
    x = matrix.X[first_at + best_column]
    y = matrix.X[second_at + best_column]
    split.value = cut_between(minimum(x, y), maximum(x, y), best_luck)[0]
    rows[record.start] = where(x < y, first, second)
    rows[record.start + 1] = where(x < y, second, first)
    record.weight = work.tree.weights[first] + work.tree.weights[second]
    record.column = best_column
    record.missing = HEAVIER
    record.middle = record.start + 1
    record.below = -1
    return True
