"""The faults of a table's columns, gathered so that one run names them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from bagging._util.messages import Message, clauses_of

_MAX_NAMED = 20


class Faults:
    """Errors that are held back until every column has been tried."""

    def __init__(self) -> None:
        self.errors: list[ValueError] = []

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Note a ValueError of the block, and go on after it."""
        try:
            yield
        except ValueError as error:
            self.errors += getattr(error, "faults", [error])

    def raise_any(self) -> None:
        """Raise one error, with a line for each that was noted."""
        if not self.errors:
            return
        if len(self.errors) == 1:
            raise self.errors[0]
        message = f"{len(self.errors):,} columns cannot be read."
        for error in self.errors[:_MAX_NAMED]:
            message = message + "\n" + Message(*clauses_of(error))
        if len(self.errors) > _MAX_NAMED:
            message += f"\nThese are the first {_MAX_NAMED}."
        whole = ValueError(message)
        vars(whole)["faults"] = self.errors
        raise whole
