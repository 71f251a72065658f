"""From the shared options to the reader's."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from bagging._cli.flags import with_flags
from bagging._cli.options import TableOptions, TaskOptions
from bagging._cli.output import note
from bagging._tables import Cells, LearningTable, Options, Roles, read_learning_table
from bagging._util.words import counted


def read_task(data: Path | Cells, task: TaskOptions, table: TableOptions, **of_fit: Any) -> LearningTable:
    """The learning set, with a note on all that was left out. `of_fit` are the roles that only `fit` has."""
    roles = replace(reader_roles(task), **of_fit)
    result = read_learning_table(data, roles, reader_options(table))
    for text in result.notes:
        note(with_flags(text))
    if result.rows_without_target:
        note(f"Left out {counted(result.rows_without_target, 'row')} without a target.")
    for name, reason in result.left_out.items():
        note(
            f"Left out the column {name!r}: {reason}."
            + " --use keeps it." * reason.endswith(("row id", "side note"))
            + " --text learns from their letters." * reason.endswith("values)")
        )
    return result


def reader_roles(task: TaskOptions) -> Roles:
    return Roles(**_given(task))


def reader_options(table: TableOptions) -> Options:
    return Options(**_given(table))


def _given(options: TableOptions | TaskOptions) -> dict[str, Any]:
    return {key: value for key, value in asdict(options).items() if value is not None}
