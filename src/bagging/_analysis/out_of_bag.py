"""`out_of_bag`: a fitted bag, tried on the rows that its members did not see."""

import math
import warnings
from typing import Any

import numpy as np

from bagging._analysis.out_of_bag_data import OPTIMISTIC, OutOfBagData
from bagging._analysis.results import Curve, Decomposition, Importance, RowValues
from bagging._analysis.single import error_632plus
from bagging._analysis.thresholds import Thresholds
from bagging._core import average
from bagging._display import Sheet, Shown, figure
from bagging._ensemble import MAX_AUTO_MEMBERS, TOLERANCE
from bagging._util.arguments import is_number, refusal
from bagging._util.messages import remedy
from bagging._util.types import Table
from bagging._util.words import counted


def out_of_bag(model: Any, X: Table, y: Any, sample_weight: Any = None, *, groups: Any = None) -> "OutOfBag":
    """Analyse a fitted bag on the rows that each member left out. No member is fitted again.

    Parameters
    ----------
    model : bag, forest or automatic bag
        Fitted, with or without `oob_score`.
    X, y : table and array-like
        The data of the fit, in the same order. Any other is refused.
    sample_weight, groups : array-like of shape (rows,), optional
        Those of the fit, against which they are checked. Only a model from a file without rows needs them.

    Returns
    -------
    OutOfBag
        With `score`, `curve`, `members_needed`, `importance`, `thresholds`, `row_values`, `decomposition`
        and `error_632plus`.

    Examples
    --------
    >>> import numpy as np
    >>> from bagging import BaggingRegressor
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> oob = out_of_bag(BaggingRegressor(random_state=0).fit(X, X[:, 1]), X, X[:, 1])
    >>> int(oob.importance().mean.argmax())
    1
    """
    oob = OutOfBagData(model, X, y, sample_weight, groups)
    if oob.bag.is_optimistic:
        warnings.warn(OPTIMISTIC, stacklevel=2)
    if oob.never_out_of_bag:
        warnings.warn(oob.never_out_of_bag, stacklevel=2)
    return OutOfBag(oob)


