"""A fitted model as a versioned document of plain values and arrays, for files and for pickles."""

from bagging._state.document import Field, Writer
from bagging._state.estimators import is_public, public_kinds, read_model, write_model
from bagging._state.layout import KeepsLayout
from bagging._state.limits import MAX_MEMBERS, Refusal, check_limit, most_unpacked
from bagging._state.migrations import FORMAT, check_version, open_document
from bagging._state.model import Model
from bagging._state.pickles import pack
from bagging._state.values import ARRAY_KINDS, SAMPLERS, read_array, read_value, write_value
