"""Which bags the automatic bag tries, and how large they grow."""

import math
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging._core import Task
from bagging._data import Encoding, PreparedData
from bagging._ensemble import check_arguments, is_instance_with
from bagging._learners.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from bagging._learners.linear import LinearClassifier, LinearRegressor
from bagging._learners.network import NetworkClassifier, NetworkRegressor
from bagging._learners.tree import TreeClassifier, TreeRegressor

BLEND = "blend"  # in the leaderboard
EFFORTS = ("fast", "normal", "best")
ENCODING = Encoding(max_categories="auto")  # of all the package's own candidates
SEARCH_BREADTHS = (12, 24, 40)  # by effort: columns of each kind that the search pairs
PRICES = (2e-10, 2e-10, 2e-11)  # by effort: the share of the loss that a bag's byte must save

_TREES = TreeClassifier, TreeRegressor, DecisionTreeClassifier, DecisionTreeRegressor
_SMOOTH = BoostedTreesClassifier, LinearClassifier, NetworkClassifier
_FOREST_FOLDS = (3, 3, 8)  # by effort, as are the next two
_FIRST_TREES = (24, 24, 96)
_TREE_COUNTS = (48, 72, 192)
_OTHER_FOLDS = 4
_OTHER_ROUNDS = (1, 3, 6)  # of a learner that the user gives
_MANY_FOLDS = 8  # for a bag with enough members, each of which then sees more rows
_LONG_TABLE = 16_000  # rows, beyond which leaves grow with their square root
_VERY_LONG_TABLE = 32_000  # rows, beyond which members are so steady that fewer do
_KNOTS = 7  # of the additive model
_MAX_COEFFICIENTS = 2000  # likewise
_MAX_INPUTS = 10_000  # of a network
_MANY_KNOTS = 24  # for each column of a network
_MAX_RAMPS = 600  # for all its columns
_FEW_SCORES = 3  # with more, one bag of boosted trees takes all the time that there is for them
_MAX_SCORES = (_FEW_SCORES, 10, 30)  # by effort: classes or targets, each with a tree in each round
_MAX_HISTOGRAMS = (2500, 5000, 20_000)  # by effort: columns times scores
_BOOSTED_LOSSES = ("absolute_error", "poisson")  # which no other learner minimises

# The settings of boosted trees, beside their number of leaves.
_SMALL: Any = {"max_features": 0.3, "learning_rate": 0.15}
_LARGE: Any = {"max_features": 0.15, "learning_rate": 0.07, "min_samples_leaf": 10, "l2_regularization": 5}
_SLOW: Any = {"max_features": 0.3, "learning_rate": 0.05, "max_iter": 2000}
_SHALLOW: Any = {"max_features": 0.3, "learning_rate": 0.08, "max_iter": 2000}
_DEEP: Any = {"max_features": 0.2, "learning_rate": 0.05, "min_samples_leaf": 2, "max_bins": 63}
_ON_MEANS: Any = {"max_features": 0.3, "learning_rate": 0.04, "l2_regularization": 10}

Sizes: TypeAlias = tuple[int, int, int]  # members, by effort


class Turn(Enum):
    """How a candidate stands to the search for columns."""

    BEFORE = auto()  # its residuals are searched
    BESIDE = auto()  # it has only the plain columns, for variety, but its residuals would hide finds
    AFTER = auto()  # it gets whatever was found


class Candidate(NamedTuple):
    estimator: Any
    n_folds: int  # each member leaves one of so many out
    n_first: int  # members that show whether more are worth fitting
    n_members: int
    turn: Turn = Turn.BEFORE

    @property
    def is_smooth(self) -> bool:
        """Whether its probabilities come from scores, so that small ones are to be believed."""
        return isinstance(self.estimator, _SMOOTH)

    @property
    def starts_slowly(self) -> bool:
        """Whether it searches for a setting, on one thread, before its members can be fitted."""
        return isinstance(self.estimator, LinearClassifier | LinearRegressor)


