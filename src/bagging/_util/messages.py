"""Errors and warnings whose remedy names arguments, which the command shows as its own flags."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple, Self

# Written without backticks, as scikit-learn's messages have them.
_BARE = {
    "n_estimators",
    "max_samples",
    "sample_weight",
    "oob_score",
    "bootstrap",
    "min_category_size",
    "max_categories",
}


class Argument(NamedTuple):
    """An argument that a remedy names, with the value that it advises, if any."""

    name: str
    value: Any = None


Clause = tuple[str | Argument, ...]


def _in_python(argument: Argument) -> str:
    """Spell an argument as in a call."""
    text = argument.name if argument.value is None else f"{argument.name}={argument.value!r}"
    return text if argument.name in _BARE else f"`{text}`"


def spelled(clauses: tuple[Clause, ...], spell: Callable[[Argument], str]) -> str:
    """Join the clauses, with each argument as `spell` writes it."""
    return "".join(spell(part) if isinstance(part, Argument) else part for each in clauses for part in each)


class Message(str):
    """Text for Python's users that remembers its clauses. `+` keeps them, and an f-string does not."""

    clauses: tuple[Clause, ...]

    def __new__(cls, *clauses: Clause) -> Self:
        message = super().__new__(cls, spelled(clauses, _in_python))
        message.clauses = clauses
        return message

    def __getnewargs__(self) -> Any:
        return self.clauses

    def __add__(self, other: str) -> "Message":
        return Message(*self.clauses, *clauses_of(other))

    def __radd__(self, other: str) -> "Message":
        return Message(*clauses_of(other), *self.clauses)


def remedy(text: str, **values: Any) -> Message:
    """Make a clause that names arguments in backticks. Add it to the cause with `+`.

    The user's own text never goes into `text`. It is part of the cause, or one of the `values`.

    >>> "Column 'a' is odd. " + remedy("Pass `header=False`, or `drop`.", drop="a")
    "Column 'a' is odd. Pass `header=False`, or `drop='a'`."
    """
    parts: list[Any] = text.split("`")
    for k in range(1, len(parts), 2):
        name, _, literal = parts[k].partition("=")
        parts[k] = Argument(name, ast.literal_eval(literal) if literal else values.get(name))
    return Message(tuple(parts))


def cause_of(thing: object) -> str:
    """Return a message without its clauses that name arguments, for a caller who has none of them."""
    plain = tuple(each for each in clauses_of(thing) if all(isinstance(part, str) for part in each))
    return Message(*plain).rstrip(". ") + "."


def clauses_of(thing: object) -> tuple[Clause, ...]:
    """Return the clauses of a text, an error or a warning."""
    if isinstance(thing, Exception) and len(thing.args) == 1 and isinstance(thing.args[0], Message):
        thing = thing.args[0]
    return thing.clauses if isinstance(thing, Message) else ((str(thing),),)
