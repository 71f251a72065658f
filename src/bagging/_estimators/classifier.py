"""Bagging for classes."""

from typing import Any

from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from bagging._estimators.base import DRAWING, FITTING, BaseBagging
from bagging._estimators.ensembles import EnsembleClassifier
from bagging._learners import learner_for
from bagging._learners.tree import TreeClassifier
from bagging._util.types import Floats, Table
from bagging.sampling import Sampler


def _members_decide(model: "BaggingClassifier") -> bool:
    estimator = model.estimator_ if model.__sklearn_is_fitted__() else model.estimator
    return hasattr(estimator, "decision_function")


class BaggingClassifier(EnsembleClassifier, BaseBagging):
    __doc__ = f"""Classifiers fitted to bootstrap samples, which then vote (Breiman 1996).

    With the package's own trees, y may have a column of labels for each of several targets. Probabilities,
    `classes_` and `n_classes_` are then lists, with an item for each target.

    Parameters
    ----------
    estimator : estimator, default=None
        What is bagged: anything with `fit` and `predict`. None is `bagging.TreeClassifier()`.
{DRAWING}
    voting : "soft", "majority", "train_accuracy" or "oob_accuracy", default="soft"
        "soft" averages the members' probabilities. The others count their labels: equally, or weighted
        by the member's accuracy on its own draw or on the rows it did not see.
{FITTING}
    classes_ : ndarray
        The sorted labels.
    n_classes_ : int
        Their number.
    member_weights_ : ndarray of shape (members,)
        Each member's weight in the vote.
    oob_score_ : float
        Out-of-bag accuracy.
    oob_decision_function_ : ndarray of shape (rows, classes)
        Out-of-bag probabilities; NaN for a row that was never left out.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> BaggingClassifier(random_state=0).fit(X, y).predict([[1.5], [7.5]]).tolist()
    ['low', 'high']
    """

    _tree = TreeClassifier

    def __init__(
        self, estimator: Any = None, n_estimators: int | str = 100, *, sampler: Sampler | None = None,
        voting: str = "soft", max_samples: float | None = None, max_features: float = 1.0,
        bootstrap: bool = True, bootstrap_features: bool = False, oob_score: bool | str = "auto",
        warm_start: bool = False, n_jobs: int | None = None, random_state: Any = None, verbose: int = 0,
    ) -> None:  # fmt: skip
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.sampler = sampler
        self.voting = voting
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.oob_score = oob_score
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @available_if(_members_decide)
    def decision_function(self, X: Table, **params: Any) -> Floats:
        """The mean of the members' decision functions, if they have one.

        Parameters
        ----------
        X : table
            With the columns of the fit.
        **params
            Passed to the members.

        Returns
        -------
        ndarray of shape (rows, classes), or (rows,) for two classes
        """
        bag = self._fitted()
        return bag.in_chunks(bag.members.decision_function, X, self._route("decision_function", params))

    @property
    def member_weights_(self) -> Floats:
        """Each member's weight in the vote: its accuracy, or 1."""
        return self._fitted().member_weights

    def __sklearn_tags__(self) -> Tags:
        tags, takes_several = super().__sklearn_tags__(), learner_for(self._template()).takes_several_labels
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = takes_several
        return tags
