"""The sum over leaves from which survival curves are made."""

from bagging._util.kernel import kernel
from bagging._util.types import Array, Floats, Ints


@kernel
def add_leaves(
    starts: Ints, exits: Array, weights: Floats, leaves: Ints, shares: Floats, counts: Floats
) -> None:
    """Add to each row's counts the weights of its leaves' exits, times its shares of those leaves."""
    for row in range(leaves.shape[0]):
        for tree in range(leaves.shape[1]):
            leaf = leaves[row, tree]
            share = shares[row, tree]
            for place in range(starts[leaf], starts[leaf + 1]):
                counts[row, exits[place]] += share * weights[place]
