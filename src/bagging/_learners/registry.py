"""The list of learners. One entry serves fitting, saving, export, the command and the public names.

A learner's package is imported when it is first used, so the command starts without it.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from bagging._learners.base import Learner, Members


class Entry(NamedTuple):
    package: str  # beside this file
    learner: str  # the package's subclass of `Learner`
    estimators: tuple[str, ...] = ()  # its public classes
    commands: Mapping[str, str] = {}  # each choice of --learner, and what messages call one such member

    def load(self) -> "type[Learner]":
        return getattr(import_module(f"{__package__}.{self.package}"), self.learner)


# Model files hold these keys, so a key never changes. That is why "linear" is forward selection, which came
# first, and the linear models of `--learner linear` are "ridge".
LEARNERS = {
    "trees": Entry(
        "tree", "TreeLearner", ("TreeClassifier", "TreeRegressor"), {"tree": "tree", "forest": "tree"}
    ),
    "linear": Entry("selection", "SelectionLearner", ("ForwardSelection",)),
    "networks": Entry("network", "NetworkLearner", ("NetworkClassifier", "NetworkRegressor"), {"mlp": "MLP"}),
    "ridge": Entry(
        "linear", "LinearLearner", ("LinearClassifier", "LinearRegressor"), {"linear": "linear model"}
    ),
    "neighbors": Entry(
        "neighbors", "NeighborsLearner", ("NeighborsClassifier", "NeighborsRegressor"), {"knn": "k-NN model"}
    ),
    "boosted": Entry(
        "boosted",
        "BoostingLearner",
        ("BoostedTreesClassifier", "BoostedTreesRegressor"),
        {"boosted": "boosted model"},
    ),
    "survival": Entry("survival", "SurvivalLearner", ("SurvivalTree",)),
    "others": Entry("adapter", "Adapter"),
}
COMMANDS = {name: entry for entry in LEARNERS.values() for name in entry.commands}


def learner_for(estimator: Any) -> "type[Learner]":
    """A user's subclass of our estimators may fit otherwise, so the adapter takes it, like any other."""
    kind = type(estimator)
    return inherited_learner(kind) if kind.__module__.startswith("bagging.") else LEARNERS["others"].load()


def inherited_learner(kind: type) -> "type[Learner]":
    """The learner behind the `fit` of one of our classes, which a user's subclass inherits."""
    names = {base.__name__ for base in kind.__mro__ if base.__module__.startswith("bagging.")}
    own = (entry for entry in LEARNERS.values() if names.intersection(entry.estimators))
    return next(own, LEARNERS["others"]).load()


def key_of(members: "Members") -> str:
    package = type(members).__module__.split(".")[2]
    return next(key for key, entry in LEARNERS.items() if entry.package == package)
