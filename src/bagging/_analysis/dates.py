"""The warning that a model leans on a date, so that it needs a backtest."""

import narwhals as nw
import numpy as np

from bagging._analysis.out_of_bag_data import OutOfBagData
from bagging._core import Survival
from bagging._data import Calendar, is_frame
from bagging._util.words import for_shell, listing

_MATTERS = 0.01  # a rise of the model's loss, as a share of it
_ASIDE = 0.05  # of a date's importance
_CLEAR = 3  # standard errors


def date_warning(oob: OutOfBagData) -> str:
    """Empty if no date matters."""
    if not (names := _dates_that_matter(oob)):
        return ""
    command = f"bagging fit --time {for_shell(names[0])}"
    advice = f"Measure that with {command}, or with bagging.backtest in Python."
    if oob.kind is Survival:  # which a backtest refuses
        advice = "To measure that, fit it to the earlier rows as they stood then, and score the later ones."
    return (
        f"The model relies on the date {listing(names)}. Out-of-bag rows are judged with the help of later "
        f"ones, so its error in the future may be much higher. {advice}"
    )


def _dates_that_matter(oob: OutOfBagData) -> list[str]:
    """The date columns on which the model leans, unless it draws blocks of rows in time order."""
    bag = oob.bag
    if bag.plan.traits.block_length or not bag.has_columns:
        return []
    columns = np.flatnonzero(_is_date(oob))
    if not len(columns):
        return []

    falls, errors = oob.falls(oob.minus_loss, columns, seed=0)
    least = np.fmax(_CLEAR * errors, -_MATTERS * oob.minus_loss(bag.oob_outputs, oob.rows))
    matters = falls > least
    relied_on = zip(columns[matters], falls[matters], strict=True)
    return [oob.names[column] for column, fall in relied_on if not _is_weekly(oob, column, fall)]


def _is_weekly(oob: OutOfBagData, column: int, fall: float) -> bool:
    """Tell whether nearly all of a date's worth is in its hour and weekday, which the future has too."""
    for kind, places in oob.bag.columns.layout.places.items() if oob.bag.columns else ():
        if isinstance(kind, Calendar) and kind.sources == (column,):
            cycles = [kind.place_of(part, places) for part in kind.parts if part in ("hour", "weekday")]
            hours = np.floor(oob.data[:, cycles]) @ np.array([1, 24])[: len(cycles)]
            [rest], _ = oob.falls(oob.minus_loss, np.array([column]), 0, hours)
            return rest < min(_ASIDE * fall, -oob.minus_loss(oob.bag.oob_outputs, oob.rows) / 2)
    return False


def _is_date(oob: OutOfBagData) -> list[bool]:
    if oob.bag.columns:
        return [kind == "date" for kind in oob.bag.columns.kinds]
    dtypes = nw.from_native(oob.X).schema.dtypes() if is_frame(oob.X) else []
    return [dtype in (nw.Date, nw.Datetime) for dtype in dtypes]
