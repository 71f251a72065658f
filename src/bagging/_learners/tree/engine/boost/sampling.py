"""Stage 2: draw a tree's columns."""

from bagging._learners.tree.engine.boost.state import Rules, Table, Work
from bagging._learners.tree.engine.simd.vectors import LANES, maximum
from bagging._util.kernel import inline, step


@inline
def uniform(work: Work) -> float:
    """Draw a number from 0 to below 1, from the high bits of Knuth's linear congruential generator."""
    work.random[0] = work.random[0] * 6364136223846793005 + 1442695040888963407
    return ((work.random[0] >> 32) + 2**31) * 2.0**-32


@step
def draw_columns(table: Table, rules: Rules, work: Work) -> None:
    """Fill `work.chosen` in the table's order, and lay out a node's histogram for those columns."""
    n_drawn = 0
    height = 0
    for column in range(table.n_columns):
        if uniform(work) * (table.n_columns - column) < rules.n_chosen - n_drawn:
            tile = n_drawn >> 3
            height = maximum(height * (n_drawn & 7 > 0), table.sizes[table.sources[column]])
            work.tile_starts[tile + 1] = work.tile_starts[tile] + height * LANES
            work.chosen[n_drawn] = column
            n_drawn += 1
