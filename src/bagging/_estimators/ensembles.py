"""What users can ask of any ensemble, be it one bag or a blend of several."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from bagging._core import Classification, Regression, Task, Threshold, class_position
from bagging._ensemble import class_sets, intervals, target_quantiles
from bagging._state import Model
from bagging._util.accuracy import AccuracyMixin
from bagging._util.arguments import is_number, refusal
from bagging._util.types import Array, Bools, Floats, Table


class EnsembleModel(Model):
    """An estimator whose fitted state is an `Ensemble`."""

    n_jobs: int | None
    _task_type: ClassVar[type[Task]]
    # Groups that are routed to a splitter reach the bag only on request.
    __metadata_request__fit: ClassVar = {"groups": False}

    @property
    def oob_score_(self) -> float:
        """Out-of-bag accuracy or R². NaN if the rows that were left out cannot stand for all."""
        return self._fitted().oob_score

    @property
    def feature_importances_(self) -> Floats:
        """Not offered: see `bagging.out_of_bag`."""
        raise AttributeError(
            "There is no feature_importances_, because impurity-based importance favours noise. "
            "Use bagging.out_of_bag(model, X, y).importance()."
        )

    def _route(self, caller: str, params: dict[str, Any]) -> dict[str, Any]:
        """The arguments for the members' method."""
        return params

    def _outputs(self, X: Table, params: dict[str, Any]) -> Floats:
        bag = self._fitted()
        return bag.in_chunks(lambda data: bag.outputs(data, self.n_jobs), X, params)


class EnsembleClassifier(AccuracyMixin, EnsembleModel):
    _task_type = Classification

    def predict(self, X: Table, **params: Any) -> Array:
        """The likeliest class, unless `set_threshold` gave another rule. A tie goes to the lowest label.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        **params
            Passed to the members.

        Returns
        -------
        ndarray of shape (rows,)
        """
        bag, params = self._fitted(), self._route("predict", params)
        return bag.in_chunks(lambda data: bag.predictions(bag.outputs(data, self.n_jobs)), X, params)

    def set_threshold(self, threshold: float | None, pos_label: Any = None) -> Self:
        """Predict one class wherever its probability reaches a threshold, and elsewhere the likeliest other.

        Files, pickles, explanations, the report and ONNX keep to it. It lasts until a fit that is no
        warm start, and changes neither the probabilities nor `oob_score_`.

        Parameters
        ----------
        threshold : float or None
            A probability. None returns to the likeliest class.
        pos_label : label, optional
            The class to find. Of two classes, by default the second in `classes_`.

        Returns
        -------
        self
        """
        bag = self._fitted()
        rule = None
        if threshold is not None:
            bag.task.refuse_several_labels("set_threshold")
            if not is_number(threshold) or not 0 <= threshold <= 1:
                raise refusal("threshold", threshold, "a probability from 0 to 1, or None")
            rule = Threshold(float(threshold), class_position(pos_label, bag.task))
        setattr(self, self._state, replace(bag, threshold=rule))
        return self

    @property
    def threshold_(self) -> float:
        """The probability that `set_threshold` was given."""
        rule = self._fitted().threshold
        if rule is None:
            raise AttributeError("This model has no threshold_: it predicts the likeliest class.")
        return rule.level

    def predict_proba(self, X: Table, **params: Any) -> Floats:
        """The probability of each class. In a bag whose `voting` is not "soft", its share of the votes.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        **params
            Passed to the members.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        return self._fitted().task.squeezed(self._outputs(X, self._route("predict_proba", params)))

    def predict_log_proba(self, X: Table, **params: Any) -> Floats:
        """The logarithm of `predict_proba`.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        **params
            Passed to the members.

        Returns
        -------
        ndarray of shape (rows, classes)
        """
        with np.errstate(divide="ignore"):
            logs = np.log(self._outputs(X, self._route("predict_log_proba", params)))
        return self._fitted().task.squeezed(logs)

    def predict_set(self, X: Table, level: float = 0.9, *, by_class: bool = False) -> Bools:
        """Sets of classes that hold a new row's label as often as `level`.

        They are calibrated on the out-of-bag probabilities. With `groups`, they are for rows of new groups.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        level : float, default=0.9
            The share of new rows to cover, between 0 and 1.
        by_class : bool, default=False
            Whether to cover that share of each class. Otherwise a rare class may be covered far less often.

        Returns
        -------
        ndarray of bool, shape (rows, classes)
            In the order of `classes_`. A set is empty if no class is likely enough, which happens when
            `level` is below the model's accuracy.
        """
        return class_sets(self._fitted(), X, level, self.n_jobs, by_class=by_class)

    @property
    def classes_(self) -> Array:
        """The sorted labels."""
        return self._fitted().task.classes

    @property
    def n_classes_(self) -> Any:
        """The number of classes, or a list with that of each target."""
        return len(self.classes_) if self._fitted().task.n_targets == 1 else list(map(len, self.classes_))

    @property
    def oob_decision_function_(self) -> Floats:
        """(rows, classes) of out-of-bag probabilities; NaN for a row that was never left out."""
        return self._fitted().task.squeezed(self._fitted().oob_outputs)


class EnsembleRegressor(RegressorMixin, EnsembleModel):
    _task_type = Regression

    def predict(self, X: Table, **params: Any) -> Floats:
        """The expected target, which in a bag is the members' mean prediction.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        **params
            Passed to the members.

        Returns
        -------
        ndarray of shape (rows,) or (rows, targets)
        """
        return self._fitted().task.squeezed(self._outputs(X, self._route("predict", params)))

    def predict_interval(self, X: Table, level: float = 0.9) -> Floats:
        """Bounds that hold a new row's target as often as `level`, wider where the data is noisier.

        They are calibrated on the out-of-bag residuals. With `groups`, they are for rows of new groups.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        level : float, default=0.9
            The share of new rows to cover, between 0 and 1.

        Returns
        -------
        ndarray of shape (rows, 2), or (rows, targets, 2)
            The lower and the upper bound.
        """
        return intervals(self._fitted(), X, level, self.n_jobs)

    def predict_quantiles(self, X: Table, quantiles: Any = (0.1, 0.5, 0.9)) -> Floats:
        """Values that a new row's target stays under as often as each of `quantiles`.

        They follow a skewed target, are calibrated on the out-of-bag residuals, and never cross.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        quantiles : sequence of float, or float, default=(0.1, 0.5, 0.9)
            Shares between 0 and 1, in any order. For a single number, the result lacks its last axis.

        Returns
        -------
        ndarray of shape (rows, quantiles), or (rows, targets, quantiles)

        Examples
        --------
        >>> import numpy as np
        >>> from bagging import BaggingRegressor
        >>> rng = np.random.default_rng(0)
        >>> model = BaggingRegressor(random_state=0).fit(rng.random((500, 2)), rng.exponential(size=500))
        >>> low, median, high = model.predict_quantiles([[0.5, 0.5]])[0]
        >>> bool(high - median > median - low)
        True
        """
        return target_quantiles(self._fitted(), X, quantiles, self.n_jobs)

    @property
    def oob_prediction_(self) -> Floats:
        """Out-of-bag predictions; NaN for a row that was never left out."""
        bag = self._fitted()
        return bag.task.squeezed(bag.oob_outputs)
