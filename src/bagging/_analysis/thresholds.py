"""What happens if a class is predicted wherever its probability reaches a threshold."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from bagging._core import Target, class_position
from bagging._display import BLUE, GREY, Sheet, Shown, as_percent, axes, figure
from bagging._util.types import Floats, Ints
from bagging._util.words import quoted

_LISTED = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_FEW_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Thresholds(Shown):
    """Precision and recall if the rows whose probability is at least `threshold` are called positive.

    Each distinct probability is a threshold, in rising order.
    """

    threshold: Floats
    _true: Floats  # the share of all rows' weight that is flagged and positive
    _false: Floats  # flagged and negative
    _label: Any
    _n_rows: int
    _kind: str = "out-of-bag"  # of the rows

    @classmethod
    def of(cls, outputs: Floats, target: Target, weights: Floats, pos_label: Any, kind: str) -> Self:
        if len(target.task.label_sets) != 1:
            raise ValueError("Thresholds are for classification with one target.")
        position = class_position(pos_label, target.task)
        label = target.task.classes.tolist()[position]
        rows = np.flatnonzero(weights)
        is_positive = target.values[rows] == position
        threshold, places = np.unique(outputs[rows, position], return_inverse=True)
        shares = weights[rows] / weights.sum()
        true, false = (
            np.bincount(places, shares * some)[::-1].cumsum()[::-1] for some in (is_positive, ~is_positive)
        )
        if not true[0] or not false[0]:
            raise ValueError(f"Thresholds need {kind} rows with and without the label {quoted(label)}.")
        return cls(threshold, true, false, label, len(rows), kind)

    @property
    def precision(self) -> Floats:
        """The share of the flagged rows that are positive."""
        return self._true / self._flagged

    @property
    def recall(self) -> Floats:
        """The share of the positive rows that are flagged."""
        return self._true / self._true[0]

    def best(self, false_positive: float = 1.0, false_negative: float = 1.0) -> float:
        """The threshold of least cost.

        Parameters
        ----------
        false_positive, false_negative : float, default=1
            The cost of flagging a negative row, and that of missing a positive one. Only their ratio matters.

        Returns
        -------
        float
            One of `threshold`, the highest if several tie. Infinity if it is cheapest to flag no row.
        """
        for name, cost in {"false_positive": false_positive, "false_negative": false_negative}.items():
            if not isinstance(cost, Real) or not 0 <= cost < math.inf:
                raise ValueError(f"{name} must be a cost of at least 0, not {cost!r}.")
        if not (unit := max(false_positive, false_negative)):
            raise ValueError("false_positive and false_negative cannot both be 0.")
        costs = np.append(false_positive / unit * self._false - false_negative / unit * self._true, 0)
        cheapest = np.flatnonzero(costs <= costs.min() + 1e-12)[-1]  # equal but for rounding
        return float(np.append(self.threshold, math.inf)[cheapest])

    def plot(self, ax: Any = None) -> Any:
        """Draw precision against recall, with that of chance dashed, and return the Matplotlib axes."""
        ax = axes(ax)
        ax.axhline(self.precision[0], linestyle="--", color=GREY, linewidth=1)
        ax.step([*self.recall, 0], [*self.precision, self.precision[-1]], where="post", color=BLUE)
        ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
        as_percent(ax.xaxis)
        as_percent(ax.yaxis)
        return ax

    @property
    def _flagged(self) -> Floats:
        return self._true + self._false

    def _columns(self) -> dict[str, Any]:
        figures = {"precision": self.precision, "recall": self.recall, "flagged": self._flagged}
        return {"threshold": self.threshold, **figures}

    def _listed(self) -> dict[int, float]:
        """Round thresholds, by the place of the figures that they give. None flags just a few rows."""
        places: Ints = np.searchsorted(self.threshold, _LISTED)
        n_flagged = self._n_rows * np.append(self._flagged, 0)
        listed = {int(k): cut for k, cut in zip(places, _LISTED, strict=True) if n_flagged[k] > _FEW_ROWS}
        return listed or {0: 0.0}

    def _sheet(self) -> Sheet:
        rows = [
            (f"{cut:g}", *(figure(v[k], percent=True) for v in (self._flagged, self.precision, self.recall)))
            for k, cut in self._listed().items()
        ]
        header = ["Threshold", "Rows flagged", "Precision", "Recall"]
        return Sheet(f"Thresholds for {quoted(self._label)}, on {self._kind} rows", header, rows)