def check_auto_arguments(model: Any) -> None:
    check_arguments(model)
    if not isinstance(model.effort, str) or model.effort not in EFFORTS:
        raise ValueError(f"effort must be 'fast', 'normal' or 'best', not {model.effort!r}.")
    if (given := model.candidates) is None:
        return
    if not isinstance(given, Mapping) or not given or not all(isinstance(name, str) for name in given):
        raise ValueError(f"candidates must be None, or a dict of names and learners, not {given!r}.")
    for name, learner in given.items():
        if name == BLEND:
            raise ValueError(f"The name {BLEND!r} is taken in the leaderboard. Give that candidate another.")
        if not is_instance_with(learner, "fit", "predict"):
            raise ValueError(
                f"The candidate {name!r} must be an object with fit and predict, not {learner!r}."
            )


def given_candidates(learners: Mapping[str, Any], effort: str) -> dict[str, Candidate]:
    level = EFFORTS.index(effort)

    def sized(learner: Any) -> Candidate:
        if isinstance(learner, _TREES):
            return Candidate(learner, _FOREST_FOLDS[level], _FIRST_TREES[level], _TREE_COUNTS[level])
        return Candidate(learner, _OTHER_FOLDS, _OTHER_FOLDS, _OTHER_FOLDS * _OTHER_ROUNDS[level])

    return {name: sized(learner) for name, learner in learners.items()}


def own_candidates(data: PreparedData, effort: str) -> dict[str, Candidate]:
    """Choose unlike learners that suit the table, which gains much more than tuning one does.

    Neighbours are never among them, since a saved bag of neighbours holds the learning rows.
    """
    matrix = data.encoded(ENCODING).matrix
    is_dense = isinstance(matrix, np.ndarray)
    n_rows, n_columns = matrix.shape
    recipe = _Recipe(data.target.task, EFFORTS.index(effort), n_rows, n_columns, is_dense)
    boosted = recipe.boosted_trees()
    candidates = recipe.forests(is_alone=not boosted) | recipe.linear_models() | boosted | recipe.networks()
    return {name: candidate for name, candidate in candidates.items() if candidate.n_members}


