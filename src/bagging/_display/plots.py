"""What the results' plots share. Matplotlib is loaded only when something is drawn."""

from collections.abc import Sequence
from typing import Any

from bagging._util.terminal import plain
from bagging._util.words import shortened

BLUE, GREY = "#2563a8", "#9aa3ad"


def axes(ax: Any, height: float = 3.4) -> Any:
    """The user's axes, or those of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    ax = pyplot.subplots(figsize=(6, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):g}%")


def bars(ax: Any, names: Sequence[str], values: Any, **style: Any) -> Any:
    """Bars from the top down, whose names show as typed."""
    ax = axes(ax, 1.1 + 0.28 * len(names))
    ax.barh(range(0, -len(names), -1), values, **{"color": BLUE, **style})
    name_rows(ax, names)
    return ax


def name_rows(ax: Any, names: Sequence[str]) -> None:
    """Label the heights 0, -1, -2, ... with users' text."""
    labels = [_one_line(name) for name in names]
    ax.set_yticks(range(0, -len(names), -1), labels, **_as_typed("".join(labels)))


def name_axis(axis: Any, name: str) -> None:
    axis.set_label_text(_one_line(name), **_as_typed(name))


def remark(ax: Any, text: str, x: float, y: float) -> None:
    """Small text to the right of a point."""
    style = {"va": "center", "size": "small", **_as_typed(text)}
    ax.annotate(_one_line(text), (x, y), (5, 0), textcoords="offset points", **style)


def legend(ax: Any, handles: Sequence[Any], names: Sequence[str], **place: Any) -> None:
    """The names are set afterwards, since Matplotlib hides one that starts with an underscore."""
    key = ax.legend(handles, ["-"] * len(names), frameon=False, fontsize="small", **place)
    for text, name in zip(key.get_texts(), names, strict=True):
        text.set(text=_one_line(shortened(name, 24)), **_as_typed(name))


def _one_line(text: str) -> str:
    return plain(text).replace("\n", "\\n")


def _as_typed(text: str) -> dict[str, Any]:
    return {"parse_math": False, "usetex": False, "fontfamily": _families(plain(text))}


def _families(text: str) -> list[str]:
    """The usual font, followed by installed ones that have the letters it lacks."""
    from matplotlib import font_manager, rcParams

    def lacking(path: str, letters: set[str]) -> set[str]:
        font = font_manager.get_font(path)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}

    families = list(rcParams["font.family"])
    missing = lacking(font_manager.findfont(font_manager.FontProperties()), set(text) - {"\n"})
    fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
    for font in sorted(fonts, key=lambda font: (font.weight != 400, "Sans" not in font.name, font.name)):
        if missing and (left := lacking(font.fname, missing)) != missing:
            families, missing = [*families, font.name], left
    return families
