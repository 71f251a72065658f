"""The few largest Shapley values of each row, in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging._analysis.explaining.wording import cell_text
from bagging._util.types import Array, Floats, Ints


def main_reasons(
    names: Sequence[str], cells: Sequence[Array], rows: Ints, values: Floats, strengths: Floats, count: int
) -> dict[str, Any]:
    """Make the columns `reason_1`, `value_1`, `effect_1`, ... for (lines, columns) values of these rows.

    The strongest come first. A column without strength is no reason, and leaves its place empty.
    """
    import polars as pl

    order = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
    lines = np.arange(len(rows))
    noise = 1e-12 * np.abs(values).max(axis=1, initial=0)
    results = {}
    for place, chosen in enumerate(order.T, 1):
        is_reason = strengths[lines, chosen] > noise
        reasons = [names[j] if counts else None for j, counts in zip(chosen, is_reason, strict=True)]
        texts = [
            _in_full(cells[j][row]) if counts else None
            for j, row, counts in zip(chosen, rows, is_reason, strict=True)
        ]
        effects = np.where(is_reason, values[lines, chosen], np.nan)
        results[f"reason_{place}"] = pl.Series(reasons, dtype=pl.String)
        results[f"value_{place}"] = pl.Series(texts, dtype=pl.String)
        results[f"effect_{place}"] = pl.Series(effects, nan_to_null=True)
    return results


def _in_full(cell: Any) -> str:
    """Write a cell as its reader would know it: an amount keeps its cents."""
    return f"{cell:.12g}" if isinstance(cell, float) and cell == cell else cell_text(cell)
