"""A random forest takes its trees' arguments itself. A bag does not, and says where they go."""

from functools import cache
from inspect import Parameter, signature
from typing import Any


def point_to_tree(kind: Any, arguments: dict[str, Any]) -> str:
    """The message for arguments that this class of bag lacks and its tree has. Empty if there are none."""
    tree = kind._tree
    if not (names := [name for name in arguments if name in _only_of_tree(kind, tree)]):
        return ""
    call = f"{tree.__name__}({', '.join(f'{name}={arguments[name]!r}' for name in names)})"
    return (
        f"{kind.__name__} has no argument {names[0]!r}, which belongs to the tree. "
        f"Pass estimator=bagging.{call}."
    )


@cache
def _only_of_tree(kind: Any, tree: type) -> set[str]:
    own = signature(kind.__init__).parameters
    takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in own.values())
    return set() if takes_any else signature(tree).parameters.keys() - own.keys()
