"""What an automatic bag tried, and what it kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._blend import Blend, searched_columns
from bagging._display import BLUE, GREY, Sheet, Shown, bars, figure
from bagging._util.types import Floats

_DARK = "#14283c"
_LOW_SLOPE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Shown):
    """The candidates from the best down, and then the blend.

    `loss` is the out-of-bag mean of the model's loss. For trees on residuals it is that of the bag that they
    correct, with their correction. A dropped candidate has the `weight` 0, and the blend has 1.
    """

    names: list[str]
    loss: Floats
    weight: Floats
    members: list[int]
    _loss_name: str
    _slope: float  # the share of the weighted bags' distance from a constant guess that the blend keeps
    _searched: tuple[str, ...] = ()  # the names of the columns that the search found, and the kept bags use

    @classmethod
    def of(cls, blend: Blend, weights: Mapping[str, float]) -> Self:
        leaderboard = blend.leaderboard
        order = np.argsort(leaderboard.losses[:-1], kind="stable").tolist()
        shares = np.array([*(weights.get(leaderboard.names[k], 0.0) for k in order), 1.0])
        names, sizes = ([part[k] for k in (*order, -1)] for part in (leaderboard.names, leaderboard.sizes))
        losses = leaderboard.losses[[*order, -1]]
        slope = blend.stacker.weighting.slope
        searched = searched_columns(blend)
        return cls(names, losses, shares, sizes, blend.task.loss.title, slope, searched)  # type: ignore[arg-type]

    def plot(self, ax: Any = None) -> Any:
        """Draw the losses, each with its candidate's weight, and return the Matplotlib axes."""
        colors = [BLUE if weight else GREY for weight in self.weight[:-1]]
        ax = bars(ax, self.names, self.loss, color=[*colors, _DARK])
        labels = [
            f"{loss:.3g}" + (text and f" ({text})")
            for loss, text in zip(self.loss, self._weights(), strict=True)
        ]
        ax.bar_label(ax.containers[-1], labels, padding=3, size="small")
        ax.margins(x=0.5)
        ax.set_xlabel(f"out-of-bag {self._loss_name}")
        return ax

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_classify" in state:  # pickled by version 0.2
            state["_loss_name"] = "Brier score" if state.pop("_classify") else "mean squared error"
        vars(self).update(state)

    def _weights(self) -> list[str]:
        return [*(f"{weight:.0%}" if weight else "dropped" for weight in self.weight[:-1]), ""]

    def _columns(self) -> dict[str, Any]:
        return {"name": self.names, "loss": self.loss, "weight": self.weight, "members": self.members}

    def _sheet(self) -> Sheet:
        rows = list(zip(self.names, self.members, map(figure, self.loss), self._weights(), strict=True))
        header = ["Candidate", "Members", self._loss_name[0].upper() + self._loss_name[1:], "Weight"]
        notes = {
            "Trees on residuals are added on top, so the weights come to more than 100%.": (
                self.weight[:-1].sum() > 1 + 1e-9
            ),
            f"The candidates found little, so the blend is {1 - self._slope:.0%} a constant guess.": (
                self._slope < _LOW_SLOPE
            ),
            f"The search found these columns: {'; '.join(self._searched)}.": bool(self._searched),
        }
        note = " ".join(filter(notes.get, notes))
        return Sheet("Leaderboard, by out-of-bag loss", header, rows, note)
