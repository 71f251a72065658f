"""The library's messages name Python arguments. The command shows its own flags in their place."""

import re

_RENAMED = {
    " n_estimators": " --members",
    " min_category_size": " --min-category-size",
    " sample_weight": " --weight",
    "Give the tree max_categories=": "Pass --set max_categories=",
    "level=": "--level ",
    " max_samples": " --max-samples",
    ", or fit with oob_score=False": "",
}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""  # the user's own text, which stays as it is
_SAME = "sep|encoding|header|skip|sheet|missing|not_missing|ignore_case|decimal|dates|keep"
_SAME += "|target|task|drop|categorical|use|group|weight|time"
_PATTERN = "|".join([rf"`({_SAME})(?:=(True|False|{_QUOTED}))?`", _QUOTED, *_RENAMED])


def with_flags(message: str) -> str:
    """`header=False` becomes --no-header, and `drop='a b'` becomes --drop 'a b'."""
    return re.sub(_PATTERN, lambda m: _flag(m[1], m[2]) if m[1] else _RENAMED.get(m[0], m[0]), message)


def _flag(name: str, value: str | None) -> str:
    flag = ("--no-" if value == "False" else "--") + name.replace("_", "-")
    if value is None or value in ("True", "False"):
        return flag
    return f"{flag} {value[1:-1] if name in ('decimal', 'dates', 'task') else value}"
