"""The `bagging` command. Each command imports what is slow to load inside its own function."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from bagging._cli.compile import compile_kernels
from bagging._cli.diagnose import diagnose
from bagging._cli.drift import drift
from bagging._cli.evaluate import evaluate
from bagging._cli.explain import explain
from bagging._cli.export import export
from bagging._cli.fit import fit
from bagging._cli.flags import SITUATION, with_flags
from bagging._cli.output import note
from bagging._cli.paper import paper
from bagging._cli.predict import predict
from bagging._cli.show import show

_MAX_WARNINGS = 50

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
app.command()(fit)
app.command()(predict)
app.command()(evaluate)
app.command(short_help="Tell how much each column adds to each prediction.")(explain)
app.command(short_help="Tell which columns are unlike the learning set.")(drift)
app.command()(show)
app.command(short_help="Tell which learners bagging helps on a table.")(diagnose)
app.command()(export)
app.command(short_help="Run the experiments of Breiman's paper.")(paper)
app.command("compile")(compile_kernels)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"bagging {version('bagging')}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fit many models on bootstrap samples of a table, then average or vote."""
    SITUATION.start(context.invoked_subcommand)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command and exit. Bad input gets one plain message and status 2."""
    if arguments is None:  # the process is ours
        logging.getLogger("bagging").addHandler(logging.StreamHandler())
        logging.getLogger("bagging").setLevel(logging.INFO)
        gc.set_threshold(100_000)  # searching the imports for garbage takes a quarter of a run
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    shown: set[str] = set()

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown and len(shown) <= _MAX_WARNINGS:
            shown.add(str(message))
            is_last = len(shown) > _MAX_WARNINGS
            note("Further warnings are not shown." if is_last else f"Warning: {with_flags(message)}")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        try:
            app(arguments, prog_name="bagging")
        except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
            if os.environ.get("BAGGING_TRACEBACK"):
                raise
            note(f"Error: {_describe(error)}")
            sys.exit(2)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    return "\n".join(map(with_flags, [error, *getattr(error, "__notes__", [])]))
