"""Categories that were split as numbers: those with a monotone constraint, or in scikit-learn's tree."""

from collections.abc import Mapping

import numpy as np

from bagging._learners.tree.engine.layout import CATEGORY, Tree, pack_subset
from bagging._learners.tree.view import TreeView
from bagging._util.types import Floats


def cuts_to_subsets(view: TreeView, numbers: Mapping[int, Floats]) -> Tree:
    """The same tree with subsets on these columns, whose levels stood for the given numbers or for NaN."""
    nodes, subsets, end = view.tree.nodes.copy(), [view.tree.subsets], len(view.tree.subsets)
    for node in np.flatnonzero(np.isin(view.feature, list(numbers))):
        own, threshold = numbers[view.feature[node]], view.threshold[node]
        apart = own > threshold if view.missing_go_to_left[node] else own <= threshold
        subsets.append(pack_subset(np.flatnonzero(apart)))
        nodes["value"][node], end = end, end + len(subsets[-1])
        nodes["test"][node] |= CATEGORY
    return view.tree._replace(nodes=nodes, subsets=np.concatenate(subsets))
