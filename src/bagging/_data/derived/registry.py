"""The kinds of derived columns: how they are found in a table, and saved."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.values import Kind
from bagging._state import Field, Writer


def _kind(module: str, name: str) -> type[Derived]:
    return getattr(import_module(f"{__package__}.{module}"), name)


# Files hold these names. The kinds look at each column in this order.
KINDS = {
    "means": _kind("target_means", "TargetMeans"),
    "order": _kind("level_order", "LevelOrder"),
    "effects": _kind("level_effects", "LevelEffects"),
    "arithmetic": _kind("arithmetic", "Arithmetic"),
    "combination": _kind("combination", "Combination"),
    "calendar": _kind("dates", "Calendar"),
    "holidays": _kind("dates", "Holidays"),
    "text": _kind("text", "FreeText"),
    "copy": _kind("layout", "Copy"),
}


def is_looked_at(columns: Sequence[Kind], *, in_memory: bool = True) -> bool:
    """Tell whether anything may be found in columns of these kinds."""
    return any(kind.found_in in columns for kind in _usable(in_memory))


def _usable(in_memory: bool) -> list[type[Derived]]:
    return [kind for kind in KINDS.values() if in_memory or not (kind.uses_target or kind.reads_text)]


def find_derived(inputs: Sequence[Input], learning: Learning | None) -> tuple[Derived, ...]:
    """Show each column to the kinds that look at its like. Only the first to replace it is kept.

    `learning` is None for a sample of a table in partitions.
    """
    kinds = _usable(in_memory=learning is not None)
    derived: list[Derived] = []
    for column in inputs:
        own: list[Derived] = []
        for kind in kinds:
            found = kind.find(column, learning, own) if kind.found_in == column.kind else None
            if found and not (found.replaces and any(earlier.replaces for earlier in own)):
                own.append(found)
        derived += own
    return tuple(derived)


def write_derived(out: Writer, derived: Derived) -> dict[str, Any]:
    """The bags of a blend have most derived columns in common, and then name the same arrays."""
    if derived.identity not in out.written:
        out.written[derived.identity] = derived.write(out)
    return {
        "kind": next(name for name, kind in KINDS.items() if kind is type(derived)),
        "sources": list(map(int, derived.sources)),
        "replaces": derived.replaces,
        "fields": out.written[derived.identity],
    }


def read_derived(field: Field, n_inputs: int, input_at: Callable[[int], Input]) -> Derived:
    kind = KINDS[field["kind"].choice(KINDS)]
    sources = tuple(source.number(0, n_inputs - 1) for source in field["sources"].items())
    inputs = [input_at(source) for source in sources]
    replaces = field["replaces"].flag()
    is_single = len(sources) == 1 and kind.found_in in (None, inputs[0].kind)
    is_combined = len(sources) > 1 and not (replaces or kind.found_in or kind.reads_text)
    field["sources"].require(is_single or is_combined, "do not suit this kind of derived column")
    key = kind, repr(field["fields"].raw), tuple((own.kind, len(own.levels)) for own in inputs)
    if key not in field.reader.taken:
        field.reader.taken[key] = kind.read(field["fields"], *inputs)
    derived = kind(sources, replaces=replaces, **field.reader.taken[key])
    field.require(derived.width, "has no columns")
    return derived
