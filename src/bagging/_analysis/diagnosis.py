"""`diagnose`: a learner against its bag, in paired cross-validation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagging._analysis.results import TaskResult
from bagging._analysis.single import fit_single
from bagging._core import Target, Task, average, standard_error, tags_of
from bagging._data import PreparedData, read_weights, relative_weights
from bagging._display import BLUE, GREY, Sheet, as_percent, bars, figure
from bagging._ensemble import Fit, check_arguments, read_seed
from bagging._estimators import BaggingClassifier, BaggingRegressor
from bagging._util.types import Floats, Ints, Table

FOLDS = 5
_MAX_CLASSES = 10  # of whole numbers that are taken for classes unasked
_MIN_GAIN = 0.05  # of the single learner's error
_ROUNDING = 1e-12  # of a constant guess's error


@dataclass(frozen=True, repr=False)
class Diagnosis(TaskResult):
    """What `diagnose` returns. Errors are error rates or mean squared errors."""

    single_error: float
    bagged_error: float
    standard_error: float  # of their difference
    instability: float  # the share of a member's squared or Brier loss that is variance between the members
    verdict: str
    _kind: type[Task]

    def plot(self, ax: Any = None) -> Any:
        """Draw both errors, the bag's with two standard errors of the difference. Return the axes."""
        errors, reach = [self.single_error, self.bagged_error], [np.nan, 2 * self.standard_error]
        ax = bars(ax, ["Single", "Bagged"], errors, xerr=reach, color=[GREY, BLUE])
        ax.set_xlabel(f"cross-validated {self._kind.error_name}")
        if self._kind.error_is_rate:
            as_percent(ax.xaxis)
        return ax

    def _columns(self) -> dict[str, Any]:
        return {name: [value] for name, value in vars(self).items() if not name.startswith("_")}

    def _difference(self) -> str:
        change = self.bagged_error - self.single_error
        size, error = (
            figure(value, percent=self._kind.error_is_rate) for value in (change, self.standard_error)
        )
        return f"{'+' * (change > 0)}{size} ± {error}"

    def _sheet(self) -> Sheet:
        name = self._kind.error_name
        rows = [
            (f"Single {name}", figure(self.single_error, percent=self._kind.error_is_rate)),
            (f"Bagged {name}", figure(self.bagged_error, percent=self._kind.error_is_rate)),
            ("Difference ± standard error", self._difference()),
            ("Instability", f"{self.instability:.2f}"),
        ]
        title, note = {
            "helps": ("helps", "The learner varies from sample to sample, and the bag averages that away."),
            "no effect": (
                "has no clear effect",
                "The difference is within chance, or under 5% of the error.",
            ),
            "hurts": (
                "hurts",
                "A member learns from fewer distinct rows, and loses more than averaging gains.",
            ),
        }[self.verdict]
        return Sheet(f"Bagging {title} here", None, rows, note)


