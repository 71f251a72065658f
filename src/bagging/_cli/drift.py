"""`bagging drift`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from bagging._cli.options import Data, Json, Model, TableOptions, Trusted, table_output, with_option_groups
from bagging._cli.output import check_picture, save_picture, say, say_json, stacked

_ROWS = 2**17  # of a longer file, a sample serves


@with_option_groups
def drift(
    model_file: Model,
    data: Data,
    table: TableOptions,
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Draw the columns that changed, at fit and now.")
    ] = None,
    trusted: Trusted = None,
    as_json: Json = False,
) -> None:
    """Tell which columns of a table are unlike the learning set. The exit status is 1 if any is."""
    import bagging
    from bagging._analysis import summarised
    from bagging._cli.models import layout_of, load_model, read_for
    from bagging._cli.wrapped import as_fitted

    table_output(None, as_json, [model_file, data], plot)
    check_picture(plot)
    model = load_model(model_file, trusted)
    summarised(model)
    X, n_rows = _sample(X for X, _ in read_for(replace(layout_of(model), exposure=None), data, table))
    if not n_rows:
        raise ValueError(f"{data} has a header but no rows.")
    change = replace(bagging.drift(model, as_fitted(model, X)), n_rows=n_rows)
    if as_json:
        say_json({"changed": change.changed, "rows": n_rows, "columns": change.to_frame().to_dicts()})
    else:
        say(repr(change))
    if plot:
        save_picture(change.plot, plot)
    raise typer.Exit(1 if change.changed else 0)


def _sample(blocks: Iterable[Any]) -> tuple[Any, int]:
    """Keep the rows with the lowest random keys, and count all."""
    import numpy as np

    from bagging._core import FIXED_SEED

    rng = np.random.default_rng(FIXED_SEED)
    kept = None
    keys = np.empty(0)
    n_rows = 0
    for X in blocks:
        n_rows += len(X)
        keys = np.append(keys, rng.random(len(X)))
        rows = np.sort(np.argsort(keys)[:_ROWS])
        kept = (X if kept is None else stacked([kept, X]))[rows]
        keys = keys[rows]
    return kept, n_rows
