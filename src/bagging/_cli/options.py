"""Arguments and options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from bagging._learners import COMMANDS

_ENDINGS = (".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".gz", ".bag", ".onnx", ".html")

Learner = StrEnum("Learner", list(COMMANDS))  # type: ignore[misc]
Data = Annotated[
    Path,
    Argument(metavar="DATA", help="A CSV, TSV, Parquet or Excel file, gzipped or not; - is standard input."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file.")]
Trusted = Annotated[
    list[str] | None,
    Option("--trust", metavar="TYPE", help="Allow a further type of member in the model file. Repeatable."),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="By default standard output.")]
Keep = Annotated[list[str] | None, Option(metavar="COL", help="Copy a column to the output. Repeatable.")]
Event = Annotated[
    str | None,
    Option(metavar="COL[=LABEL]", help="For survival: whether the event happened. The target is its time."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[
    int | None, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")
]


def _check_jobs(jobs: int | None) -> int | None:
    if jobs == 0:
        raise ValueError("--jobs takes a number of cores, or -1 for all; not 0.")
    return jobs


Jobs = Annotated[int | None, Option(metavar="N", callback=_check_jobs, help="Cores to use; -1 is all.")]


@dataclass(frozen=True)
class TableOptions:
    """How to read a file. The names are those of `read_table`."""

    sep: Annotated[str | None, Option(metavar="CHAR", help="The separator, such as ';', tab or space.")] = (
        None
    )
    encoding: Annotated[str, Option(metavar="NAME", help="The text encoding, such as cp1252.")] = "utf-8"
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header", help="Whether the first row names the columns; if not, they are 1, 2, ..."
        ),
    ] = None
    skip: Annotated[int | None, Option(min=0, metavar="N", help="Lines to skip above the table.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A further way to write a missing value. Repeatable.")
    ] = None
    not_missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Text such as NA that is a real value. Repeatable.")
    ] = None
    ignore_case: Annotated[
        bool, Option("--ignore-case", help="Take labels that differ only in case or a final period for one.")
    ] = False
    decimal: Annotated[
        Literal["point", "comma"] | None,
        Option(help="The decimal mark, where 1,234 could be read both ways."),
    ] = None
    dates: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        Option(help="The order in dates such as 01/02/2024."),
    ] = None


@dataclass(frozen=True)
class TaskOptions:
    """What to learn from which columns."""

    target: Annotated[str, Option("--target", "-t", metavar="COL", help="The column to predict.")]
    task: Annotated[
        Literal["classification", "regression"] | None, Option(help="Guessed from the target if not given.")
    ] = None
    drop: Annotated[list[str] | None, Option(metavar="COL", help="Leave a column out. Repeatable.")] = None
    categorical: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Read a column as categories, just as typed. Repeatable."),
    ] = None
    text: Annotated[
        list[str] | None,
        Option(
            metavar="COL", help="Learn from the words and letters of a column, such as codes. Repeatable."
        ),
    ] = None
    use: Annotated[
        list[str] | None, Option(metavar="COL", help="Use a column that looks like a row id. Repeatable.")
    ] = None
    group: Annotated[str | None, Option(metavar="COL", help="Draw whole groups of rows, by this column.")] = (
        None
    )
    weight: Annotated[str | None, Option(metavar="COL", help="Each row's chance of being drawn.")] = None


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter, while Typer sees each of its fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        p.replace(kind=p.KEYWORD_ONLY) for name in own for p in members.get(name, {name: own[name]}).values()
    ]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        packed = {
            name: group(**{key: values.pop(key) for key in members[name]}) for name, group in groups.items()
        }
        command(**values, **packed)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in flat}
    return run


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before any work, refuse an output that cannot be written, or is an input or another output."""
    taken = [Path("/dev/stdin") if str(path) == "-" else path for path in inputs]
    for output in filter(None, outputs):
        if output.is_dir() or str(output) == "-":
            raise ValueError(f"Cannot write to {output}, which is not a file. Give the name of one.")
        if output.exists() and not output.is_file():
            continue
        if any(_same_file(output, other) for other in taken):
            raise ValueError(
                f"Writing to {output} would overwrite a file of this command. Choose another name."
            )
        folder = output.resolve().parent
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ValueError(f"Cannot write {output}: the folder {folder} is missing or read-only.")
        taken.append(output)


def table_output(
    output: Path | None, as_json: bool, inputs: Iterable[Path | None], picture: Path | None = None
) -> tuple[Path | None, bool]:
    """Where a command's rows go, with None for standard output, and whether they are written as JSON."""
    output = None if str(output) == "-" else output
    check_outputs([output, picture], filter(None, inputs))
    check_ending(output, "CSV or JSON", ".csv")
    return output, as_json or (output is not None and output.suffix.lower() == ".json")


def check_ending(output: Path | None, what: str, ending: str) -> None:
    """Refuse the ending of another kind of file, which is often a slip that would overwrite one."""
    if output and output.suffix.lower() in set(_ENDINGS) - {ending}:
        raise ValueError(f"This writes {what}, so the name {output} would mislead. End it in {ending}.")


def _same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()
