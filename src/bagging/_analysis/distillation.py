"""`distill`: one small tree that imitates a bag.

On its own learning rows a bag repeats y. So the tree learns from synthetic rows that the bag labels, each a
cross of two near neighbours (Bucila, Caruana and Niculescu-Mizil 2006).
"""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from bagging._analysis.mixing import Mixer
from bagging._analysis.out_of_bag_data import bag_of
from bagging._data import Columns, Encoded, as_table, take_rows
from bagging._ensemble import Ensemble, read_seed, unwatched
from bagging._learners.tree import TreeClassifier, TreeRegressor, TreeView
from bagging._util.arguments import is_whole, refusal
from bagging._util.types import Array, Floats, Ints, Table

_PER_ROW = 50
_SYNTHETIC_ROWS = (4000, 40_000)  # least and most
_MAX_CELLS = 2**23  # which come before that least, down to `_FEWEST_ROWS`
_FEWEST_ROWS = 300
_MAX_PARENTS = 3000
_NEIGHBOURS = 10
_MAX_LEVELS = 20  # of a column, that are told apart in distances
_HELD_OUT = 0.2
_MOVED = 0.002  # of the rows on the smaller side of a threshold


def distill(model: Any, X: Table, max_leaves: int = 16, *, random_state: Any = 0) -> Any:
    """One readable tree that imitates a fitted bag.

    Parameters
    ----------
    model : bag, forest or automatic bag
        Fitted to a table.
    X : table
        Rows like those on which the tree should agree with the bag. They need no labels.
    max_leaves : int, default=16
        The most leaves. Splits that change no prediction are removed.
    random_state : int, RandomState or Generator, default=0
        Seeds the synthetic rows.

    Returns
    -------
    TreeClassifier or TreeRegressor
        Read it with `export_text()`. Its `fidelity_` is the share of held-out synthetic rows on which it
        agrees with the bag or, for regression, its R² against the bag's predictions.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from bagging import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RandomForestClassifier(random_state=0).fit(X, y)
    >>> tree = distill(model, X, max_leaves=3)
    >>> tree.get_n_leaves(), tree.fidelity_ > 0.9
    (3, True)
    """
    bag, X = bag_of(model), as_table(X)
    if not is_whole(max_leaves) or max_leaves < 2:
        raise refusal("max_leaves", max_leaves, "a whole number of at least 2")
    bag.check_columns()
    bag.task.refuse_several_labels("distill")
    X = X if bag.columns else bag.header.align(X)
    rng = np.random.default_rng(read_seed(random_state))
    columns, matrix = as_matrix(bag, X)
    rows, partners = _neighbour_pairs(columns, matrix, rng)
    if bag.columns is None:
        synthetic = Mixer(X, X, None).cross(rows, partners, rng)
        with unwatched():
            labels = model.predict(synthetic)
        synthetic = columns.encode(synthetic)
    else:
        synthetic = Mixer(matrix, matrix, columns).cross(rows, partners, rng)
        labels = bag.predictions(bag.outputs(bag.columns.picker(columns)(synthetic), model.n_jobs))
    return _imitate(bag, columns, synthetic, labels, max_leaves, int(rng.integers(2**31)))


def as_matrix(bag: Ensemble, X: Table) -> tuple[Columns, Any]:
    """X as the package's learners read it: as the members do, if they are such."""
    if bag.columns:
        columns = bag.columns.covering()
        return columns, bag.encode(X) if columns is bag.columns else columns.encode(X)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return Columns.learn(X)


def _neighbour_pairs(columns: Columns, matrix: Any, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """For each synthetic row, a real one and one of its neighbours."""
    from sklearn.neighbors import NearestNeighbors

    n_rows, width = (
        matrix.shape[0],
        matrix.nnz // matrix.shape[0] if sparse.issparse(matrix) else matrix.shape[1],
    )
    size = max(
        min(int(np.clip(_PER_ROW * n_rows, *_SYNTHETIC_ROWS)), _MAX_CELLS // (width + 1)), _FEWEST_ROWS
    )
    parents = rng.choice(n_rows, min(n_rows, _MAX_PARENTS), replace=False)
    points = _points(columns, take_rows(matrix, parents))
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(parents)), algorithm="brute").fit(points)
    neighbours = search.kneighbors(points, return_distance=False)
    chosen = rng.integers(len(parents), size=size)
    return parents[chosen], parents[neighbours[chosen, rng.integers(neighbours.shape[1], size=size)]]


def _points(columns: Columns, matrix: Any) -> Any:
    """Coordinates in which every column counts about the same."""
    if sparse.issparse(matrix):
        return matrix
    is_category = columns.is_category
    numbers = np.ma.masked_invalid(matrix[:, ~is_category])
    if numbers.size:
        numbers /= np.abs(numbers).max(axis=0)  # which keeps the squares in range
        numbers = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)
    if not is_category.any():
        return numbers.filled(0)
    encoder = OneHotEncoder(max_categories=_MAX_LEVELS, sparse_output=False)
    return np.hstack([numbers.filled(0), encoder.fit_transform(matrix[:, is_category])])


def _imitate(bag: Ensemble, columns: Columns, matrix: Any, labels: Array, max_leaves: int, seed: int) -> Any:
    categories = np.flatnonzero(columns.is_category).tolist()  # target means are split as numbers
    tree: Any = TreeClassifier(prune="learning_set") if bag.task.classify else TreeRegressor()
    tree.set_params(
        max_leaf_nodes=max_leaves,
        categorical_features=categories or "from_dtype",
        min_category_size=1,
        max_categories=None,  # the bag's answers hold no noise
        random_state=seed,
    )
    # Rows of no weight name every class, so that the tree numbers them as the bag does.
    n_held = int(_HELD_OUT * len(labels))
    turns = np.arange(bag.task.n_outputs)
    padding = take_rows(matrix, 0 * turns)
    padding_labels = bag.task.classes[turns % bag.task.n_outputs] if bag.task.classify else labels[0 * turns]
    stack: Any = sparse.vstack if sparse.issparse(matrix) else np.vstack
    weights = np.repeat([0, 1], [len(turns), len(labels) - n_held])
    rows = Encoded(columns, stack([padding, matrix[n_held:]]))
    tree.fit(rows, np.concatenate([padding_labels, labels[n_held:]]), weights)
    if not sparse.issparse(matrix):
        view = tree._members.view(0)
        tree._members = replace(
            tree._members, trees=[view.with_thresholds(_rounded(view, columns, matrix[n_held:]))]
        )
    tree.fidelity_ = float(tree.score(Encoded(columns, matrix[:n_held]), labels[:n_held]))
    return tree


def _rounded(tree: TreeView, columns: Columns, matrix: Floats) -> dict[int, float]:
    """Each threshold with the fewest digits with which hardly any row changes sides."""
    thresholds = {}
    for node in np.flatnonzero(tree.is_split).tolist():
        value, column = tree.threshold[node], tree.feature[node]
        if column >= len(columns.kinds) or columns.kinds[column] == "number":
            cells = np.ascontiguousarray(matrix[:, column])
            n_below, n_above = np.count_nonzero(cells <= value), np.count_nonzero(cells > value)
            thresholds[node] = next(
                short
                for short in (float(f"{value:.{digits}g}") for digits in range(1, 18))
                if abs(np.count_nonzero(cells <= short) - n_below) <= _MOVED * min(n_below, n_above)
            )
    return thresholds
