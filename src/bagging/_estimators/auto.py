"""The automatic bag."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

from sklearn.utils import Tags

from bagging._blend import Blend, Race, check_auto_arguments, read_blend, write_blend
from bagging._core import tags_of
from bagging._data import PreparedData
from bagging._ensemble import Bag, Fit, Settings, summary_of
from bagging._estimators.classifier import BaggingClassifier
from bagging._estimators.ensembles import EnsembleClassifier, EnsembleModel, EnsembleRegressor
from bagging._estimators.leaderboard import Leaderboard
from bagging._estimators.regressor import BaggingRegressor
from bagging._state import Field, Writer
from bagging._util.types import Table
from bagging.sampling import Sampler

_ABOUT = """It bags several unlike learners, weights the bags by their out-of-bag predictions, and
    calibrates the result on those too. It holds no rows back.
    The table may hold categories, dates and gaps.

    Parameters
    ----------
    candidates : dict, default=None
        Learners by name, from any library. None is the package's own choice for the table: forests, boosted
        trees, networks and an additive model. One that fails is named in a warning.
    effort : {"fast", "normal", "best"}, default="normal"
        How many candidates and members are fitted. No clock is read, so a seed repeats the result.
    sampler : object, default=None
        A way to draw rows, such as `bagging.sampling.Blocks` for rows in time order. By default each member
        leaves out one of three to eight folds, and each row is left out equally often.
    n_jobs : int, default=None
        Threads for the package's own learners; None is all cores. For other learners, joblib workers.
    random_state : int, RandomState or Generator, default=None
        The result depends only on this, whatever `n_jobs` is.
    verbose : int, default=0
        Above 0, a progress bar is shown on standard error."""

_ATTRIBUTES = """Attributes
    ----------
    leaderboard_ : Leaderboard
        Every candidate and the blend, with `names`, `loss`, `weight`, `plot` and `to_frame`.
    weights_, bags_ : dict
        The weight and the fitted bag of each candidate that was kept, by name.
    oob_score_ : float
        Out-of-bag accuracy or R² of the whole procedure, with weights and calibration from other rows.
    n_features_in_, feature_names_in_
        The number of columns, and their names if X had any."""

_ONLY_OF_A_BAG = (
    "estimator_", "estimators_", "estimators_samples_", "estimators_features_", "member_weights_",
    "predict_members", "predict_std", "coef_", "intercept_",
)  # fmt: skip


class BaseAutoBagging(EnsembleModel):
    _blend: Blend
    _state = "_blend"

    def __init__(
        self, candidates: Mapping[str, Any] | None = None, *, effort: str = "normal",
        sampler: Sampler | None = None, n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
    ) -> None:  # fmt: skip
        self.candidates = candidates
        self.effort = effort
        self.sampler = sampler
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Table, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Fit, weight and calibrate the bags. If this fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        X : array, sparse matrix, pandas or polars frame
            Whatever the candidates take.
        y : array-like of shape (rows,), or (rows, targets) for regression
            Labels or targets.
        sample_weight : array-like of shape (rows,), optional
            How much each row counts, in the draws, the weights of the bags and the out-of-bag score.
        groups : array-like of shape (rows,), optional
            A group's rows stay together at every stage, so the out-of-bag score is that of new groups.

        Returns
        -------
        self
        """
        return self._fit_by(Fit, X, y, sample_weight, groups)

    @property
    def weights_(self) -> dict[str, float]:
        """The weights of the kept bags. They add up to 1.

        A prediction is the weighted mean after calibration. Probabilities, and targets under the Poisson or
        squared log loss, are averaged as logarithms.
        """
        blend = self._fitted()
        return dict(zip(blend.bags, blend.stacker.weighting.weights.tolist(), strict=True))

    @property
    def bags_(self) -> dict[str, Any]:
        """The kept bags, each as a fitted `BaggingClassifier` or `BaggingRegressor`."""
        return {name: self._as_model(bag) for name, bag in self._fitted().bags.items()}

    def _columns_of_parts(self) -> list[Any]:
        return [bag.columns for bag in self._fitted().bags.values()]

    @property
    def leaderboard_(self) -> Leaderboard:
        """Every candidate that was tried, and the blend."""
        return Leaderboard.of(self._fitted(), self.weights_)

    def __getattr__(self, name: str) -> Any:
        if name in _ONLY_OF_A_BAG:
            raise AttributeError(f"A blend of unlike bags has no {name}. Ask one of the bags in bags_.")
        return object.__getattribute__(self, name)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        given = self.candidates.values() if isinstance(self.candidates, Mapping) else ()
        own = [each for each in map(tags_of, given) if each]
        tags.input_tags.sparse = not own or any(each.input_tags.sparse for each in own)
        tags.input_tags.allow_nan = not own or any(each.input_tags.allow_nan for each in own)
        tags.target_tags.multi_output = self._task_type.has_residuals
        return tags

    def _fit_by(
        self,
        make_fit: Callable[[Settings, PreparedData], Fit],
        X: Table,
        y: Any,
        sample_weight: Any,
        groups: Any,
    ) -> Self:
        check_auto_arguments(self)
        shared = {name: getattr(self, name) for name in ("sampler", "n_jobs", "random_state", "verbose")}
        settings = Settings(type(self).__name__, self._task_type, None, **shared)
        data = self._read(X, y, sample_weight, groups).with_copies()
        blend = Race(settings, self.candidates, self.effort, data, make_fit).run()
        data = replace(data, block_length=blend.plan.traits.block_length)
        self._blend = replace(blend, summary=summary_of(data, blend.columns))
        return self

    def _read(self, X: Table, y: Any, sample_weight: Any, groups: Any) -> PreparedData:
        return PreparedData.read(X, y, sample_weight, groups, task_type=self._task_type)

    def _as_model(self, bag: Bag) -> Any:
        kind = bag.task.choose(classification=BaggingClassifier, regression=BaggingRegressor)
        options = {"sampler": bag.plan.sampler, "n_jobs": self.n_jobs, "random_state": bag.plan.seeds[0]}
        bag = replace(bag, summary=self._blend.summary)
        return kind(bag.estimator, len(bag.members), oob_score=True, **options)._adopt(bag)

    def _write_fitted(self, out: Writer) -> dict[str, Any]:
        return write_blend(out, self._blend)

    def _read_fitted(self, field: Field) -> Blend:
        return read_blend(field, self._task_type)

    def _check_saved_arguments(self) -> None:
        check_auto_arguments(self)


