"""Pickles that outlive changes to the inside of the package.

Pickles name `blank` by this module's path, so neither may be renamed.
"""

from importlib import import_module
from typing import Any

_PACKAGE = __name__.partition(".")[0]


def blank(name: str) -> Any:
    """An empty estimator of this public name."""
    return object.__new__(getattr(import_module(_PACKAGE), name))


class VersionedPickle:
    """Pickles the fitted state in the form that a model file holds.

    That form is written a layer above the estimators, hence the deferred import.
    """

    def __reduce_ex__(self, protocol: Any) -> Any:
        kind = type(self)
        if getattr(import_module(_PACKAGE), kind.__name__, None) is not kind:  # a user's subclass
            return super().__reduce_ex__(protocol)
        return blank, (kind.__name__,), self.__getstate__()

    def __copy__(self) -> Any:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))  # the fitted state never changes, so it can be shared
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return _pickles().pack(self, vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_pickles().unpack(self, state))


def _pickles() -> Any:
    from bagging._modelfile import pickles

    return pickles
