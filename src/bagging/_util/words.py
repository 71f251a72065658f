"""Values and counts as they stand in messages."""

from collections.abc import Sequence

FLAG_WORDS = dict.fromkeys(["1", "true", "t", "yes", "y"], True)
FLAG_WORDS |= dict.fromkeys(["0", "false", "f", "no", "n"], False)
EVERY_ROW = (
    "Every row needs an event flag and a time. If the event has not happened yet, the time is how long the "
    "row has been watched."
)


def listing(items: Sequence[object], limit: int = 5) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(quoted, items[:limit])) + more


def quoted(value: object) -> str:
    """Text in quotes and of a readable length; anything else as it prints."""
    return repr(shortened(str(value), 60)) if isinstance(value, str) else str(value)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def column_label(names: Sequence[str] | None, column: int) -> str:
    """A column's name in quotes, or else its position."""
    return repr(names[column]) if names else str(column)


def for_shell(value: object) -> str:
    """Quote text so that a shell expands nothing in it. Python's own quotes let $ and ` through."""
    return "'" + value.replace("'", "'\\''") + "'" if isinstance(value, str) else str(value)
