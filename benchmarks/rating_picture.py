"""Draw the README's picture from the table of TabArena ratings in docs/figures.md.

python benchmarks/rating_picture.py

A method with a time is a point. One without is a line, since the published methods were not timed here.
"""

import re
from pathlib import Path

from matplotlib import pyplot
from matplotlib.ticker import LogLocator, NullFormatter

DOCS = Path(__file__).parents[1] / "docs"
BLUE = "#2563a8"
GREY = "#6b7480"


def read_ratings():
    """Return each method's name, its rating, and its time or an empty text."""
    page = (DOCS / "figures.md").read_text("utf-8")
    section = page.split("## TabArena")[1].split("\n## ")[0]
    return re.findall(r"^\| (.+?) \| (\d+) \| ?([\d.]*) \|$", section, re.MULTILINE)


def draw(rows):
    figure, ax = pyplot.subplots(figsize=(6.8, 3.6), layout="constrained")
    ours = [(name, float(time), int(rating)) for name, rating, time in rows if time]
    published = [(name, int(rating)) for name, rating, time in rows if not time]
    for name, rating in published:
        ax.axhline(rating, color=GREY, linewidth=0.8, linestyle="--")
        ax.text(1.01, rating, name, transform=ax.get_yaxis_transform(), va="center", color=GREY)
    ax.plot([time for _, time, _ in ours], [rating for *_, rating in ours], "o-", color=BLUE)
    for name, time, rating in ours:
        label = name.strip("`")
        ax.annotate(label, (time, rating), (8, 8), textcoords="offset points", ha="right", color=BLUE)
    ax.set_title("The automatic bag on TabArena, by our own estimate", loc="left", fontsize=11)
    ax.set(xscale="log", xlabel="time of a fit, over that of scikit-learn's forest")
    ax.set_ylabel("Elo (a random forest has 1000)")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.margins(0.36, 0.08)
    ax.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    draw(read_ratings()).savefig(DOCS / "images" / "arena.png", dpi=130)
