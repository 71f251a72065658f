"""The base of every public estimator."""

from inspect import getmembers_static, signature
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from bagging._pickling import blank
from bagging._state.attributes import assignable, is_fitted_attribute
from bagging._state.document import Field, Writer
from bagging._state.estimators import is_public
from bagging._state.pickles import pack, unpack
from bagging._util.types import Array


class Model(BaseEstimator):
    """All that `fit` leaves behind is one value that never changes, in the attribute named by `_state`.

    That value has a `task`, a `header`, `columns` and `add_to_graph`, as `Members` do. The public fitted
    attributes are views of it. Pickles hold it in the versioned form of a model file.
    """

    _state: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, member in getmembers_static(cls):
            if is_fitted_attribute(name, member) and member.fset is None:
                setattr(cls, name, assignable(name, member))
        init = vars(cls).get("__init__")
        if init:  # every clone reads the signature, at a tenth of the cost of a small bag's fit
            init.__signature__ = signature(init)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == self._state:  # a new fit replaces the attributes that were assigned
            for stale in [
                key for key in vars(self) if is_fitted_attribute(key, getattr(type(self), key, None))
            ]:
                delattr(self, stale)
        super().__setattr__(name, value)

    @property
    def n_features_in_(self) -> int:
        """The number of columns at fit."""
        if (n_columns := self._fitted().header.n_columns) is None:
            raise AttributeError("There is no n_features_in_, because X had no columns.")
        return n_columns

    @property
    def feature_names_in_(self) -> Array:
        """The column names at fit, if all were text."""
        if (names := self._fitted().header.names) is None:
            raise AttributeError("There is no feature_names_in_, because X had no column names.")
        return np.array(names, dtype=object)

    @property
    def derived_columns_(self) -> list[str]:
        """The names of the columns that the model computes from the user's, such as `mean by shop`."""
        readers = filter(None, self._columns_of_parts())
        names = [name for columns in readers for kind in columns.derived for name in columns.names_of(kind)]
        inputs = self._fitted().header.names or ()  # a kind may put its source in its own place
        return [name for name in dict.fromkeys(names) if name not in inputs]

    def _columns_of_parts(self) -> list[Any]:
        return [self._fitted().columns]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, self._state)

    def _fitted(self) -> Any:
        try:
            return getattr(self, self._state)
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    def _write_fitted(self, out: Writer) -> dict[str, Any]:
        raise NotImplementedError

    def _read_fitted(self, field: Field) -> Any:
        raise NotImplementedError

    def _check_saved_arguments(self) -> None:
        """Check the arguments that prediction reads. `fit` checks the others."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not is_public(type(self)):
            return super().__reduce_ex__(protocol)
        return blank, (type(self).__name__,), self.__getstate__()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))  # the fitted state never changes, so it can be shared
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return pack(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(unpack(self, state))
