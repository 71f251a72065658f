"""`bagging explain`."""

from collections.abc import Iterable, Iterator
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
from bagging._cli.output import note, write_rows
from bagging._util.atomic import atomic_write

_BACKGROUND_ROWS = 1000  # of DATA
_PLOTTED_ROWS = 5000
_PICTURES = ("png", "svg", "pdf")


@dataclass(frozen=True)
class ExplainOptions:
    background: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Rows to compare with. Trees need none, and for other models DATA serves."
        ),
    ] = None
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="The class to explain. By default each row's predicted one.")
    ] = None
    plot: Annotated[
        Path | None, Option(metavar="PNG", help="Draw a summary of the rows, or a waterfall if there is one.")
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
    from bagging._analysis import Explainer, needs_background
    from bagging._cli.exposure import as_counts
    from bagging._cli.models import layout_of, load_model, read_for
    from bagging._cli.wrapped import as_fitted
    from bagging._tables import output_frame

    output, as_json = table_output(output, as_json, [model_file, data, options.background], options.plot)
    if options.plot and options.plot.suffix.lower()[1:] not in _PICTURES:
        raise ValueError(f"--plot writes a picture, so end the name {options.plot} in .png, .svg or .pdf.")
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
        background = _stacked([X for X, _ in read(options.background, replace(layout, exposure=None))])
    elif needs_background(model, as_fitted(model, first[0])):
        blocks = list(blocks)
        background = _sample(_stacked([X for X, _ in blocks]))
        if len(background) == 1:
            raise ValueError(
                "One row cannot be compared with itself. Give --background FILE, with other rows."
            )
        note(f"Each row is compared with {len(background):,} of this file's. --background gives others.")
    explainer = Explainer(model, as_fitted(model, first[0]), as_fitted(model, background))
    plotted = _Thinned()

    def results() -> Iterator[Any]:
        for X, block in blocks:
            start = 0
            for why in explainer.in_chunks(as_fitted(model, X)):
                frame = why.to_frame(label)
                rows = [start + line * len(why) // len(frame) for line in range(len(frame))]
                columns = as_counts(frame.to_dict(), None if block.exposure is None else block.exposure[rows])
                yield output_frame([column.gather(rows) for column in block.kept], columns)
                start += len(why)
                if options.plot:
                    plotted.add(why)

    write_rows(results(), output, as_json)
    if options.plot:
        _draw(plotted.rows, label, options.plot)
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


def _stacked(parts: Iterable[Any]) -> Any:
    import numpy as np
    import polars as pl

    first, *rest = parts
    if isinstance(first, pl.DataFrame):
        return pl.concat([first, *rest], how="vertical_relaxed")
    return np.concatenate([first, *rest])


def _sample(X: Any) -> Any:
    import numpy as np

    from bagging._core import FIXED_SEED

    return X[np.sort(np.random.default_rng(FIXED_SEED).permutation(len(X))[:_BACKGROUND_ROWS])]


def _draw(why: Any, label: Any, path: Path) -> None:
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    figure = why.plot(output=label).figure
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix.lower()[1:], dpi=150)
    pyplot.close(figure)
    note(f"Wrote {path}.")
