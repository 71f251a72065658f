"""Progress on standard error: a bar that is asked for, or one for work that turns out to be slow."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any, TypeAlias

_BAR_AFTER = 2.0  # seconds
_LINE_EVERY = 15.0  # where a bar cannot move, as in a log


Advance: TypeAlias = Callable[[int], None] | None
"""Tells the progress bar, if there is one, how many more members are done."""


@contextmanager
def progress_bar(total: int | None, label: str = "Members", *, shown: bool) -> Iterator[Advance]:
    if not shown:
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(label, *columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.advance(task, done)


@contextmanager
def progress_if_slow(total: float, label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function by which any thread tells how much more is done."""
    lock, done, bar, last = threading.Lock(), 0.0, None, monotonic()
    is_live = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())

    def advance(more: float) -> None:
        nonlocal done, bar, last
        with lock:
            done += more
            if bar is None and done < total and monotonic() - last > (_BAR_AFTER if is_live else _LINE_EVERY):
                if is_live:
                    bar = stack.enter_context(_bar(label, total))
                else:
                    print(f"{label}: {done / total:.0%}", file=sys.stderr, flush=True)
                last = monotonic()
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield advance


def _bar(label: str, total: float) -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label, total=total)
    return bar
