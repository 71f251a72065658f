"""What a report is about, and all that the page must know of its task."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from bagging._analysis import Baselines, LaterTrial, OutOfBagData
from bagging._display import figure
from bagging._util.types import Floats


class Subject(OutOfBagData, ABC):
    """Each task has a subclass in `page.py`, and a template of its name that says how well it predicts."""

    missed: ClassVar[str]  # how a model did, around its error
    squared_error: ClassVar[str]  # what more members would lower
    member_rise: ClassVar[str]  # what a bag's importance is
    fidelity: ClassVar[str]  # a sentence on the small tree, around its score
    effect_unit: ClassVar[str] = ""

    @property
    def main_output(self) -> int | None:
        """The output that the page follows, if there is one."""
        return 0

    @property
    def deciding_errors(self) -> Baselines:
        """By which the model must beat a constant guess."""
        return self.errors

    def label(self, output: int) -> str:
        """The class whose probability this output is. It is empty for any other output."""
        return ""

    def error_text(self, loss: float) -> str:
        task = self.bag.task
        return figure(task.plain_error(loss), percent=task.error_is_rate)

    def headline(self) -> list[tuple[str, str]]:
        """Figures to lead with in place of the errors, each with its meaning."""
        return []

    def size(self) -> str:
        """Words on the number of members, for a task that has no squared error to work that out from."""
        return ""

    def beats_constant(self, later: LaterTrial | None) -> bool:
        errors = self.errors
        loss, error = (later.loss, later.standard_error) if later else (errors.bag, errors.standard_error)
        return not loss + 2 * np.nan_to_num(error) >= (later.constant_loss if later else errors.constant)

    def aucs(self, later: LaterTrial) -> tuple[float, float]:
        """The ROC AUC on later rows and out-of-bag, or NaN."""
        return math.nan, math.nan

    def middle(self, low: float, median: float, high: float) -> float:
        """The output of a middling row to explain."""
        return median

    def tie_breakers(self) -> list[Floats]:
        """Keys that put the worse of `rows` first, where their losses are equal."""
        return []

    @abstractmethod
    def quality(self, error: str, bounds: str, constant: str) -> str:
        """Say what to expect on new rows, and of a constant guess."""

    @abstractmethod
    def answers(self, row: int) -> list[str]:
        """What was recorded for a row, and what the bag says out-of-bag."""

    @abstractmethod
    def performance(self, later: LaterTrial | None) -> dict[str, Any]:
        """The variables of the task's template."""
