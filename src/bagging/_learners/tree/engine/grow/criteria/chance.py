"""For `max_categories="auto"`: the part of a category's gain in a node that is more than chance.

Among many levels, some subset always fits the noise. With a branch for each level, the squared error would
fall by the sum of d^2 / w over the levels, where d sums a level's weighted residuals. Each d^2 is made of the
rows' own squares, which are there for any labels, and of products of two rows, which average to zero unless
the levels differ. So the own squares' share of that fall is what chance explains, for any weights and any
spread of the noise. The best subset's gain is lowered by that share, under every criterion.

Such a split can still be the best of the few columns that a node drew. So where many levels differ no more
than by chance, they are cut in a random order, which fits as little noise as a number does.
"""

from bagging._learners.tree.engine.grow.criteria.gain import mix
from bagging._learners.tree.engine.grow.state import WEIGHT, Node, Problem
from bagging._learners.tree.engine.grow.work import Work
from bagging._util.kernel import inline, step

_MANY_LEVELS = 16
_DEVIATIONS = 2.0  # of the fall under chance, which is about chi-squared


@step
def share_beyond_chance(
    problem: Problem, work: Work, node: Node, n_levels: int, n_stats: int, fall: float
) -> float:
    """Find the factor on the gains of the listed levels, which with a branch each would gain `fall`."""
    purity = 0.0
    for k in range(node.outputs):
        purity += work.node.shares[k] * work.node.shares[k]
    own_squares = 0.0
    for position in range(node.size):
        square = 0.0
        if problem.has_labels:
            weight = float(work.node.amounts[position])
            square = weight * weight * (1 - 2 * work.node.shares[work.node.slots[position]] + purity)
        else:
            for k in range(node.outputs):
                residual = float(work.node.amounts[(1 + k) * node.size + position])
                square += residual * residual
        own_squares += square / work.levels.sums[work.tree.spare[position] * n_stats + WEIGHT]
    chance = own_squares * (n_levels - problem.free_levels) / n_levels
    return 1 - chance / fall if fall > chance else 0.0


@inline
def is_like_noise(problem: Problem, n_levels: int, share: float) -> bool:
    """Tell, from `share_beyond_chance`, whether many levels differ only as chance would make them."""
    reach = 1 + _DEVIATIONS * (2 / n_levels) ** 0.5
    return n_levels > _MANY_LEVELS and (1 - share) * reach * n_levels > max(n_levels - problem.free_levels, 0)


@step
def order_at_random(work: Work, node: Node, n_levels: int) -> None:
    """Fill `means` with random numbers, which are new in each node."""
    for index in range(n_levels):
        work.levels.means[index] = mix((node.seed << 31) + work.levels.present[index])
