"""Text values, and the spellings of one label that differ only in case, width or a final period."""

import re
import warnings
import zlib
from collections import Counter
from collections.abc import Sequence

import polars as pl

from bagging._tables.cells import name_key
from bagging._util.messages import remedy
from bagging._util.phrases import Wording
from bagging._util.words import listing, quoted

_SHORT = 1000  # rows that Python counts sooner than polars starts a query
_FEW_LEVELS = 100  # among more, two alike spellings are no reason to stop


def as_text(column: pl.Series) -> pl.Series:
    """A column of any simple type as text, with accents composed and plain spaces."""
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).str.normalize("NFC").str.replace_all("[\xa0\u202f]", " ")


def count_labels(text: pl.Series) -> dict[str, int]:
    """The rows of each label."""
    if len(text) <= _SHORT:
        counts = dict(Counter(text.to_list()))
    else:
        counts = dict(text.alias("label").value_counts().iter_rows())
    counts.pop(None, None)
    return counts


def is_free_text(text: pl.Series) -> bool:
    counts = count_labels(text)
    return Wording.of(list(counts), counts.values()).is_free_text


def label_key(label: str) -> str:
    key = name_key(label).removesuffix(".")
    return key.partition(".")[0] if re.fullmatch(r"-?\d+\.0+", key) else key


def equal_as_numbers(text: pl.Series, numbers: pl.Series) -> tuple[str, str] | None:
    """Two texts of one number that may be different labels, such as 3.1 and 3.10, but not 1 and 1.0."""
    if text.n_unique() == numbers.n_unique():
        return None
    first: dict[object, str] = {}
    pairs = pl.DataFrame({"text": text, "number": numbers}).drop_nulls().unique(maintain_order=True)
    for label, number in pairs.rows():
        if label_key(other := first.setdefault(number, label)) != label_key(label):
            return other, label
    return None


def merge_spellings(text: pl.Series, *, merge: bool, strict: bool = False) -> pl.Series:
    """Replace the spellings of one label by the commonest if `merge`. If not, raise or warn of them."""
    if not (merge or strict) and text.n_unique() - text.has_nulls() > max(_FEW_LEVELS, text.count() / 2):
        return text  # ids or free text
    counts, usual = count_labels(text), dict[str, str]()
    ranked = sorted(counts, key=lambda label: (-counts[label], label))
    others = {v: first for v in ranked if (first := usual.setdefault(label_key(v), v)) != v}
    if others and not merge:
        other, first = next(iter(others.items()))
        message = "Column " + two_spellings(text.name, first, other)
        if strict or len(counts) <= _FEW_LEVELS:
            raise ValueError(message)
        warnings.warn(message + " They are kept apart.", stacklevel=2)
    return text.replace(others) if others and merge else text


def two_spellings(name: str, first: str, other: str) -> str:
    """Say that a column holds what may be one label or two, and how to settle that."""
    advice = "Pass `ignore_case=True` if they are one label, or `categorical` if they are two."
    return f"{name!r} holds both {quoted(first)} and {quoted(other)}. " + remedy(advice, categorical=name)


def checksum(label: str) -> int:
    return zlib.crc32(label.encode())


def new_labels(text: pl.Series, known: Sequence[str], rare: Sequence[int]) -> list[str]:
    """The values that are neither known nor among the checksums of rare ones."""
    seen = set(rare)
    return sorted(v for v in set(count_labels(text)).difference(known) if checksum(v) not in seen)


def match_spellings(text: pl.Series, known: Sequence[str], rare: Sequence[int]) -> pl.Series:
    """Give each new value the spelling of the only known label that it is like, with a warning."""
    new = new_labels(text, known, rare) if known else []
    alike: dict[str, list[str]] = {}
    for label in known if new else ():
        alike.setdefault(label_key(label), []).append(label)
    changes = {v: found[0] for v in new if len(found := alike.get(label_key(v), [])) == 1}
    if not changes:
        return text
    message = f"In column {text.name!r}, read {listing(list(changes))} as {listing(list(changes.values()))}."
    warnings.warn(message, stacklevel=2)
    return text.replace(changes)
