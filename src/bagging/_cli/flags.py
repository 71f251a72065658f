"""The library's remedies name Python arguments. The command shows the flags that its user can pass."""

from dataclasses import dataclass, field

from bagging._util.messages import Argument, clauses_of, spelled
from bagging._util.words import for_shell

_RENAMED = {"n_estimators": "--members", "sample_weight": "--weight"}
_OF_THE_LEARNER = ("max_categories",)  # these go through --set
_CHOICES = ("decimal", "dates", "task")  # their values are the package's own words, and need no quotes
_PYTHON_ONLY = ("oob_score", "bootstrap")
_OF_ONE_BAG = ("n_estimators", "max_samples", "min_category_size", *_OF_THE_LEARNER)
_OF_FIT = ("drop", "categorical", "sampler", *_OF_ONE_BAG)


@dataclass
class Situation:
    """What the running command can be told. A clause that advises anything else is left out."""

    refused: set[str] = field(default_factory=set)
    has_model: bool = False  # it uses a saved model, so some advice is for the next fit

    def start(self, command: str | None) -> None:
        self.has_model = command not in ("fit", "diagnose")
        self.refused = {*_PYTHON_ONLY}
        if command == "diagnose":
            self.refused |= {"sampler", *_OF_ONE_BAG} - {"n_estimators"}

    def blend(self) -> None:
        """Note that the model is an automatic bag, which chooses its own settings."""
        self.refused |= {*_OF_ONE_BAG}


SITUATION = Situation({*_PYTHON_ONLY})


def with_flags(message: object) -> str:
    """Word a text, an error or a warning for the command: `header=False` becomes --no-header."""
    clauses = tuple(each for each in clauses_of(message) if not any(map(_is_refused, each)))
    return spelled(clauses, _flag).rstrip(" ")


def _is_refused(part: str | Argument) -> bool:
    return isinstance(part, Argument) and part.name in SITUATION.refused


def _flag(argument: Argument) -> str:
    name, value = argument
    command = "fit " if SITUATION.has_model and name in _OF_FIT else ""
    if name in _OF_THE_LEARNER:
        return f"{command}--set {name}={value}"
    flag = _RENAMED.get(name) or ("--no-" if value is False else "--") + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return command + flag
    return f"{command}{flag} {value if name in _CHOICES else for_shell(value)}"
