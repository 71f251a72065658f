"""The warning that a model leans on a date, so that it needs a backtest."""

import narwhals as nw
import numpy as np

from bagging._analysis.out_of_bag_data import OutOfBagData
from bagging._data import is_frame
from bagging._util.words import listing

_MATTERS = 0.01  # a rise of the model's loss, as a share of it
_CLEAR = 3  # standard errors


def date_warning(oob: OutOfBagData) -> str:
    """Empty if no date matters."""
    if not (names := _dates_that_matter(oob)):
        return ""
    return (
        f"The model relies on the date {listing(names)}. Out-of-bag rows are judged with the help of later "
        f"ones, so its error in the future may be much higher. Measure that with "
        f"bagging fit --time {names[0]!r}, or with bagging.backtest in Python."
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
    return [oob.names[column] for column in columns[falls > least]]


def _is_date(oob: OutOfBagData) -> list[bool]:
    if oob.bag.columns:
        return [kind == "date" for kind in oob.bag.columns.kinds]
    dtypes = nw.from_native(oob.X).schema.dtypes() if is_frame(oob.X) else []
    return [dtype in (nw.Date, nw.Datetime) for dtype in dtypes]
