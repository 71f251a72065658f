"""The most that a model file holds. `save` and `load` refuse the same things."""

MAX_MEMBERS = 2**20  # a fit refuses more too, so that none is wasted on a bag that cannot be saved

LIMITS = {
    "rows": 2**31 - 1,
    "columns": 2**25,
    "classes or targets": 2**20,
    "levels in a column": 2**22,
    "members": MAX_MEMBERS,
    "bytes of JSON": 2**28,
    "unpacked bytes": 2**37,
}

_FREE_BYTES = 2**24
_EXPANSION = 100


class Refusal(ValueError):
    """The file may be whole, but this release does not take it."""


def check_limit(what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise Refusal(f"it has {amount:,} {what}, and the limit for a model file is {LIMITS[what]:,}")


def most_unpacked(file_bytes: int) -> int:
    """What a file of this size may unpack to, so that a small file cannot fill the memory."""
    return _FREE_BYTES + _EXPANSION * file_bytes
