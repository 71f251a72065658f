"""Which bags the automatic bag tries, and how large they grow."""

import math
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging._data import Encoding, PreparedData
from bagging._ensemble import check_arguments, is_instance_with
from bagging._learners.boosted import BoostedTreesClassifier, BoostedTreesRegressor
from bagging._learners.linear import LinearClassifier, LinearRegressor
from bagging._learners.network import NetworkClassifier, NetworkRegressor
from bagging._learners.tree import TreeClassifier, TreeRegressor

BLEND = "blend"  # in the leaderboard
EFFORTS = ("fast", "normal", "best")
ENCODING = Encoding(max_categories="auto")  # of all the package's own candidates
SEARCH_BREADTHS = {"fast": 12, "normal": 24, "best": 40}  # columns of each kind that the search pairs

_TREES = TreeClassifier, TreeRegressor, DecisionTreeClassifier, DecisionTreeRegressor
_SMOOTH = BoostedTreesClassifier, LinearClassifier, NetworkClassifier
_FOREST_SIZES, _OTHER_SIZES, _ADDITIVE_SIZES = (48, 72, 144), (4, 12, 24), (4, 4, 8)  # by effort
_FOREST_FOLDS, _OTHER_FOLDS = 3, 4
_FIRST_TREES = 24
_LONG_TABLE = 16_000  # rows, beyond which leaves grow with their square root
_MAX_CORRECTED = 10  # classes or targets, each of which costs trees on residuals as much as one
_KNOTS, _MAX_COEFFICIENTS = 7, 2000  # of the additive model
_MAX_INPUTS = 10_000  # of a network
_BOOSTED_LOSSES = ("absolute_error", "poisson")  # which no other learner minimises


class Turn(Enum):
    """When a candidate gets its first members. The search for columns works on those that came before it."""

    BEFORE = auto()
    AFTER = auto()  # with whatever was found; so do all trees on residuals
    BOTH = auto()  # before, and once more under `searched_name` if anything was found


class Candidate(NamedTuple):
    estimator: Any
    n_folds: int  # each member leaves one of so many out
    n_first: int  # members that show whether more are worth fitting
    n_members: int
    corrects: str | None = None  # the candidate whose out-of-bag residuals it learns
    turn: Turn = Turn.BEFORE

    @property
    def is_smooth(self) -> bool:
        """Whether its probabilities come from scores, so that small ones are to be believed."""
        return isinstance(self.estimator, _SMOOTH)


def searched_name(name: str) -> str:
    return f"{name}, searched columns"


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
    return {name: _sized(learner, EFFORTS.index(effort)) for name, learner in learners.items()}


def own_candidates(data: PreparedData, effort: str) -> dict[str, Candidate]:
    """Unlike learners gain much more than tuning one does. Those that do not suit the table are left out.

    Neighbours are never among them, since a saved bag of neighbours holds the learning rows.
    """
    task, level, matrix = data.target.task, EFFORTS.index(effort), data.encoded(ENCODING).matrix
    growth = math.sqrt(max(len(data.target) / _LONG_TABLE, 1))
    tree, network, linear = task.choose(
        classification=(TreeClassifier, NetworkClassifier, LinearClassifier),
        regression=(TreeRegressor, NetworkRegressor, LinearRegressor),
    )

    def forest(share: float, leaf: int, **more: Any) -> Candidate:
        if not isinstance(matrix, np.ndarray):  # a sparse matrix is often very wide, and its trees are slow
            share = min(share, 2 / math.sqrt(matrix.shape[1]))
        return _sized(tree(max_features=share, min_samples_leaf=round(leaf * growth), **more), level)

    def trees_on(name: str, leaf: int) -> Candidate:
        """Residuals are mostly noise, on which trees grow deep and slowly. Larger leaves need fewer trees."""
        tree = TreeRegressor(max_features=0.5, min_samples_leaf=round(leaf * growth), max_depth=20)
        size = max(round(_FOREST_SIZES[level] / growth), _FIRST_TREES)
        return Candidate(tree, _FOREST_FOLDS, _FIRST_TREES, size, corrects=name)

    def boosted(n_leaves: int) -> Candidate:
        learner = BoostedTreesRegressor(loss=task.loss.name, max_leaf_nodes=n_leaves, learning_rate=0.1)
        return _sized(learner, level)

    knots = min(_MAX_COEFFICIENTS // (matrix.shape[1] * task.n_outputs) - 2, _KNOTS)
    additive = _sized(linear(knots=knots if knots > 1 else 0, extrapolate=False), level)._replace(
        n_members=_ADDITIVE_SIZES[level]
    )
    has_networks = isinstance(matrix, np.ndarray) and matrix.shape[1] <= _MAX_INPUTS
    has_additive = has_networks and knots >= -1
    corrects = task.n_outputs <= _MAX_CORRECTED
    before, after, both = Turn
    # With each: its turn, the least effort at which it is tried, and whether it suits the table.
    table = {
        "forest": (forest(0.3, 1), both, 0, True),
        "smooth forest": (forest(0.5, 5), after, 1, True),
        "extra trees": (forest(0.7, 1, splitter="random"), after, 1, True),
        "networks": (_sized(network(), level), after, 0, has_networks),
        "wide networks": (_sized(network((128, 64), knots=0), 1), after, 2, has_networks),
        "additive model": (additive, both, int(task.n_outputs > 2), has_additive),
        "linear model": (_sized(linear(), 0), before, 0, not isinstance(matrix, np.ndarray)),
        "trees on additive residuals": (trees_on("additive model", 10), after, 1, has_additive and corrects),
        "trees on network residuals": (trees_on("networks", 20), after, 2, has_networks and corrects),
    }
    if task.loss.name in _BOOSTED_LOSSES:
        table = {name: entry for name, entry in table.items() if not entry[0].corrects}
        table["boosted trees"] = (boosted(16), after, 0, isinstance(matrix, np.ndarray))
        table["small boosted trees"] = (boosted(6), after, 1, isinstance(matrix, np.ndarray))
    return {
        name: candidate._replace(turn=turn)
        for name, (candidate, turn, least, suits) in table.items()
        if suits and level >= least
    }


def _sized(estimator: Any, level: int) -> Candidate:
    if isinstance(estimator, _TREES):
        return Candidate(estimator, _FOREST_FOLDS, _FIRST_TREES, _FOREST_SIZES[level])
    return Candidate(estimator, _OTHER_FOLDS, _OTHER_FOLDS, _OTHER_SIZES[level])
