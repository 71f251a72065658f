"""Time each experiment of `bagging paper`, and write its table and figure into docs/paper.md.

Arguments go to the command: python benchmarks/paper.py --data DIR. Names of experiments may come first.
"""

import os
import re
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
COMMAND = Path(sys.executable).with_name("bagging")
BLOCK = re.compile(r"```text\n(\w+): .*?```", re.DOTALL)  # an experiment's output starts with its name


def main() -> None:
    chosen = list(takewhile(str.isalpha, sys.argv[1:]))
    page = DOCS / "paper.md"
    print(f"{'experiment':16}{'wall, s':>8}{'CPU, s':>8}")

    def refreshed(block: re.Match[str]) -> str:
        name = block[1]
        if chosen and name not in chosen:
            return block[0]
        plots = ["--plots", DOCS / "images"] if (DOCS / "images" / f"{name}.png").exists() else []
        arguments = [COMMAND, "paper", name, *plots, *sys.argv[1 + len(chosen) :]]
        before = os.times()
        table = subprocess.run(arguments, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
        _, _, user, system, wall = (b - a for a, b in zip(before, os.times(), strict=True))
        print(f"{name:16}{wall:8.1f}{user + system:8.1f}", flush=True)
        return f"```text\n{table.rstrip()}\n```"

    page.write_text(BLOCK.sub(refreshed, page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
