"""What a report is about, and all that the page must know of its task."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from bagging._analysis import Backtest, Baselines, OutOfBagData
from bagging._display import figure
from bagging._util.types import Floats
from bagging._util.words import counted

_DRIFT = 0.1  # of the out-of-bag error


class Subject(OutOfBagData, ABC):
    """Each task has a subclass in `page.py`, and a template of its name that says how well it predicts."""

    missed: ClassVar[str]  # how the backtest's models did, around its error
    squared_error: ClassVar[str]  # what more members would lower
    member_rise: ClassVar[str]  # what a bag's importance is
    fidelity: ClassVar[str]  # a sentence on the small tree, around its score
    effect_unit: ClassVar[str] = ""
    later: Backtest | None = None

    @property
    def main_output(self) -> int | None:
        """The output that the page follows, if there is one."""
        return 0

    @property
    def deciding_errors(self) -> Baselines:
        """By which the model must beat a constant guess."""
        return self.errors

    @property
    def importance_by_loss(self) -> bool:
        """Whether importance is the rise in the whole model's loss, and not in a member's error."""
        return not self.has_typical_member or self.deciding_errors is not self.errors

    def label(self, output: int) -> str:
        """The class whose probability this output is. It is empty for any other output."""
        return ""

    def error_text(self, loss: float) -> str:
        task = self.bag.task
        return figure(task.plain_error(loss), percent=task.error_is_rate)

    def backtest_setting(self) -> str:
        assert self.later
        n_periods = len(self.later._periods)
        return (
            f"A backtest tried the latest {len(self.later._all.target):,} rows ({self.later._since()}) in "
            f"{counted(n_periods, 'period')}, with models like this one that saw only earlier rows."
        )

    def headline(self) -> list[tuple[str, str]]:
        """Figures to lead with in place of the errors, each with its meaning."""
        return []

    def size(self) -> str:
        """Words on the number of members, for a task that has no squared error to work that out from."""
        return ""

    def leading_findings(self) -> list[str]:
        """Sentences to lead with in place of those on the errors."""
        return []

    def beats_constant(self) -> bool:
        if self.later:
            return self.later._all.beats_constant()
        errors = self.deciding_errors
        return not errors.bag + 2 * np.nan_to_num(errors.standard_error) >= errors.constant

    def is_worse_later(self) -> bool:
        """Whether the backtest's error is clearly above the out-of-bag one."""
        assert self.later
        later = self.later._all.deciding_errors()
        own = self.deciding_errors
        reach = 2 * np.nan_to_num(np.hypot(later.standard_error, own.standard_error))
        return later.bag > max((1 + _DRIFT) * own.bag, own.bag + reach)

    def later_cautions(self) -> list[str]:
        """Say what else the backtest found wrong."""
        return []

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
    def performance(self) -> dict[str, Any]:
        """The variables of the task's template."""
