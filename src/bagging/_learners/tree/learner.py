"""The trees behind the learner seam."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import clone

from bagging._core import Task
from bagging._data import MANY_LEVELS, Columns, Encoded, Encoding, PreparedData
from bagging._learners.base import Draw, Learner, features_of, read_min_category_size
from bagging._learners.tree.constraints import constrained_columns, read_directions
from bagging._learners.tree.estimators import TreeClassifier, TreeRegressor
from bagging._learners.tree.forest import Forest
from bagging._learners.tree.grower import Grower
from bagging._learners.tree.pruning import FOLDS, PruningGrower, is_pruned
from bagging._learners.tree.rules import check_poisson, count, read_rules
from bagging._learners.tree.sklearn_grower import SklearnGrower
from bagging._learners.tree.weights import RowWeights, restore_scale
from bagging._util.arguments import is_auto
from bagging._util.messages import remedy
from bagging._util.types import Table
from bagging._util.words import listing

# Between two batches Python runs on cold caches, which costs as much as a tree of a few thousand rows.
_ROWS_PER_BATCH = 2**17
_CELLS_PER_BATCH = 2**22
_TOO_MANY_FOR_SUBSETS = 100  # levels


class TreeLearner(Learner):
    """Ranks the columns once, and grows a tree for each draw."""

    members = Forest
    takes_several_labels = True
    spreads_like_target = True

    def __init__(self, estimator: Any, prepared: PreparedData, threads: int) -> None:
        super().__init__(estimator, prepared, threads)
        self.target = target = prepared.target
        n_rows, n_columns = self.data.shape
        rules = read_rules(estimator, n_rows, n_columns)
        if rules.criterion == "poisson":
            check_poisson(target.values)
        directions = read_directions(estimator.monotonic_cst, self.columns, self.task)
        self.row_weights = RowWeights(getattr(estimator, "class_weight", None), target)
        n_cells = n_rows * rules.max_features + n_columns  # that a tree reads at its root, and its pool
        self.batch_size = max(min(_ROWS_PER_BATCH // n_rows, _CELLS_PER_BATCH // n_cells), 1)
        encoded = Encoded(self.columns, self.data)
        self.grower: Grower | SklearnGrower = (
            SklearnGrower(encoded, target, rules, directions)
            if sparse.issparse(self.data) or rules.criterion == "absolute_error"
            else Grower(prepared, encoded, rules, directions, threads)
        )
        self._grow = self.grower.grow
        if is_pruned(estimator):
            chances: Any = np.ones(n_rows) if prepared.weights is None else prepared.weights
            [everyone], _ = self.row_weights.of([Draw(chances, None, 0)])
            pruner = PruningGrower(self.grower, estimator, self.data, target, everyone, self.batch_size)
            self._grow = pruner.grow
            if estimator.prune == "cv":
                self.batch_size = max(self.batch_size // FOLDS, 1)

    @classmethod
    def encoding(cls, estimator: Any) -> Encoding:
        return Encoding(
            estimator.categorical_features,
            read_min_category_size(estimator),
            _max_categories(estimator),
            constrained=constrained_columns(estimator.monotonic_cst),
        )

    @classmethod
    def sees_all_rows(cls, estimator: Any) -> bool:
        return isinstance(estimator.prune, str) and estimator.prune == "learning_set"

    @classmethod
    def caution(cls, estimator: Any, columns: Columns) -> str | None:
        if estimator.max_categories is not None or not (
            names := columns.with_more_levels(_TOO_MANY_FOR_SUBSETS)
        ):
            return None
        return (
            f"Column {listing(names)} has over {_TOO_MANY_FOR_SUBSETS} levels. Some subset of so many always "
            "fits the noise, which costs accuracy. "
            + remedy("Give the tree `max_categories`", max_categories="auto")
            + ", or drop the column."
        )

    @classmethod
    def for_partitions(cls, estimator: Any, n_rows: int, n_columns: int) -> Any:
        """Shares of the rows are of the whole table, which a member never sees, so they become counts."""
        rules = read_rules(estimator, n_rows, n_columns)
        counts = {"min_samples_leaf": rules.min_leaf, "min_samples_split": rules.min_split}
        shares = {name: n for name, n in counts.items() if not isinstance(getattr(estimator, name), int)}
        return clone(estimator).set_params(**shares)

    @classmethod
    def for_command(cls, name: str, X: Table, task_type: type[Task], *, min_category_size: int | str) -> Any:
        kind = task_type.choose(classification=TreeClassifier, regression=TreeRegressor)
        return kind(min_category_size=min_category_size)

    def fit(self, draws: Sequence[Draw]) -> Forest:
        features = [draw.features for draw in draws]
        seeds = [draw.seed for draw in draws]
        weights, factors = self.row_weights.of(draws)
        if features[0] is None or not self.columns.derived:
            trees = self._grow(weights, features_of(draws), seeds)
        else:  # the draws bring different numbers of derived columns
            pools = [self.columns.drawn(own)[None] for own in features]
            trees = [self._grow(weights[k : k + 1], pool, [seeds[k]])[0] for k, pool in enumerate(pools)]
        for tree, factor in zip(trees, () if factors is None else factors, strict=False):
            assert tree.statistics is not None
            restore_scale(tree.statistics.weights, factor)
        return Forest(self.template, self.columns, self.task, trees, features, seeds)

    def cancel(self) -> None:
        self.grower.cancel()


def _max_categories(tree: Any) -> int | str | None:
    most = tree.max_categories
    if is_auto(most):
        # scikit-learn's tree, which grows that criterion, does not discount a subset's chance gain.
        return MANY_LEVELS if tree.criterion == "absolute_error" else "auto"
    return None if most is None else count("max_categories", most, 1, ', "auto" or None')
