"""A tree's time on a category of 2,000 levels, as the classes grow tenfold and tenfold again.

More classes make a deeper tree, and a row is searched once for each split on its way down.
"""

from functools import partial

import numpy as np
from timing import best_times, print_header, print_row

from bagging import TreeClassifier

LEVELS, CLASSES = 2000, (5, 50, 500)


def learning_set(n_rows, n_classes):
    """Each level has a class of its own, which four in five of its rows take."""
    random = np.random.default_rng(0)
    levels, own = random.integers(0, LEVELS, n_rows), random.integers(0, n_classes, LEVELS)
    y = np.where(random.random(n_rows) < 0.8, own[levels], random.integers(0, n_classes, n_rows))
    return np.column_stack([levels, random.normal(size=(n_rows, 3))]), y


def table(sizes=(20_000, 200_000)):
    print_header("Rows", "Classes", "Fit, s", "Growth", "Mean depth", "ns for each row and split")
    for n_rows in sizes:
        trees = {k: TreeClassifier(categorical_features=[0], random_state=0) for k in CLASSES}
        times = best_times({k: partial(trees[k].fit, *learning_set(n_rows, k)) for k in CLASSES}, repeats=2)
        for k, own in times.items():
            nodes, growth = trees[k].tree_, f"{own / times[k // 10]:.1f}x" if k // 10 in times else ""
            visits = nodes.n_node_samples[nodes.children_left > 0].sum()
            print_row(
                f"{n_rows:,}", k, f"{own:.2f}", growth, round(visits / n_rows), round(own / visits * 1e9)
            )
