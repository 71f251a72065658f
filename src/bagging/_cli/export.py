"""`bagging export`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import bagging
from bagging._cli.options import Json, Model, Trusted, check_ending, check_outputs
from bagging._cli.output import say, say_json, say_table
from bagging._util.atomic import atomic_write

_MAX_LISTED = 4  # levels of a column


def export(
    model_file: Model,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="By default the name of MODEL with .onnx."),
    ] = None,
    trusted: Trusted = None,
    as_json: Json = False,
) -> None:
    """Convert a model to ONNX, and print how to give it its input."""
    from bagging._cli.exposure import add_exposure
    from bagging._cli.models import layout_of, load_model

    output = output or Path(f"{model_file.stem}.onnx")
    check_outputs([output], [model_file])
    check_ending(output, "ONNX", ".onnx")
    model = load_model(model_file, trusted)
    exported = bagging.to_onnx(model)
    exposure = layout_of(model).exposure
    if exposure:
        add_exposure(exported, exposure.name)
    with atomic_write(output) as file:
        file.write(exported.SerializeToString())
    metadata = {entry.key: json.loads(entry.value) for entry in exported.metadata_props}
    outputs = [each.name for each in exported.graph.output]
    if as_json:
        say_json({"file": str(output), "outputs": outputs, **metadata})
        return
    say(f"Wrote {output}, which gives {' and '.join(outputs)}.")
    say("Its input X is a float64 matrix of these columns, with NaN for a missing value.\n")
    rows = [(j, c["name"] or "", _form(c)) for j, c in enumerate(metadata["columns"])]
    say_table(["Index", "Column", "Give it as"], rows, right=[0])
    if any(column["kind"] == "category" for column in metadata["columns"]):
        say("\nAny other level is missing. --json lists all codes, as does the file's metadata 'columns'.")


def _form(column: dict) -> str:
    if column["kind"] != "category":
        return "a number" if column["kind"] == "number" else "seconds since 1970 in UTC"
    pairs = [f"{c:.16g} for {level!r}" for level, c in zip(column["levels"], column["codes"], strict=True)]
    more = [f"and {len(pairs) - _MAX_LISTED:,} more"] if len(pairs) > _MAX_LISTED else []
    return ", ".join(pairs[:_MAX_LISTED] + more) or "NaN"
