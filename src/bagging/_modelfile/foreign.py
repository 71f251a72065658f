"""Objects of other libraries, which skops stores without pickle."""

import io
import json
import warnings
from collections.abc import Callable, Collection, Iterable
from functools import cache
from importlib import import_module
from typing import Any
from zipfile import ZIP_STORED, ZipFile

from bagging._modelfile.plain import plain_copy
from bagging._pickling import public_class
from bagging._state import SAMPLERS, Refusal, public_kinds

# Ours can be steps of a pipeline. They are stored under their public names, and check their own state.
_PUBLIC_HOMES = {
    **{(own.__module__, own.__name__): "bagging" for own in map(public_class, public_kinds().values())},
    **{(own.__module__, own.__name__): "bagging.sampling" for own in SAMPLERS.values()},
}

# Beyond what skops trusts: types that only hold plain values, and through which no compiled code indexes.
_HARMLESS = [
    *(f"{home}.{name}" for (_, name), home in _PUBLIC_HOMES.items()),
    "builtins.object",
    "numpy.dtype",
    "numpy.number",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
]
# Of these modules, what is public: splitters, and functions that only work out a score from arrays.
_HARMLESS_MODULES = {
    "sklearn.feature_selection": ["_univariate_selection"],
    "sklearn.metrics": ["_classification", "_ranking", "_regression"],
    "sklearn.model_selection": ["_split"],
}


class UntrustedError(Exception):
    """An object holds a type that needs the caller's consent."""


def dump_object(thing: Any, *, verify: bool, with_rows: bool) -> bytes:
    """With `verify`, read it back: skops also writes what it cannot read, such as a lambda."""
    from skops.io import dumps, get_untrusted_types

    try:
        data = _with_public_names(dumps(plain_copy(thing, with_rows=with_rows)))
        if verify:
            with warnings.catch_warnings(action="ignore"):
                load_object(data, get_untrusted_types(data=data))
    except MemoryError:
        raise
    except Exception as error:
        raise Refusal(
            f"a model file cannot hold its {type(thing).__qualname__} ({error}). Classes and functions must "
            "be importable by name, and hold plain data. Use pickle for any other"
        ) from error
    return data


def load_object(data: bytes, trusted: Collection[str]) -> Any:
    from skops.io import loads
    from skops.io.exceptions import UntrustedTypesFoundException

    _check_size(data)
    try:
        return loads(_with_false_keys(data), trusted=[*_harmless(), *trusted])
    except UntrustedTypesFoundException:
        raise UntrustedError from None


def untrusted_types(objects: Iterable[bytes]) -> set[str]:
    from skops.io import get_untrusted_types

    names: set[str] = set()
    for data in objects:
        _check_size(data)
        names.update(get_untrusted_types(data=data))
    return names.difference(_harmless())


@cache
def _harmless() -> list[str]:
    names = list(_HARMLESS)
    for package, modules in _HARMLESS_MODULES.items():
        for name, thing in vars(import_module(package)).items():
            if (home := getattr(thing, "__module__", None)) in [f"{package}.{own}" for own in modules]:
                names.append(f"{home}.{name}")
    return names


def _check_size(data: bytes) -> None:
    """The object is a zip itself, and must not unpack any further."""
    with ZipFile(io.BytesIO(data)) as inner:
        entries = inner.infolist()
    stored = sum(entry.compress_size for entry in entries)
    if stored > len(data) or any(entry.compress_type != ZIP_STORED for entry in entries):
        raise ValueError("it is compressed twice")


def _with_public_names(data: bytes) -> bytes:
    if b'"bagging._' not in data:
        return data

    def rename(node: dict[str, Any]) -> dict[str, Any]:
        home = _PUBLIC_HOMES.get((str(node.get("__module__")), str(node.get("__class__"))))
        return node if home is None else {**node, "__module__": home}

    return _with_nodes(data, rename)


def _with_false_keys(data: bytes) -> bytes:
    """Mend dictionaries with the key False. skops rebuilds it as bool("false"), so it becomes bool("")."""
    if b'"false":' not in data:
        return data

    def mend(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("__loader__") != "DictNode":
            return node
        content = {}
        for (key, item), kind in zip(node["content"].items(), node["key_types"]["content"], strict=False):
            is_false = key == "false" and kind["__class__"] in ("bool", "bool_")
            content["" if is_false else key] = item
        return node | {"content": content}

    return _with_nodes(data, mend)


def _with_nodes(data: bytes, change: Callable[[dict[str, Any]], dict[str, Any]]) -> bytes:
    """Apply `change` to every node of the object's description."""
    result = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as old, ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=change)).encode()
            new.writestr(name, content)
    return result.getvalue()
