"""A remedy that the library words as an argument is shown as the command's flag."""

from dataclasses import fields

import pytest

from bagging._cli.flags import with_flags
from bagging._cli.options import TableOptions, TaskOptions


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Pass `header=False` or `header=True`.", "Pass --no-header or --header."),
        (
            "Excel's `encoding`, or Excel's `decimal='comma'`",
            "Excel's --encoding, or Excel's --decimal comma",
        ),
        ("""`drop="it's `sep`"` or `missing='-'`""", """--drop "it's `sep`" or --missing '-'"""),
        (
            """'a `sep`' and "it's n_estimators" n_estimators""",
            """'a `sep`' and "it's n_estimators" --members""",
        ),
        ("See `bagging show` and `fit`.", "See `bagging show` and `fit`."),
    ],
)
def test_arguments_become_flags_and_quoted_text_stays(message, shown):
    assert with_flags(message) == shown


def test_every_option_of_a_table_has_its_flag():
    for field in (*fields(TableOptions), *fields(TaskOptions)):
        assert with_flags(f"`{field.name}`") == "--" + field.name.replace("_", "-")
