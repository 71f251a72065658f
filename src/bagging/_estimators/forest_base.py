"""What the four forests share: they are bags that make their own tree from their own arguments."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from bagging._data import PreparedData, read_weights
from bagging._ensemble import Bag, ForestFit, Settings, write_bag
from bagging._estimators.base import BaseBagging
from bagging._estimators.classifier import BaggingClassifier
from bagging._estimators.regressor import BaggingRegressor
from bagging._learners.tree import leaves_of
from bagging._state import Writer
from bagging._util.threads import map_in_threads, thread_count
from bagging._util.types import Floats, Ints, Table


class BaseForest(BaseBagging):
    oob_score: Any
    min_samples_leaf: float
    _tree_options: ClassVar[dict[str, Any]] = {}  # that are no arguments of the forest
    _fit_type = ForestFit

    @property
    def estimator(self) -> Any:
        """The unfitted tree that the arguments describe."""
        names = [name for name in self.estimator_params if name != "random_state"]
        return self._tree(**self._tree_options, **{name: getattr(self, name) for name in names})

    @property
    def estimator_params(self) -> tuple[str, ...]:
        """The names of the arguments that belong to the trees."""
        return tuple(name for name in self._tree().get_params(deep=False) if name in vars(self))

    @property
    def n_outputs_(self) -> int:
        """The number of targets."""
        return self._fitted().task.n_targets

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in impurity, averaged over the trees.

        It favours columns with many values or levels, even noise. `bagging.out_of_bag` has an importance
        that does not.
        """
        trees = self._fitted().members
        total = np.sum([trees.importances(k) for k in range(len(trees))], axis=0)
        return total / (total.sum() or 1.0)

    @property
    def oob_score_(self) -> float:
        """Out-of-bag accuracy, R² or concordance, or what a function in `oob_score` makes of those rows."""
        return self._score(self._fitted())

    def apply(self, X: Table) -> Ints:
        """The leaf in which each row ends, in each tree.

        Parameters
        ----------
        X : table
            With the columns of the fit.

        Returns
        -------
        ndarray of shape (rows, trees)
            Numbers of nodes, as in each tree's `tree_`.
        """
        trees = self._fitted().members
        find = partial(leaves_of, data=trees.encode(X))
        return np.array(map_in_threads(find, trees.trees, thread_count(self.n_jobs))).T

    def decision_path(self, X: Table) -> tuple[Any, Ints]:
        """The nodes that each row passes.

        Parameters
        ----------
        X : table
            With the columns of the fit.

        Returns
        -------
        indicator : sparse matrix of shape (rows, nodes of all trees)
            1 where the row passes the node.
        starts : ndarray of shape (trees + 1,)
            Tree k has the columns from `starts[k]` to `starts[k + 1]`.
        """
        trees = self._fitted().members
        paths = [trees.view(k).paths(leaves) for k, leaves in enumerate(self.apply(X).T)]
        return sparse.hstack(paths, format="csr"), np.cumsum([0, *(path.shape[1] for path in paths)])

    def _arguments(self) -> dict[str, Any]:
        arguments = super()._arguments()
        del arguments["max_features"]  # the tree's, for each split
        return arguments | ({"oob_score": True} if callable(self.oob_score) else {})

    def _settings(self) -> Settings:
        # A tree takes it as a share, and is then one leaf. scikit-learn's forests refuse it too.
        if isinstance(self.min_samples_leaf, float | np.floating) and self.min_samples_leaf == 1:
            raise ValueError(
                "min_samples_leaf=1.0 is a share, and would put all rows into one leaf. For one row, pass 1."
            )
        return super()._settings()

    def _prepare(
        self, X: Table, y: Any, sample_weight: Any, groups: Any, params: dict[str, Any]
    ) -> PreparedData:
        data = super()._prepare(X, y, sample_weight, groups, params)
        return replace(data, count_multipliers=read_weights(sample_weight, len(data.target)))

    def _adopt(self, bag: Bag) -> Self:
        if callable(self.oob_score):
            self._score(bag)  # if it fails, the model stays as it was
        return super()._adopt(bag)

    def _write_fitted(self, out: Writer) -> dict[str, Any]:
        bag = self._bag.to_write(out)
        if bag.digest and not self._bag.digest and callable(self.oob_score) and hasattr(self, "oob_score_"):
            bag = replace(bag, digest=replace(bag.digest, own_score=float(self.oob_score_)))
        return write_bag(out, bag)

    def _score(self, bag: Bag) -> float:
        """As in scikit-learn, a function gets classes as their positions."""
        if not callable(self.oob_score) or np.isnan(bag.oob_score):
            return bag.oob_score
        if bag.digest and bag.digest.own_score is not None:
            return bag.digest.own_score
        sums, task = bag.out_of_bag(), bag.task
        rows = (sums.count > 0) & (bag.plan.row_weights() > 0)
        truth, outputs = sums.target.values[rows], task.squeezed(bag.oob_outputs[rows])
        if not task.classify:
            return self.oob_score(task.original(truth), outputs)
        if task.n_targets == 1:
            return self.oob_score(truth, outputs.argmax(axis=1))
        return self.oob_score(truth, np.column_stack([own.argmax(axis=1) for own in outputs]))


class ForestClassifier(BaseForest, BaggingClassifier):
    @property
    def oob_decision_function_(self) -> Floats:
        """(rows, classes) of out-of-bag probabilities; NaN for a row that was never left out.

        With several targets it is (rows, classes, targets), and 0 past a target's own classes.
        """
        if not isinstance(parts := super().oob_decision_function_, list):
            return parts
        most = max(self.n_classes_)
        return np.stack([np.pad(part, [(0, 0), (0, most - part.shape[1])]) for part in parts], axis=-1)


class ForestRegressor(BaseForest, BaggingRegressor):
    class_weight = None  # as in scikit-learn, where it is no argument either