class AutoBaggingClassifier(EnsembleClassifier, BaseAutoBagging):
    __doc__ = f"""The best classifier that one untuned fit gives, with calibrated probabilities.

    {_ABOUT}

    {_ATTRIBUTES}
    classes_ : ndarray
        The sorted labels.
    oob_decision_function_ : ndarray of shape (rows, classes)
        Out-of-bag probabilities of the whole procedure.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> model = AutoBaggingClassifier(effort="fast", random_state=0).fit(*load_iris(return_X_y=True))
    >>> model.oob_score_ > 0.9, model.leaderboard_.names[-1]
    (True, 'blend')
    """


class AutoBaggingRegressor(EnsembleRegressor, BaseAutoBagging):
    __doc__ = f"""The best regressor that one untuned fit gives, for one target or several.

    {_ABOUT}
    loss : {{"squared_error", "absolute_error", "squared_log_error", "poisson"}}, default="squared_error"
        It decides the members, the weights and the leaderboard. The prediction is the mean, the median,
        expm1 of the mean of log1p, or a mean that is always positive. The last two take no negative target.

    {_ATTRIBUTES}
    oob_prediction_ : ndarray of shape (rows,) or (rows, targets)
        Out-of-bag predictions of the whole procedure.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(500, random_state=0)
    >>> AutoBaggingRegressor(effort="fast", random_state=0).fit(X, y).oob_score_ > 0.9
    True
    """

    def __init__(
        self,
        candidates: Mapping[str, Any] | None = None,
        *,
        effort: str = "normal",
        sampler: Sampler | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        loss: str = "squared_error",
    ) -> None:
        super().__init__(
            candidates,
            effort=effort,
            sampler=sampler,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.loss = loss

    def _read(self, X: Table, y: Any, sample_weight: Any, groups: Any) -> PreparedData:
        data = super()._read(X, y, sample_weight, groups)
        return replace(data, target=data.target.with_loss(self.loss))