class _Recipe(NamedTuple):
    """The candidates for one table. A size of 0 leaves a candidate out."""

    task: Task
    level: int  # of effort
    n_rows: int
    n_columns: int
    is_dense: bool

    @property
    def is_very_long(self) -> bool:
        return self.n_rows > _VERY_LONG_TABLE

    def forests(self, is_alone: bool) -> dict[str, Candidate]:
        """Beside boosted trees, the first forest is there mostly to rank the columns for the search."""
        tree = self.task.choose(classification=TreeClassifier, regression=TreeRegressor)
        growth = math.sqrt(max(self.n_rows / _LONG_TABLE, 1))
        folds, n_first = _FOREST_FOLDS[self.level], _FIRST_TREES[self.level]

        def forest(share: float, leaf: int, sizes: Sizes, turn: Turn = Turn.AFTER, **more: Any) -> Candidate:
            if not self.is_dense:  # a sparse matrix is often very wide, and its trees are slow
                share = min(share, 2 / math.sqrt(self.n_columns))
            learner = tree(max_features=share, min_samples_leaf=round(leaf * growth), **more)
            return Candidate(learner, folds, n_first, sizes[self.level], turn)

        extra = (0, 0, 96) if self.is_very_long and not is_alone else (24 * self.is_dense, 72, 192)
        plain = (0, 0, 192 * (self.is_dense and not self.is_very_long))
        return {
            "forest": forest(0.3, 1, _TREE_COUNTS if is_alone else (24, 48, 192), Turn.BEFORE),
            "smooth forest": forest(0.5, 5, (0, 72 * is_alone, 96)),
            "extra trees": forest(0.7, 1, extra, splitter="random"),
            "plain extra trees": forest(0.7, 1, plain, Turn.BESIDE, splitter="random"),
        }

    def linear_models(self) -> dict[str, Candidate]:
        linear = self.task.choose(classification=LinearClassifier, regression=LinearRegressor)
        if not self.is_dense:
            return {"linear model": self._in_rounds(linear(), (4, 4, 4), Turn.BEFORE)}
        knots = min(_MAX_COEFFICIENTS // (self.n_columns * self.task.n_outputs) - 2, _KNOTS)
        if knots < -1:
            return {}
        learner = linear(knots=knots if knots > 1 else 0, extrapolate=False)
        sizes = (4 if self.task.n_outputs <= 2 else 0, 4, 8)
        return {
            "additive model": self._in_rounds(learner, sizes, Turn.BEFORE),
            "linear model": self._in_rounds(linear(extrapolate=False), (0, 0, 8)),
        }

    def boosted_trees(self) -> dict[str, Candidate]:
        kind = self.task.choose(classification=BoostedTreesClassifier, regression=BoostedTreesRegressor)
        n_scores = 1 if self.task.classify and self.task.n_outputs == 2 else self.task.n_outputs
        is_cheap = n_scores <= _MAX_SCORES[self.level]
        is_cheap &= n_scores * self.n_columns <= _MAX_HISTOGRAMS[self.level]
        is_needed = self.task.loss.name in _BOOSTED_LOSSES
        if not self.is_dense or not (is_cheap or is_needed):
            return {}
        loss: Any = {"loss": self.task.loss.name} if is_needed else {}

        def boosted(sizes: Sizes, leaves: int, turn: Turn = Turn.AFTER, **more: Any) -> Candidate:
            return self._in_rounds(kind(max_leaf_nodes=leaves, **loss, **more), sizes, turn)

        if n_scores > _FEW_SCORES:
            return {
                "boosted trees": boosted((4, 4, 8), 16),
                "large boosted trees": boosted((0, 0, 8), 32, **_LARGE),
            }
        has_all = self.level >= (2 if self.is_very_long else 1)
        return {
            "boosted trees": boosted((4, 4, 16), 16, Turn.BESIDE if has_all else Turn.AFTER),
            "small boosted trees": boosted((0, 4 * has_all, 0), 3, **_SMALL),
            "large boosted trees": boosted((0, 4, 16), 32, **_LARGE),
            "slow boosted trees": boosted((0, 0, 16), 8, **_SLOW),
            "shallow boosted trees": boosted((0, 0, 16), 4, Turn.BESIDE, **_SHALLOW),
            "deep boosted trees": boosted((0, 0, 16), 64, Turn.BESIDE, **_DEEP),
            "boosted trees on means": boosted((0, 0, 16), 20, max_categories=2, max_depth=5, **_ON_MEANS),
        }

    def networks(self) -> dict[str, Candidate]:
        if not self.is_dense or self.n_columns > _MAX_INPUTS:
            return {}
        network = self.task.choose(classification=NetworkClassifier, regression=NetworkRegressor)
        bent = network(knots=min(_MANY_KNOTS, _MAX_RAMPS // self.n_columns))
        return {
            "networks": self._in_rounds(network(), (0, 8, 16)),
            "wide networks": self._in_rounds(
                network((128, 64), knots=0), (4, 0 if self.is_very_long else 4, 16)
            ),
            "networks with more knots": self._in_rounds(bent, (0, 0, 16 * (bent.knots > 2))),
            "slow networks": self._in_rounds(network((128,), learning_rate=0.003), (0, 0, 16)),
        }

    def _in_rounds(self, learner: Any, sizes: Sizes, turn: Turn = Turn.AFTER) -> Candidate:
        """Size a bag of slow members, whose first round shows whether it is worth the rest."""
        n_members = sizes[self.level]
        if self.is_very_long and n_members > _OTHER_FOLDS:
            n_members //= 2
        n_folds = _OTHER_FOLDS if n_members % _MANY_FOLDS else _MANY_FOLDS
        return Candidate(learner, n_folds, n_folds, n_members, turn)
