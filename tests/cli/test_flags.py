"""A remedy that the library words as an argument is shown as the command's flag."""

import ast
import pickle
from pathlib import Path

import pytest
import typer

import bagging
from bagging._cli import app
from bagging._cli.flags import SITUATION, with_flags
from bagging._util.messages import remedy


@pytest.fixture(autouse=True)
def _in_a_fit():
    SITUATION.start("fit")


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (remedy("Pass `header=False` or `header=True`."), "Pass --no-header or --header."),
        (remedy("Excel's `encoding`, or `decimal='comma'`"), "Excel's --encoding, or --decimal comma"),
        (remedy("`drop` or `missing='-'`", drop="a `sep`"), "--drop 'a `sep`' or --missing '-'"),
        ("a `sep` n_estimators: " + remedy("`n_estimators`"), "a `sep` n_estimators: --members"),
        (remedy("Lower `max_samples`") + remedy(", or `oob_score=False`") + ".", "Lower --max-samples."),
        ("See `bagging show` and `sep`.", "See `bagging show` and `sep`."),
    ],
)
@pytest.mark.parametrize("kind", [ValueError, TypeError, UserWarning])
def test_arguments_become_flags_and_other_text_stays(message, shown, kind):
    error = pickle.loads(pickle.dumps(kind(message)))
    assert with_flags(message) == with_flags(error) == shown
    assert str(error) == message


def test_python_is_told_of_arguments():
    assert (
        remedy("Raise `n_estimators`, or pass `drop`.", drop="a") == "Raise n_estimators, or pass `drop='a'`."
    )


def test_every_argument_that_a_remedy_names_has_a_flag():
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    names = set()
    for path in Path(bagging.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "remedy":
                names |= {text.partition("=")[0] for text in ast.unparse(node.args[0]).split("`")[1::2]}
    shown = [with_flags(remedy(f"`{name}`")) for name in names if name.isidentifier()]
    assert len(shown) > 15
    assert {text.split()[0] for text in shown if text} <= flags
