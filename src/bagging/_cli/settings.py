"""`--set NAME=VALUE`: an argument of the learner."""

import ast
from collections.abc import Sequence
from typing import Any

_WORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}
_OWN_FLAGS = {
    "n_estimators": "--members",
    "max_samples": "--max-samples",
    "random_state": "--seed",
    "n_jobs": "--jobs",
}


def with_settings(learner: Any, settings: Sequence[str]) -> Any:
    """The learner checks the values when it is fitted."""
    known = sorted(set(learner.get_params()) - set(_OWN_FLAGS))
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not (name and equals and value):
            raise ValueError(f"--set takes NAME=VALUE, such as min_samples_leaf=10, not {setting!r}.")
        if (name := name.replace("-", "_")) in _OWN_FLAGS:
            raise ValueError(f"--set: {name!r} belongs to the bag. Pass {_OWN_FLAGS[name]} instead.")
        if name not in known:
            names = ", ".join(map(repr, known))
            raise ValueError(f"--set: this learner has no argument {name!r}. It has {names}.")
        learner.set_params(**{name: _read_value(value)})
    return learner


def _read_value(text: str) -> Any:
    """A Python literal such as 10, 0.5 or 64,32; anything else is text."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _WORDS.get(text.lower(), text)
