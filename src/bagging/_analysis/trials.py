"""What `backtest` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bagging._analysis.baselines import Baselines
from bagging._analysis.periods import Period, time_text
from bagging._analysis.scoring import roc_auc, score_outputs
from bagging._analysis.thresholds import Thresholds
from bagging._core import Target, average, standard_error
from bagging._display import BLUE, GREY, Sheet, Shown, axes, figure, name_axis
from bagging._util.types import Floats, Ints
from bagging._util.words import counted, quoted

LEVEL = 0.9  # of the intervals


@dataclass(frozen=True, eq=False)
class Trial:
    """Rows, with what models that were fitted to earlier ones said of them."""

    target: Target
    weights: Floats
    outputs: Floats
    guesses: Floats  # the best constant for the earlier rows
    chosen: Ints  # the position of the predicted class, or 0
    ends: Floats  # (rows, 2): the first target's interval, or NaN

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        target = Target(parts[0].target.task, np.concatenate([part.target.values for part in parts]))
        names = ("weights", "outputs", "guesses", "chosen", "ends")
        return cls(target, *(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def error(self, outputs: Floats) -> float:
        """The error rate of the likeliest class, or the mean squared error."""
        return self.target.summary(outputs, self.weights).loss()

    def loss(self, outputs: Floats) -> float:
        """The loss that the model minimises, as a mean over the rows and the targets."""
        return average(self.target.loss_values(outputs), self.weights) / self.target.task.n_targets

    def deciding_errors(self) -> Baselines:
        """Compare the models with the constant by the error rate, or by a regression's loss.

        The standard error is that of independent rows.
        """
        task = self.target.task
        measure = self.error if task.classify else self.loss
        by_row = self.target.losses if task.classify else self.target.loss_values
        error = standard_error(self.weights * by_row(self.outputs), self.weights) / task.n_targets
        return Baselines(measure(self.outputs), float(error), math.nan, measure(self.guesses))

    def beats_constant(self) -> bool:
        """Whether the loss is two standard errors below the constant's, if the rows were independent."""
        gains = self.target.loss_values(self.guesses) - self.target.loss_values(self.outputs)
        reach = 2 * np.nan_to_num(standard_error(self.weights * gains, self.weights))
        return bool(average(gains, self.weights) > reach)

    def roc_auc(self, position: int) -> float:
        return roc_auc(self.outputs, self.target, self.weights, position)

    def score(self, scoring: Any = None, pos_label: Any = None) -> float:
        if scoring is None and not self.target.task.classify:
            return self.target.summary(self.outputs, self.weights).score()
        scoring = "accuracy" if scoring is None else scoring
        return score_outputs(self.outputs, self.target, self.weights, scoring, pos_label, self.chosen)

    def figures(self, output: int) -> dict[str, float]:
        """Compute a line of the result. Calibration is that of one output."""
        task = self.target.task
        found = {"score": self.score(), "loss": self.loss(self.outputs)}
        found["constant_loss"] = self.loss(self.guesses)
        found["predicted"] = average(self.outputs[:, output], self.weights)
        found["observed"] = average(self.target.as_outputs()[:, output], self.weights)
        if task.classify:
            return found | {"roc_auc": self.roc_auc(output)}
        lower, upper = self.ends.T
        truth = self.target.values[:, 0]
        is_covered = np.where(np.isnan(lower), math.nan, (lower <= truth) & (truth <= upper))
        return found | {"coverage": average(is_covered, self.weights)}


