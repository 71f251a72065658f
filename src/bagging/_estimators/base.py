"""What the classifier and the regressor share."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from bagging._ensemble import Bag, Fit, drawn_rows, standard_errors
from bagging._learners.adapter import tags_of
from bagging._learners.registry import default_estimator, own_learner
from bagging._pickling import VersionedPickle
from bagging._util.types import Array, Floats, Ints, Table


class BaseBagging(VersionedPickle, MetaEstimatorMixin, BaseEstimator):
    """The fitted state is the one attribute `_bag`; the public ones are views of it."""

    estimator: Any
    n_jobs: int | None
    warm_start: bool
    _bag: Bag
    _is_regressor: ClassVar[bool]

    # Groups that are routed to a splitter reach the bag only on request.
    __metadata_request__fit: ClassVar = {"groups": False}

    def fit(
        self, X: Table, y: Any, sample_weight: Any = None, *, groups: Any = None, **fit_params: Any
    ) -> Self:
        """Fit each member to its own draw. If this fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix, pandas or polars frame, or list of texts
            Whatever the estimator takes.
        y : array-like of shape (rows,), or (rows, targets) for regression
            Labels or targets.
        sample_weight : array-like of shape (rows,), optional
            Each row's relative chance of being drawn; zero is never. It weights out-of-bag scores too.
        groups : array-like of shape (rows,), optional
            Whole groups are drawn, and a row is out-of-bag only if its group is.
        **fit_params
            Passed to each member's `fit`. Those with a value for each row are cut to the member's rows.

        Returns
        -------
        self
        """
        fit = Fit(self, X, y, sample_weight, groups, self._route("fit", fit_params))
        self._bag = fit.run(getattr(self, "_bag", None))
        if not self.warm_start:
            self.__dict__.pop("table_layout_", None)  # how the command read the file of an earlier fit
        return self

    def predict_members(self, X: Table) -> Floats:
        """What each member says, before any vote.

        Parameters
        ----------
        X : table
            With the columns of the fit.

        Returns
        -------
        ndarray
            (members, rows, classes) of probabilities for classification. (members, rows) for regression,
            or (members, rows, targets) with several targets.
        """
        bag = self._fitted()
        return bag.squeezed(bag.in_chunks(bag.member_outputs, X, axis=1))

    def predict_std(self, X: Table) -> Floats:
        """How much the prediction, or each probability, would vary over fresh learning sets.

        It leaves out bias and the noise in y, so it is no prediction interval. Trees need about as many
        members as rows; with too few it is too high, and a warning gives the number needed.

        Parameters
        ----------
        X : table
            With the columns of the fit.

        Returns
        -------
        ndarray
            Standard errors, in the shape of `predict` for regression and of `predict_proba` for classes.
        """
        return standard_errors(self._fitted(), X)

    @property
    def estimator_(self) -> Any:
        """The unfitted estimator of which the members are copies."""
        return self._fitted().estimator

    @property
    def estimators_(self) -> list[Any]:
        """The fitted members. Each takes the columns in its entry of `estimators_features_`."""
        return self._fitted().estimators

    @property
    def estimators_samples_(self) -> list[Ints]:
        """Each member's rows, in rising order, with repeats. They are drawn again at every access."""
        plan = self._fitted().plan
        if self._fitted().partitioned:
            return [drawn_rows(plan, member, range(plan.n_rows)) for member in range(len(self))]
        rows = np.arange(plan.n_rows)
        return [np.repeat(rows, draw.counts) for draw in plan.draws(range(len(self)))]

    @property
    def estimators_features_(self) -> list[Ints]:
        """Each member's columns, in rising order."""
        return [self._fitted().plan.features(member) for member in range(len(self))]

    @property
    def oob_score_(self) -> float:
        """Out-of-bag accuracy or R². NaN if too few rows were left out."""
        return self._fitted().oob_score

    @property
    def n_features_in_(self) -> int:
        """The number of columns at fit."""
        if (n_columns := self._fitted().header.n_columns) is None:
            raise AttributeError("There is no n_features_in_, because X had no columns.")
        return n_columns

    @property
    def feature_names_in_(self) -> Array:
        """The column names at fit, if all were text."""
        if (names := self._fitted().header.names) is None:
            raise AttributeError("There is no feature_names_in_, because X had no column names.")
        return np.array(names, dtype=object)

    @property
    def feature_importances_(self) -> Floats:
        """Not offered: see `bagging.out_of_bag`."""
        raise AttributeError(
            "There is no feature_importances_, because impurity-based importance favours noise. "
            "Use bagging.out_of_bag(model, X, y).importance()."
        )

    def __len__(self) -> int:
        return len(self._fitted().members)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bag")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if member := tags_of(self._template()):
            for name in ("sparse", "allow_nan", "pairwise", "positive_only", "string", "categorical"):
                setattr(tags.input_tags, name, getattr(member.input_tags, name))
            tags.target_tags.multi_output = member.target_tags.multi_output and self._is_regressor
        return tags

    def get_metadata_routing(self) -> Any:
        """Which metadata the bag takes, and which it passes to its members.

        Returns
        -------
        MetadataRouter or MetadataRequest
        """
        own = super().get_metadata_routing()
        if self.estimator is None or own_learner(self.estimator):
            if own.fit.requests["sample_weight"] is None:  # as scikit-learn's default member does
                own.fit.add_request(param="sample_weight", alias=True)
            return own
        mapping = MethodMapping()
        for caller in ("fit", "predict", "predict_proba", "predict_log_proba", "decision_function"):
            mapping.add(caller=caller, callee=self._callee(caller))
        router = MetadataRouter(owner=type(self).__name__).add(
            estimator=self.estimator, method_mapping=mapping
        )
        # Unless the bag has requests of its own, the member's decide, as for scikit-learn's bags.
        is_asked = any(own.consumes(method, ["sample_weight", "groups"]) for method in ("fit", "score"))
        return router.add_self_request(self) if is_asked else router

    def _template(self) -> Any:
        return (
            default_estimator(classify=not self._is_regressor) if self.estimator is None else self.estimator
        )

    def _fitted(self) -> Bag:
        try:
            return self._bag
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _callee(self, caller: str) -> str:
        """The members' method behind one of the bag's."""
        if not caller.startswith("predict"):
            return caller
        is_soft = getattr(self, "voting", None) == "soft" and hasattr(self.estimator, "predict_proba")
        return "predict_proba" if is_soft else "predict"

    def _route(self, caller: str, params: dict[str, Any]) -> dict[str, Any]:
        """The arguments for the members' method. Without metadata routing, that is all of them."""
        if not params or not get_config()["enable_metadata_routing"] or own_learner(self._template()):
            return params
        return dict(process_routing(self, caller, **params)["estimator"][self._callee(caller)])

    def _outputs(self, X: Table, params: dict[str, Any]) -> Floats:
        bag = self._fitted()
        return bag.in_chunks(lambda data: bag.outputs(data, self.n_jobs), X, params)
