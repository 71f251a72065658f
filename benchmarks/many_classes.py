"""A tree's time on a category of 2,000 levels, as the classes grow tenfold and tenfold again."""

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
    print_header("Rows", "Classes", "Fit, s", "Over a tenth of the classes")
    tree = TreeClassifier(categorical_features=[0], random_state=0)
    for n_rows in sizes:
        times = best_times({k: partial(tree.fit, *learning_set(n_rows, k)) for k in CLASSES}, repeats=2)
        for k, own in times.items():
            growth = f"{own / times[k // 10]:.1f}x" if k // 10 in times else ""
            print_row(f"{n_rows:,}", k, f"{own:.2f}", growth)
