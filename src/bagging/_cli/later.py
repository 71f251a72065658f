"""`bagging fit --time` and `--in-order`, and the warning when one of them seems to be needed."""

import math
import textwrap
import warnings
from typing import Any

from bagging._analysis import Backtest, Flagging, OutOfBagData, date_warning, time_text
from bagging._cli.output import say, say_table
from bagging._tables import LearningTable


def later_figures(test: Backtest, flagging: Flagging | None) -> dict[str, Any]:
    """Give error rates or RMSE, the model's loss, and the ROC AUC, since an error rate may hide a drift."""
    later = test._all
    periods = test.to_frame().to_dicts()
    for period in periods:
        period |= {name: _plain_time(period[name]) for name in ("start", "end")}
    figures = {
        "time": test._time or None,
        "later_from": str(periods[0]["start"]),
        "later_rows": len(later.target),
        "later_error": test._task.plain_error(later.error(later.outputs)),
        "later_constant_error": test._task.plain_error(later.error(later.guesses)),
        "later_loss": later.loss(later.outputs),
        "later_constant_loss": later.loss(later.guesses),
        "periods": periods,
    }
    if flagging:
        figures |= {"later_roc_auc": test._roc_auc(flagging.position), "oob_roc_auc": flagging.roc_auc}
    return figures


def _plain_time(time: Any) -> Any:
    return time if isinstance(time, int | float) else time_text(time)


def say_later(test: Backtest) -> None:
    sheet = test._sheet()
    say(f"\n{sheet.title}:\n")
    say_table(sheet.header, sheet.rows, right=range(1, len(sheet.rows[0])))
    say(f"\n{textwrap.fill(sheet.note, 100)}")


def warn_of_dates(model: Any, task: LearningTable) -> None:
    if all(column.kind != "date" for column in task.layout.columns) or math.isnan(model.oob_score_):
        return
    if text := date_warning(OutOfBagData(model, task.X, task.y)):
        warnings.warn(text, stacklevel=1)
