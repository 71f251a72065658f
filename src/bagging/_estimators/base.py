"""What the classifier and the regressor share."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import clone, get_config
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from bagging._core import tags_of
from bagging._data import PreparedData
from bagging._ensemble import (
    Bag,
    Fit,
    Settings,
    check_arguments,
    drawn_rows,
    read_bag,
    standard_errors,
    write_bag,
)
from bagging._estimators.ensembles import EnsembleModel
from bagging._estimators.misplaced import point_to_tree
from bagging._learners import learner_for
from bagging._state import Field, Writer
from bagging._util.types import Floats, Ints, Table
from bagging._vote_rules import Voting

# The parts of their docstrings that the two bags share.
DRAWING = """\
    n_estimators : int or "auto", default=100
        The number of members. "auto" adds members, up to 2000, until the out-of-bag squared or Brier loss is
        within 1% of that of infinitely many.
    sampler : object, default=None
        Another way to draw rows; see `bagging.sampling`."""
FITTING = """\
    max_samples : int or float, default=None
        Rows in a draw (groups, if `fit` gets any): a count, or a share that may exceed 1 when drawing
        with replacement. None is as many as there are.
    max_features : int or float, default=1.0
        Columns for each member: a count or a share. For a random forest, set the tree's `max_features`.
    bootstrap : bool, default=True
        Whether rows are drawn with replacement.
    bootstrap_features : bool, default=False
        Whether columns are drawn with replacement.
    oob_score : "auto" or bool, default="auto"
        Whether to predict each row by the members that did not see it. "auto" does so for the package's
        own learners, whenever draws leave rows out.
    warm_start : bool, default=False
        Whether `fit` keeps the fitted members, and adds more up to `n_estimators`.
    n_jobs : int, default=None
        Threads for the package's own learners; None is all the cores that this process may use. For
        other learners, joblib workers; None is one, or as the active back end says.
    random_state : int, RandomState or Generator, default=None
        A member depends only on this and on its own number, whatever `n_jobs` is.
    verbose : int, default=0
        Above 0, a progress bar is shown on standard error.

    Attributes
    ----------
    estimator_ : estimator
        The unfitted estimator of which the members are copies.
    estimators_ : list of estimators
        The fitted members.
    estimators_samples_, estimators_features_ : list of ndarray
        Each member's rows, with repeats, and its columns.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if X had any."""


class BaseBagging(MetaEstimatorMixin, EnsembleModel):
    """The fitted state is the one attribute `_bag`; the public ones are views of it."""

    estimator: Any
    warm_start: bool
    _bag: Bag
    _state = "_bag"
    _fit_type = Fit
    _tree: ClassVar[Any]  # the class of the default member

    def __new__(cls, *_: Any, **arguments: Any) -> Self:
        if arguments and (hint := point_to_tree(cls, arguments)):
            raise TypeError(hint)
        return super().__new__(cls)

    def set_params(self, **params: Any) -> Self:
        """Set arguments. Those of the members are named `estimator__NAME`.

        Parameters
        ----------
        **params
            The new values, by name.

        Returns
        -------
        self
        """
        lacks_member = "estimator" in vars(self) and params.get("estimator", self.estimator) is None
        given = {name.removeprefix("estimator__" * lacks_member): value for name, value in params.items()}
        if hint := point_to_tree(type(self), given):
            raise ValueError(f"{hint} Its arguments are then named as in estimator__max_depth.")
        return super().set_params(**params)

    def fit(
        self, X: Table, y: Any, sample_weight: Any = None, *, groups: Any = None, **fit_params: Any
    ) -> Self:
        """Fit each member to its own draw. If this fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix, pandas or polars frame, or list of texts
            Whatever the estimator takes.
        y : array-like of shape (rows,) or (rows, targets)
            Labels or numbers. Several columns of labels need the package's own trees as members.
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
        fit = self._fit_type(self._settings(), self._prepare(X, y, sample_weight, groups, fit_params))
        return self._adopt(fit.run(getattr(self, "_bag", None)))

    def predict_members(self, X: Table) -> Floats:
        """Each member's prediction, before any vote.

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
        return bag.task.squeezed(bag.in_chunks(bag.member_outputs, X, axis=1))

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

    def __len__(self) -> int:
        return len(self._fitted().members)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if member := tags_of(self._template()):
            for name in ("sparse", "allow_nan", "pairwise", "positive_only", "string", "categorical"):
                setattr(tags.input_tags, name, getattr(member.input_tags, name))
            tags.target_tags.multi_output = member.target_tags.multi_output
        return tags

    def get_metadata_routing(self) -> Any:
        """Which metadata the bag takes, and which it passes to its members.

        Returns
        -------
        MetadataRouter or MetadataRequest
        """
        own = super().get_metadata_routing()
        if not learner_for(self._template()).takes_params:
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
        return self._tree() if self.estimator is None else self.estimator

    def _arguments(self) -> dict[str, Any]:
        """Those that are the bag's `Settings`."""
        return {field.name: vars(self)[field.name] for field in fields(Settings) if field.name in vars(self)}

    def _settings(self) -> Settings:
        check_arguments(self, arguments := self._arguments())
        arguments |= {
            "estimator": self._member(),
            "voting": Voting(arguments.get("voting", "soft")),
        }
        return Settings(type(self).__name__, self._task_type, **arguments)

    def _member(self) -> Any:
        """Copy the estimator. The default tree of a warm start reads categories as the fitted trees do."""
        member = clone(self._template(), safe=False)
        goes_on = self.warm_start and self.__sklearn_is_fitted__()
        if goes_on and self.estimator is None and type(self._bag.estimator) is type(member):
            names = "min_category_size", "max_categories"
            member.set_params(**{name: getattr(self._bag.estimator, name) for name in names})
        return member

    def _prepare(
        self, X: Table, y: Any, sample_weight: Any, groups: Any, params: dict[str, Any]
    ) -> PreparedData:
        params = self._route("fit", params)
        data = PreparedData.read(
            X, y, sample_weight, groups, params, task_type=self._task_type, multi_output=True
        )
        if not (self.warm_start and self.__sklearn_is_fitted__()):
            return data.with_copies()
        data = data if self._bag.partitioned else data.read_as(self._bag.columns)
        return data.with_copies() if self._bag.plan.n_copies else data

    def _adopt(self, bag: Bag) -> Self:
        """The last step of every fit, here or on a cluster."""
        self._bag = bag
        return self

    def _write_fitted(self, out: Writer) -> dict[str, Any]:
        return write_bag(out, self._bag)

    def _read_fitted(self, field: Field) -> Bag:
        return read_bag(field, self._task_type)

    def _check_saved_arguments(self) -> None:
        check_arguments(self, self._arguments())

    def _callee(self, caller: str) -> str:
        """The members' method behind one of the bag's."""
        if not caller.startswith("predict"):
            return caller
        is_soft = getattr(self, "voting", None) == "soft" and hasattr(self.estimator, "predict_proba")
        return "predict_proba" if is_soft else "predict"

    def _route(self, caller: str, params: dict[str, Any]) -> dict[str, Any]:
        """The arguments for the members' method. Without metadata routing, that is all of them."""
        if (
            not params
            or not get_config()["enable_metadata_routing"]
            or not learner_for(self._template()).takes_params
        ):
            return params
        return dict(process_routing(self, caller, **params)["estimator"][self._callee(caller)])
