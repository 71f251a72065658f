"""The library's remedies name Python arguments. The command shows its own flags in their place."""

from bagging._util.messages import Argument, clauses_of, spelled

_RENAMED = {"n_estimators": "--members", "sample_weight": "--weight"}
_OF_THE_LEARNER = ("max_categories",)  # these go through --set
_CHOICES = ("decimal", "dates", "task")  # their values are the package's own words, and need no quotes
_PYTHON_ONLY = ("oob_score",)  # a clause that advises one is left out


def with_flags(message: object) -> str:
    """Word a text, an error or a warning for the command: `header=False` becomes --no-header."""
    clauses = tuple(each for each in clauses_of(message) if not any(map(_lacks_flag, each)))
    return spelled(clauses, _flag)


def _lacks_flag(part: str | Argument) -> bool:
    return isinstance(part, Argument) and part.name in _PYTHON_ONLY


def _flag(argument: Argument) -> str:
    name, value = argument
    if name in _OF_THE_LEARNER:
        return f"--set {name}={value}"
    flag = _RENAMED.get(name) or ("--no-" if value is False else "--") + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return flag
    return f"{flag} {value if name in _CHOICES else repr(value)}"
