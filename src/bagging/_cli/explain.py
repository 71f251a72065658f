"""`bagging explain`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from bagging._cli.decision import positive_position
from bagging._cli.options import (
    Data,
    Json,
    Keep,
    Model,
    Output,
    TableOptions,
    Trusted,
    table_output,
    with_option_groups,
)
from bagging._cli.output import check_picture, note, save_picture, stacked, write_rows

_PLOTTED_ROWS = 5000


@dataclass(frozen=True)
class ExplainOptions:
    background: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Rows to compare with. By default, the learning set as the model knows it."
        ),
    ] = None
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="The class to explain. By default each row's predicted one.")
    ] = None
    plot: Annotated[
        Path | None, Option(metavar="PNG", help="Draw a summary of the rows, or a waterfall if there is one.")
    ] = None
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Give only each row's N main reasons, with their values.")
    ] = None
    keep: Keep = None


@with_option_groups
def explain(
    model_file: Model,
    data: Data,
    options: ExplainOptions,
    table: TableOptions,
    output: Output = None,
    trusted: Trusted = None,
    as_json: Json = False,
) -> None:
    """Write how much each column adds to each row's prediction, as CSV of Shapley values."""
    import polars as pl

    from bagging._analysis import Explainer
    from bagging._cli.models import layout_of, load_model, read_for
    from bagging._cli.wrapped import as_fitted
    from bagging._tables import output_frame

    output, as_json = table_output(output, as_json, [model_file, data, options.background], options.plot)
    check_picture(options.plot)
    if str(data) == str(options.background) == "-":
        raise ValueError("Standard input can be read only once. Give DATA or --background as a file.")
    model = load_model(model_file, trusted)
    label = None if options.positive is None else _find_label(model, options.positive)

    layout = layout_of(model)

    def read(path: Path, layout: Any, keep: Any = ()) -> Iterator[tuple[Any, Any]]:
        for X, block in read_for(layout, path, table, keep=keep):
            if not len(X):
                raise ValueError(f"{path} has a header but no rows.")
            yield X, block

    blocks: Any = read(data, layout, options.keep or ())
    first, background = next(blocks), None
    blocks = chain([first], blocks)
    if options.background:
        background = stacked([X for X, _ in read(options.background, replace(layout, exposure=None))])
    explainer = Explainer(model, as_fitted(model, first[0]), as_fitted(model, background))
    plotted = _Thinned()

    def results() -> Iterator[Any]:
        for X, block in blocks:
            start = 0
            for why in explainer.in_chunks(as_fitted(model, X)):
                frame = why.top(options.top, label) if options.top else why.to_frame(label)
                rows = [start + line * len(why) // len(frame) for line in range(len(frame))]
                if block.exposure is not None:
                    frame = frame.with_columns(pl.col(pl.Float64) * pl.Series(block.exposure[rows]))
                yield output_frame([column.gather(rows) for column in block.kept], frame.to_dict())
                start += len(why)
                if options.plot:
                    plotted.add(why)

    write_rows(results(), output, as_json)
    if options.plot:
        save_picture(lambda: plotted.rows.plot(output=label), options.plot)
        if layout.exposure:
            note(f"The picture shows the rate for each unit of {layout.exposure.name!r}.")


class _Thinned:
    """Rows from all over the file, in bounded memory."""

    def __init__(self) -> None:
        self.rows: Any = None
        self.step, self.n_seen = 1, 0

    def add(self, why: Any) -> None:
        from bagging._analysis import join_explanations

        parts = [*filter(None, [self.rows]), why[-self.n_seen % self.step :: self.step]]
        self.rows, self.n_seen = join_explanations(parts, sum(map(len, parts))), self.n_seen + len(why)
        while len(self.rows) > _PLOTTED_ROWS:
            self.rows, self.step = self.rows[::2], 2 * self.step


def _find_label(model: Any, name: str) -> Any:
    if not hasattr(getattr(model, "classes_", None), "tolist"):
        raise ValueError("--positive names a class, and this model predicts numbers or several targets.")
    classes = model.classes_.tolist()
    return classes[positive_position(name, classes)]
