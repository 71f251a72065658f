"""Libraries that only an extra installs."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, which comes with the extra {extra!r}. In a clone of the bagging "
            f'repository, run: pip install ".[{extra}]"',
            name=module,
        ) from error
