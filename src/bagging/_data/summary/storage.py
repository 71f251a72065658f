"""A summary in a saved model."""

from typing import Any

import numpy as np

from bagging._data.columns import Columns
from bagging._data.containers import Header
from bagging._data.storage import read_columns, write_columns
from bagging._data.summary.summary import Summary
from bagging._state import Field, Writer

_MAX_SIZE = 2**24  # rows of the sample
_MAX_LENGTH = 2**31  # of a text


def write_summary(out: Writer, summary: Summary | None) -> dict[str, Any]:
    """Give the entry of an ensemble's document. Without a summary there is none."""
    if summary is None:
        return {}
    saved = {
        "columns": write_columns(out, summary.columns),
        "texts": out.whole("summary_texts", summary.is_text),
        "size": summary.size,
        "known": out.whole("summary_known", summary.n_known),
        "quantiles": out.floats("summary_quantiles", summary.quantiles),
        "shares": out.floats("summary_shares", np.concatenate([[], *summary.shares.values()])),
        "design_effect": out.floats("summary_design_effect", summary.design_effect),
        "likeness": out.floats("summary_likeness", summary.likeness),
        "group_size": summary.group_size,
    }
    return {"summary": saved}


def read_summary(ensemble: Field, header: Header, model: Columns | None) -> Summary | None:
    """Read the summary in the document of an ensemble that has these columns, if there is one."""
    if "summary" not in ensemble.raw:
        return None
    field = ensemble["summary"]
    columns = read_columns(field["columns"])
    is_alike = columns.header == header and (model is None or columns.kinds == model.kinds)
    field["columns"].require(is_alike and not columns.derived, "are not the model's")
    shape = (len(columns.kinds),)
    is_text = field["texts"].whole(shape, 2).astype(bool)
    field["texts"].require(not (is_text & ~columns.is_category).any(), "names a number or a date")
    size = field["size"].number(1, _MAX_SIZE)
    quantiles = field["quantiles"].any_floats((*shape, None))
    field["quantiles"].require(quantiles.size and not np.isinf(quantiles).any(), "is empty or holds infinity")
    field["quantiles"].require(not (quantiles[is_text] > _MAX_LENGTH).any(), "holds too long a text")
    categories = np.flatnonzero(columns.is_category & ~is_text).tolist()
    ends = np.cumsum([0, *(len(columns.levels[j]) + 1 for j in categories)])
    shares = np.split(field["shares"].floats((int(ends[-1]),), 0, 1), ends[1:])[:-1]
    group_size = field["group_size"].typed(float)
    field["group_size"].require(group_size >= 1, "is less than 1")
    return Summary(
        columns=columns,
        is_text=is_text,
        size=size,
        n_known=field["known"].whole(shape, size + 1),
        quantiles=quantiles,
        shares=dict(zip(categories, shares, strict=True)),
        design_effect=field["design_effect"].floats(shape, 1, 2 * size),
        likeness=field["likeness"].floats(shape, 0, 1),
        group_size=group_size,
    )
