"""What the results' plots share. Matplotlib is loaded only when something is drawn."""

from collections.abc import Sequence
from typing import Any

from bagging._util.terminal import plain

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
    places, labels = range(0, -len(names), -1), [plain(name) for name in names]
    ax.barh(places, values, **{"color": BLUE, **style})
    ax.set_yticks(places, labels, parse_math=False, usetex=False, fontfamily=_families("".join(labels)))
    return ax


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