class Backtest(Shown):
    """Later rows, each predicted by a clone that was fitted to the rows before its period."""

    def __init__(
        self, time: str, periods: list[Period], trials: list[Trial], positive: int | None, known_share: float
    ) -> None:
        self._time = time  # its name; empty for the order of the rows
        self._periods = periods
        self._trials = trials
        self._known_share = known_share  # of the later rows, whose groups have earlier rows too
        self._all = Trial.join(trials)
        self._task = self._all.target.task
        self._output = positive or 0  # the first target, the class of a threshold, or else the rarest
        if self._task.classify and positive is None:
            shares = trials[-1].guesses[0]
            self._output = len(shares) - 1 - int(shares[::-1].argmin())

    def score(self, scoring: Any = None, *, pos_label: Any = None) -> float:
        """Score the predictions for all later rows together.

        Parameters
        ----------
        scoring : str or callable, optional
            A scikit-learn scorer or its name, such as "roc_auc". By default, accuracy or R².
        pos_label : label, optional
            Score this class against all others.

        Returns
        -------
        float
        """
        return self._all.score(scoring, pos_label)

    def thresholds(self, pos_label: Any = None) -> Thresholds:
        """Precision and recall on the later rows, at each threshold on the clones' probabilities.

        A fit to all rows gives other probabilities, so take its threshold from `out_of_bag`.

        Parameters
        ----------
        pos_label : label, optional
            The class to find. Of two classes, by default the second.

        Returns
        -------
        Thresholds
        """
        later = self._all
        return Thresholds.of(later.outputs, later.target, later.weights, pos_label, "later")

    def plot(self, ax: Any = None) -> Any:
        """Draw each period's loss beside that of a constant guess, and return the Matplotlib axes."""
        ax = axes(ax)
        columns = self._columns()
        places = np.arange(len(self._periods))
        ax.bar(places - 0.18, columns["loss"], 0.36, color=BLUE, label="fitted to the earlier rows")
        ax.bar(places + 0.18, columns["constant_loss"], 0.36, color=GREY, label="constant guess")
        ax.set_xticks(places, [time_text(start) for start in columns["start"]], parse_math=False)
        if len(places) > 3:
            ax.tick_params("x", labelrotation=90)
        name_axis(ax.xaxis, f"{self._time or 'row'} at which the period starts")
        ax.set_ylabel(self._task.loss.title)
        ax.legend(frameon=False, fontsize="small", ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
        return ax

    def _roc_auc(self, position: int) -> float:
        """Average the periods' ROC AUC. Pooled, it would compare the probabilities of different models."""
        aucs = np.array([trial.roc_auc(position) for trial in self._trials])
        return average(aucs, np.array([trial.weights.sum() for trial in self._trials]))

    def _since(self, period: int = 0) -> str:
        """Say where a period starts, as in "'day' from 2024-03-01"."""
        start = self._periods[period].start
        return f"{quoted(self._time)} from {time_text(start)}" if self._time else f"after the first {start:,}"

    def _columns(self) -> dict[str, Any]:
        figures = [trial.figures(self._output) for trial in self._trials]
        return {
            "start": [period.start for period in self._periods],
            "end": [period.end for period in self._periods],
            "earlier_rows": [len(period.earlier) for period in self._periods],
            "rows": [len(period.rows) for period in self._periods],
            **{name: np.array([line[name] for line in figures]) for name in figures[0]},
        }

    def _line(self, name: str, trial: Trial) -> list[str]:
        found = trial.figures(self._output)
        is_share = self._task.classify
        if is_share and trial is self._all:
            found["roc_auc"] = self._roc_auc(self._output)
        is_squared = self._task.loss.name == "squared_error"
        losses = [found[name] ** (0.5 if is_squared else 1) for name in ("loss", "constant_loss")]
        means = [figure(found[name], percent=is_share) for name in ("predicted", "observed")]
        cells = [name, f"{len(trial.target):,}", *map(figure, losses), *means]
        if is_share:
            cells.insert(2, "unknown" if math.isnan(found["roc_auc"]) else f"{found['roc_auc']:.3f}")
            return cells
        return [*cells, figure(found["coverage"], percent=True)]

    def _sheet(self) -> Sheet:
        names = [time_text(period.start) for period in self._periods]
        rows = [self._line(name, trial) for name, trial in zip(names, self._trials, strict=True)]
        if len(rows) > 1:
            rows.append(self._line("All", self._all))
        loss = self._task.loss
        title = "RMSE" if loss.name == "squared_error" else loss.title[0].upper() + loss.title[1:]
        header = [
            "From" if self._time else "From row",
            "Rows",
            title,
            "Constant guess",
            "Predicted",
            "Observed",
        ]
        note = "Each period is predicted by a model that was fitted to the rows before it. "
        if self._task.classify:
            header.insert(2, "ROC AUC")
            label = quoted(self._task.classes.tolist()[self._output])
            note += f"Predicted and observed are shares of {label}, and the AUC of all is the periods' mean."
        else:
            header.append("Covered")
            note += f"Predicted and observed are means, and the intervals should cover {LEVEL:.0%}."
        if self._known_share:
            note += (
                f" The fits have seen the groups of {self._known_share:.0%} of these rows, so for new groups "
                "go by the out-of-bag error."
            )
        later = counted(len(self._all.target), "row")
        return Sheet(f"Backtest on the latest {later} ({self._since()})", header, rows, note)
