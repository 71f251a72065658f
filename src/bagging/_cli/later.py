"""`bagging fit --time`, and the warning when it seems to be needed."""

import math
import warnings
from typing import Any

from bagging._analysis import LaterTrial, OutOfBagData, date_warning, try_later
from bagging._cli.output import figure, note, say, say_errors
from bagging._tables import LearningTable
from bagging._util.words import counted


def later_trial(model: Any, task: LearningTable, fit: Any) -> LaterTrial:
    assert task.times is not None
    if n_missing := task.times.null_count():
        note(f"The later error leaves out {counted(n_missing, 'row')} without a time.")
    return try_later(model, task.X, task.y, task.times, task.weights, task.groups, fit)


def later_figures(trial: LaterTrial, model: Any, task: LearningTable) -> dict[str, Any]:
    """Error rates or RMSE. Of two classes the error rate may hide a drift, so there is the ROC AUC too."""
    figures = {
        "time": trial.time,
        "later_from": trial.start,
        "later_rows": len(trial.rows),
        "later_error": task.kind.plain_error(trial.loss),
        "later_constant_error": task.kind.plain_error(trial.constant_loss),
    }
    if task.kind.classify and trial.target.n_outputs == 2:
        figures["later_roc_auc"] = trial.roc_auc(1)
        figures["oob_roc_auc"] = OutOfBagData(model, task.X, task.y).score("roc_auc")
    return figures


def say_later(summary: dict[str, Any], task: LearningTable) -> None:
    say(
        f"\nOn the latest {counted(summary['later_rows'], 'row')} ({summary['time']!r} from "
        f"{summary['later_from']}), after a fit to the earlier ones:\n"
    )
    errors = {"The bag": summary["later_error"], "Constant guess": summary["later_constant_error"]}
    say_errors("Later", errors, task.kind)
    if "later_roc_auc" in summary:
        later, oob = (figure(summary[name], ".3f") for name in ("later_roc_auc", "oob_roc_auc"))
        say(f"\nROC AUC: {later} on the later rows, and {oob} out-of-bag.")


def warn_of_dates(model: Any, task: LearningTable) -> None:
    if all(column.kind != "date" for column in task.layout.columns) or math.isnan(model.oob_score_):
        return
    if text := date_warning(OutOfBagData(model, task.X, task.y)):
        warnings.warn(text, stacklevel=1)