class OutOfBag(Shown):
    """What `out_of_bag` returns. All results follow the weights, groups and blocks of the fit."""

    def __init__(self, oob: OutOfBagData) -> None:
        self._oob = oob

    def score(self, scoring: Any = None, *, pos_label: Any = None) -> float:
        """Score the out-of-bag predictions.

        Parameters
        ----------
        scoring : str or callable, optional
            A scikit-learn scorer or its name, such as "roc_auc". By default, accuracy or R².
        pos_label : label, optional
            Score this class against all others, as "recall" or "average_precision" need for text labels.

        Returns
        -------
        float
        """
        return self._oob.score(scoring, pos_label=pos_label)

    def thresholds(self, pos_label: Any = None) -> Thresholds:
        """Precision and recall if a class is predicted wherever its probability reaches a threshold.

        Parameters
        ----------
        pos_label : label, optional
            The class to find. Of two classes, by default the second in `classes_`.

        Returns
        -------
        Thresholds
            With `threshold`, `precision` and `recall`, `best` for the threshold of least cost, and `plot`.
        """
        return self._oob.thresholds(pos_label)

    def curve(self) -> Curve:
        """The error rate or mean squared error of the first 1, 2, ... members.

        Returns
        -------
        ndarray of shape (members,), with `plot`
            Entry k - 1 is the out-of-bag error that a fit of k members has.
        """
        return self._oob.curve()

    def members_needed(self, tol: float = 0.01) -> int:
        """How many members bring the squared or Brier loss close to that of infinitely many.

        Parameters
        ----------
        tol : float, default=0.01
            The excess that is allowed, as a share of that loss.

        Returns
        -------
        int
            At most 20 / `tol`, with a warning: if that loss is zero, no number is enough.
        """
        if not is_number(tol) or not 1e-12 < tol < math.inf:
            raise refusal("tol", tol, "a share above 0, such as 0.01")
        needed, most = self._oob.moments.members_needed(tol), math.ceil(MAX_AUTO_MEMBERS * TOLERANCE / tol)
        if math.isnan(needed):
            raise ValueError(
                "No row was out-of-bag twice, so members cannot be compared. "
                + remedy("Raise `n_estimators`.")
            )
        if needed > most:
            message = f"The members' variance is nearly all of their loss, so the answer is capped at {most}."
            warnings.warn(message, stacklevel=2)
        return int(min(needed, most))

    def importance(self, random_state: Any = 0, *, scoring: Any = None, pos_label: Any = None) -> Importance:
        """What is lost when a column is shuffled: by default, the rise in a member's error or a blend's loss.

        Parameters
        ----------
        random_state : int, RandomState or Generator, default=0
            Seeds the shuffles.
        scoring : str or callable, optional
            A scikit-learn scorer or its name. The result is then the fall in the whole model's out-of-bag
            score. That is slower, and suits a rare class, of which the error rate says little.
        pos_label : label, optional
            As for `score`.

        Returns
        -------
        Importance
            With `names`, `mean` and `standard_error`, in the order of the columns, and `plot`.
        """
        return self._oob.importance(random_state, scoring=scoring, pos_label=pos_label)

    def row_values(self) -> RowValues:
        """How well each row agrees with the others (Kwon and Zou 2023). A wrong label gives a low value.

        Returns
        -------
        ndarray of shape (rows,), with `plot`
            Over the members that left the row out, the share that were right, or minus their mean squared
            error. NaN if none did.
        """
        best = 1 if self._oob.kind.error_is_rate else 0
        return RowValues(best - self._oob.member_losses, self._oob.kind)

    def decomposition(self) -> Decomposition:
        """Split a member's squared or Brier loss into the bag's and the variance between the members.

        Returns
        -------
        Decomposition
            With `member_error`, `ensemble_error`, `variance` and `plot`.
        """
        oob = self._oob
        member, ensemble, _, shares = oob.moments.losses()
        parts = (shares @ part * oob.moments.scale for part in (ensemble, np.maximum(member - ensemble, 0)))
        ensemble_error, variance = (float(part) if oob.bag.is_judged else math.nan for part in parts)
        return Decomposition(ensemble_error + variance, ensemble_error, variance, oob.kind)

    def error_632plus(self) -> float:
        """The .632+ estimate of the error of the learner alone, which is fitted once to all rows.

        Returns
        -------
        float
            An error rate or mean squared error.
        """
        oob, bag, plan = self._oob, self._oob.one_bag, self._oob.bag.plan
        is_bootstrap = plan.replace and plan.n_draws == plan.n_units and plan.n_features is None
        if not is_bootstrap or plan.traits.balances:
            warnings.warn(
                "The .632+ estimate is for members fitted to full bootstrap samples of all columns. These "
                "draws differ, so it may be far off.",
                stacklevel=2,
            )
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit gave them
            learner = bag.learner(bag.estimator, bag.prepared(oob.X, oob.target), oob.threads)
        unseen = average(oob.member_losses, oob.weights) if bag.is_judged else math.nan
        return error_632plus(learner, oob.target, oob.weights, plan.draw(0).seed, unseen)

    def plot(self, ax: Any = None) -> Any:
        """Draw the curve, and return the Matplotlib axes."""
        return self.curve().plot(ax)

    def _columns(self) -> dict[str, Any]:
        errors = self._oob.errors
        own = {f"The {self._oob.bag.noun}": errors.bag}
        if self._oob.has_typical_member:
            own["One member"] = errors.member
        return {"name": [*own, "A constant guess"], "error": [*own.values(), errors.constant]}

    def _sheet(self) -> Sheet:
        named = zip(*self._columns().values(), strict=True)
        rows = [(who, figure(error, percent=self._oob.kind.error_is_rate)) for who, error in named]
        members, scored = counted(self._oob.bag.n_members, "member"), counted(len(self._oob.rows), "row")
        title = f"Out-of-bag results of {members} on {scored}"
        return Sheet(title, ["", self._oob.kind.error_name.capitalize()], rows, self._oob.never_out_of_bag)
