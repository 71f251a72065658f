"""A fitted model as a versioned document of plain values and arrays, for files and for pickles."""

from bagging._state.document import FORMAT, Field, Reader, Writer, check_version
from bagging._state.limits import MAX_MEMBERS, Refusal, check_limit, most_unpacked
from bagging._state.values import (
    ARRAY_KINDS,
    SAMPLERS,
    build,
    read_array,
    read_named,
    read_value,
    write_named,
    write_value,
)

__all__ = [
    "ARRAY_KINDS",
    "FORMAT",
    "MAX_MEMBERS",
    "SAMPLERS",
    "Field",
    "Reader",
    "Refusal",
    "Writer",
    "build",
    "check_limit",
    "check_version",
    "most_unpacked",
    "read_array",
    "read_named",
    "read_value",
    "write_named",
    "write_value",
]
