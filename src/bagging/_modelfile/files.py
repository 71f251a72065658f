"""`save` and `load`."""

import errno
import os
import struct
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

from bagging._modelfile.archive import ArchiveReader, ArchiveWriter
from bagging._modelfile.wrappers import KIND, is_wrapper, read_wrapper, wrapper_types, write_wrapper
from bagging._state import Refusal, Writer, is_public, open_document, read_model, write_model
from bagging._util.atomic import atomic_write
from bagging._util.fitted import check_can_predict

# How zipfile and json report a broken file. RuntimeError covers encryption and too deep a nesting.
_DAMAGE = (ValueError, BadZipFile, EOFError, OverflowError, RuntimeError, struct.error, zlib.error)


def save(model: Any, path: str | os.PathLike[str], *, with_rows: bool = False) -> None:
    """Write a fitted model to a file, which later versions of the package can load.

    The file appears whole or not at all: an error, a kill or a full disk leaves an old one as it was.

    Parameters
    ----------
    model : estimator
        A fitted model of this package. Or a fitted `Pipeline`, `CalibratedClassifierCV`,
        `FixedThresholdClassifier`, `TunedThresholdClassifierCV`, `TransformedTargetRegressor` or
        `FrozenEstimator` that holds one.
    path : str or path
        By custom, it ends in ".bag".
    with_rows : bool, default=False
        Whether to keep each learning row's target, weight, group and out-of-bag prediction, which `merge`
        and the results by row need. Scores, intervals, quantiles, sets and standard errors do not.

    Raises
    ------
    TypeError
        If the model is of another type, even a subclass.
    ValueError
        If it is not fitted, is past a limit, or holds something that a file cannot, such as a lambda.

    Examples
    --------
    >>> from bagging import TreeRegressor
    >>> model = TreeRegressor().fit([[0], [1]], [10, 20])
    >>> save(model, "tree.bag")
    """
    if not is_public(type(model)) and not is_wrapper(model):
        raise TypeError(
            f"save cannot hold this {type(model).__name__}. It takes a model of this package, or a "
            f"{' or '.join(kind.__name__ for kind in wrapper_types())} around one, and then a path. Of a "
            "search, save best_estimator_. For anything else, use pickle."
        )
    write = write_model if is_public(type(model)) else write_wrapper
    check_can_predict(model)
    try:
        with atomic_write(path) as file, ZipFile(file, "w") as archive:
            sink = ArchiveWriter(archive, with_rows=bool(with_rows))
            sink.finish(write(Writer(sink, write_model, sink.with_rows), model))
    except Refusal as error:
        raise ValueError(f"Cannot save this model: {error}.") from error.__cause__


def load(path: str | os.PathLike[str], trusted: Iterable[str | type] = ()) -> Any:
    """Read a model that `save` or `bagging fit` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path
        The model file.
    trusted : list of str or type, default=()
        Further types to allow among objects of other libraries. The error for an untrusted file names them.

    Returns
    -------
    The model, as it was saved.

    Raises
    ------
    ValueError
        If the file is damaged, no model file, from a newer version, past a limit, or holds untrusted types.

    Examples
    --------
    >>> from bagging import TreeRegressor, save
    >>> save(TreeRegressor().fit([[0], [1]], [10, 20]), "tree.bag")
    >>> load("tree.bag").predict([[1]])
    array([20.])
    """
    names = _type_names(trusted)
    with open(path, "rb") as file:
        try:
            source = ArchiveReader(file, names)
            document = open_document(source.document(), source.version, source, read_model)
            document["fitted"].typed(dict)
            model = (read_wrapper if document["kind"].raw == KIND else read_model)(document)
            source.finish()
        except Refusal as error:
            raise ValueError(f"Cannot load {path}: {error}.") from error.__cause__
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno != errno.EINVAL:  # that one is a seek to nowhere
                raise
            fault = "it is cut short" if isinstance(error, EOFError) else str(error).rstrip(".")
            raise ValueError(f"Cannot load {path}, which is damaged or incomplete: {fault}.") from error
    return model


def _type_names(trusted: Any) -> list[str]:
    if not isinstance(trusted, str):
        with suppress(TypeError, AttributeError):
            return [
                each if isinstance(each, str) else f"{each.__module__}.{each.__name__}" for each in trusted
            ]
    raise TypeError(f"trusted must be a list of types or of their full names, not {trusted!r}.")