def diagnose(
    estimator: Any, X: Table, y: Any, sample_weight: Any = None, *, groups: Any = None,
    n_estimators: int = 25, n_jobs: int | None = None, random_state: Any = None,
) -> Diagnosis:  # fmt: skip
    """Will bagging help this learner on this data?

    The learner and its bag are fitted to the same rows and tried on the same others, in five folds.

    Parameters
    ----------
    estimator : estimator
        Anything with `fit` and `predict`; None is the package's tree. If it does not say whether it
        classifies, floats in y mean regression, and text or up to ten whole numbers mean classes.
    X, y : table and array-like
        The learning set.
    sample_weight : array-like of shape (rows,), optional
        Each row's weight in the fits and in the errors.
    groups : array-like of shape (rows,), optional
        Whole groups are held out and drawn.
    n_estimators : int, default=25
        Members of each of the five bags.
    n_jobs : int, optional
        As for the bags.
    random_state : int, RandomState or Generator, optional
        Seeds the folds, the draws and the learner.

    Returns
    -------
    Diagnosis
        With `single_error`, `bagged_error`, the `standard_error` of their difference, `instability` from 0
        to 1, `plot`, and a `verdict`: "helps" or "hurts" if the difference exceeds both two standard errors
        and 5% of the single error, and else "no effect".

    Examples
    --------
    >>> from bagging import TreeClassifier
    >>> from bagging.datasets import make_waveform
    >>> X, y = make_waveform(600, random_state=0)
    >>> diagnose(TreeClassifier(), X, y, random_state=0).verdict
    'helps'
    """
    if hasattr(estimator, "predict_survival"):
        raise ValueError("diagnose is for classification and regression, and not for survival.")
    classify = _classifies(estimator, y)
    model: Any = (BaggingClassifier if classify else BaggingRegressor)(
        estimator, n_estimators, oob_score=False, n_jobs=n_jobs, random_state=random_state
    )
    check_arguments(model)
    data = PreparedData.read(X, y, None, groups, task_type=model._task_type).with_copies()
    target, n_rows = data.target, len(data.target)
    weights = read_weights(1.0 if sample_weight is None else sample_weight, n_rows)
    assert weights is not None
    groups, rng = data.groups, np.random.default_rng(read_seed(random_state))
    units = np.arange(n_rows) if groups is None else groups
    folds = _assign_folds(target, weights, groups, rng)
    losses = np.zeros((4, n_rows))
    for fold in range(FOLDS):
        # Rows are held out by their weights, so every fold has all classes and levels, and a kernel is whole.
        kept, held = weights * (folds != fold), np.flatnonzero((folds == fold) & (weights > 0))
        model.set_params(max_samples=len(np.unique(units[kept > 0])), random_state=rng)
        fit = Fit(model._settings(), replace(data, weights=relative_weights(kept)))
        losses[:, held] = _try_fold(fit, kept, held, int(rng.integers(2**32)))
    single, bagged, member, ensemble = (average(row, weights) for row in losses)
    totals = np.bincount(units, weights * (losses[0] - losses[1]))
    error = float(standard_error(totals, np.bincount(units, weights)))
    nothing = _ROUNDING * target.constant_summary(weights).constant_loss()
    is_clear = abs(single - bagged) > max(2 * error, _MIN_GAIN * single, nothing) and nothing > 0
    verdict = "no effect" if not is_clear else "helps" if bagged < single else "hurts"
    instability = max(1 - ensemble / member, 0.0) if member > nothing > 0 else 0.0
    return Diagnosis(single, bagged, error, instability, verdict, type(target.task))


def _classifies(estimator: Any, y: Any) -> bool:
    tags = None if isinstance(estimator, type) else tags_of(estimator)
    if tags is not None and tags.estimator_type in ("classifier", "regressor"):
        return tags.estimator_type == "classifier"
    values = np.asarray(y)
    if values.dtype.kind in "iu" and (n_values := len(np.unique(values))) > _MAX_CLASSES:
        raise ValueError(
            f"y has {n_values} distinct whole numbers, which may be classes or amounts, and the estimator "
            "does not say which. Pass a classifier or a regressor, or give y as text or as floats."
        )
    return values.dtype.kind != "f"


def _assign_folds(target: Target, weights: Floats, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Each row's fold. Without groups, each class is spread evenly."""
    units = rng.permutation(np.flatnonzero(weights if groups is None else np.bincount(groups, weights)))
    if len(units) < FOLDS:
        name = "rows" if groups is None else "groups"
        raise ValueError(f"diagnose needs at least {FOLDS} {name} to hold out, and there are {len(units)}.")
    if groups is None and target.task.classify:
        units = units[np.argsort(target.values[units], kind="stable")]
    folds = np.zeros(len(weights), np.intp)
    folds[units] = np.arange(len(units)) % FOLDS
    return folds if groups is None else folds[groups]


def _try_fold(fit: Fit, weights: Floats, held: Ints, seed: int) -> list[Floats]:
    """On the held rows: the errors of the learner and the bag, then a member's and the bag's loss."""
    data, target = fit.learner.data, fit.target[held]
    single = fit_single(fit.learner, weights, seed).predict(0, data, held, hard=True)
    members = fit.run().members
    mean, member_losses = np.zeros_like(single), np.zeros(len(held))
    for member in range(len(members)):
        outputs = members.predict(member, data, held)
        mean += outputs
        member_losses += target.loss_values(outputs)
    mean /= len(members)
    plain = [target.losses(outputs) for outputs in (single, mean)]
    return [*plain, member_losses / len(members), target.loss_values(mean)]
