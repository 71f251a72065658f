"""The options of `bagging fit` that say which model to fit."""

import re
import sys
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import bagging
from bagging._cli.options import Jobs, Seed
from bagging._cli.settings import with_settings
from bagging._learners import COMMANDS
from bagging._vote_rules import Voting

if TYPE_CHECKING:
    from bagging._tables import LearningTable

Choice = StrEnum("Choice", [*COMMANDS, "auto"])  # type: ignore[misc]
_SAMPLERS = "stratified, balanced, poisson, or blocks:LENGTH for rows in time order"
_NOT_FOR_AUTO = {
    "settings": "--set",
    "members": "--members",
    "max_samples": "--max-samples",
    "voting": "--voting",
    "min_category_size": "--min-category-size",
}


@dataclass(frozen=True)
class BagOptions:
    """Which bag to fit."""

    learner: Annotated[
        Choice | None,
        Option(
            help="What each member is; auto blends several, for the best model. The default is tree, "
            "or auto with a --loss."
        ),
    ] = None
    loss: Annotated[
        Literal["squared_error", "absolute_error", "squared_log_error", "poisson"] | None,
        Option(help="What a regression minimises; squared_error if not given."),
    ] = None
    effort: Annotated[
        Literal["fast", "normal", "best"] | None,
        Option(help="How much work --learner auto does; normal if not given."),
    ] = None
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="An argument of the learner, as in max_depth=8. Repeatable."
        ),
    ] = None
    members: Annotated[
        str, Option(metavar="N|auto", help="How many; auto adds them until more do not help.")
    ] = "100"
    max_samples: Annotated[
        str | None, Option(metavar="N|SHARE", help="Rows in a draw, such as 50000 or 0.1; by default all.")
    ] = None
    voting: Annotated[
        Voting | None,
        Option(help="How a classifier's members decide; soft if not given."),
    ] = None
    sampler: Annotated[str | None, Option(metavar="NAME", help=f"Another way to draw: {_SAMPLERS}.")] = None
    min_category_size: Annotated[
        int | None,
        Option(min=1, metavar="N", help="A level with fewer rows counts as missing; chosen if not given."),
    ] = None
    seed: Seed = None
    jobs: Jobs = None

    @property
    def is_auto(self) -> bool:
        return self.learner == "auto"

    def completed(self, *, has_exposure: bool) -> "BagOptions":
        """Fill in the loss and the learner that the other options imply."""
        loss = self.loss or ("poisson" if has_exposure else None)
        if has_exposure and loss != "poisson":
            raise ValueError(f"--exposure fits a rate by the Poisson loss, so leave out --loss {loss}.")
        learner = "tree"
        if loss not in (None, "squared_error"):
            learner = "boosted" if self._flags_of_one_learner() else "auto"
        return replace(self, loss=loss, learner=self.learner or Choice[learner])

    def _flags_of_one_learner(self) -> list[str]:
        return [
            flag for name, flag in _NOT_FOR_AUTO.items() if getattr(self, name) != getattr(BagOptions, name)
        ]

    def check(self) -> None:
        if self.effort and not self.is_auto:
            raise ValueError("--effort is for --learner auto.")
        flags = self._flags_of_one_learner()
        if self.is_auto and flags:
            raise ValueError(
                f"{flags[0]} is for one kind of learner. With --learner auto, only --effort sets the work."
            )


def make_model(bag: BagOptions, task: "LearningTable") -> Any:
    from bagging._cli.losses import check_target, with_loss
    from bagging._cli.models import forest_type, make_learner

    if not task.kind.classify and (bag.voting or bag.sampler in ("stratified", "balanced")):
        option = "--voting" if bag.voting else f"--sampler {bag.sampler}"
        raise ValueError(
            f"{option} is for classification, and this task is {task.kind.name} ({task.reason})."
        )
    if bag.loss:
        check_target(bag.loss, task)
    if task.layout.event:
        if bag.learner not in ("tree", "forest"):
            raise ValueError(f"--learner {bag.learner} takes no censored times. With --event, leave it out.")
        bag = replace(bag, learner=Choice["forest"])
    sampler = _make_sampler(bag.sampler) if bag.sampler else None
    shared = {
        "sampler": sampler,
        "n_jobs": bag.jobs,
        "random_state": bag.seed,
        "verbose": int(sys.stderr.isatty()),
    }
    if bag.is_auto:
        auto: Any = task.kind.choose(
            classification=bagging.AutoBaggingClassifier, regression=bagging.AutoBaggingRegressor
        )
        return auto(effort=bag.effort or "normal", **shared, **({"loss": bag.loss} if bag.loss else {}))
    shared["n_estimators"] = _size(bag.members)
    shared["max_samples"] = _draw_size(bag.max_samples) if bag.max_samples else None
    least = bag.min_category_size or "auto"
    learner = with_settings(make_learner(str(bag.learner), task, least), bag.settings or ())
    if bag.loss:
        learner = with_loss(learner, bag.loss)
    if bag.learner == "forest" and bag.voting in (None, "soft"):
        forest = forest_type(task)()
        own = {name: getattr(learner, name) for name in forest.estimator_params}
        if forest.set_params(**own).estimator.get_params() == learner.get_params():  # else --set went beyond
            return forest.set_params(**shared)
    bag_type: Any = task.kind.choose(
        classification=bagging.BaggingClassifier, regression=bagging.BaggingRegressor
    )
    return bag_type(learner, **shared, **({"voting": str(bag.voting)} if bag.voting else {}))


def _size(text: str) -> int | str:
    from bagging._state import MAX_MEMBERS

    if text == "auto":
        return text
    if not (text.isdecimal() and 0 < int(text) <= MAX_MEMBERS):
        raise ValueError(f"--members takes auto or a whole number from 1 to {MAX_MEMBERS}, not {text!r}.")
    return int(text)


def _draw_size(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not float(text):
        raise ValueError(f"--max-samples takes a count such as 50000 or a share such as 0.1, not {text!r}.")
    return float(text) if "." in text else int(text)


def _make_sampler(text: str) -> Any:
    from bagging.sampling import Balanced, Blocks, Poisson, Stratified

    match text.split(":"):
        case ["blocks", length] if length.isdecimal() and int(length):
            return Blocks(int(length))
        case ["stratified" | "balanced" | "poisson" as name]:
            return {"stratified": Stratified, "balanced": Balanced, "poisson": Poisson}[name]()
    raise ValueError(f"--sampler takes {_SAMPLERS}; not {text!r}.")
