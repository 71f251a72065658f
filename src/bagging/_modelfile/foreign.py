"""Objects of other libraries, which skops stores without pickle."""

import io
import json
import warnings
from collections.abc import Collection, Iterable
from functools import cache
from importlib import import_module
from typing import Any
from zipfile import ZIP_STORED, ZipFile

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
    "numpy.dtype",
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


def dump_object(thing: Any, *, verify: bool) -> bytes:
    """With `verify`, read it back: skops also writes what it cannot read, such as a lambda."""
    from skops.io import dumps, get_untrusted_types

    try:
        data = _with_public_names(dumps(thing))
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
        return loads(data, trusted=[*_harmless(), *trusted])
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

    result = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as old, ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(
                name,
                json.dumps(json.loads(content, object_hook=rename)) if name == "schema.json" else content,
            )
    return result.getvalue()
