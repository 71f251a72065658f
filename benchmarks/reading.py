"""The time of `read_table` for each cell of a wide CSV file, over that of a tall one. Lower is better."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_times, print_header, print_row

from bagging import read_table

WIDE_ROWS, TALL_COLUMNS = 200, 20
CELLS = {  # a separator, and the texts from which the cells are drawn
    "numbers": (",", [f"{k / 997:.4f}" for k in range(10_000)]),
    "decimal commas": (";", [f"{k / 997:.4f}".replace(".", ",") for k in range(10_000)]),
    "labels": (",", ["AA", "AB", "BB", "NA"]),
}


def write(path, n_rows, n_columns, sep, texts):
    random, texts = np.random.default_rng(0), np.array(texts, dtype=object)
    with open(path, "w") as file:
        print(sep.join(f"x{j}" for j in range(n_columns)), file=file)
        for rows in np.array_split(np.arange(n_rows), 50):
            file.writelines(
                sep.join(row) + "\n" for row in random.choice(texts, (len(rows), n_columns)).tolist()
            )


def table(sizes=(1_000_000, 10_000_000)):
    """A usual wide table of 200 x 5,000 cells, and ten times that."""
    print_header("Cells", "Wide table", "Tall, ns a cell", "Wide, ns a cell", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        tall, wide = Path(folder, "tall.csv"), Path(folder, "wide.csv")
        for name, (sep, texts) in CELLS.items():
            for size in sizes:
                write(tall, size // TALL_COLUMNS, TALL_COLUMNS, sep, texts)
                write(wide, WIDE_ROWS, size // WIDE_ROWS, sep, texts)
                times = best_times({path: partial(read_table, path) for path in (tall, wide)}, repeats=2)
                each = (f"{times[path] / size * 1e9:.0f}" for path in (tall, wide))
                shape = f"{WIDE_ROWS} x {size // WIDE_ROWS:,}"
                print_row(name, shape, *each, f"{times[wide] / times[tall]:.1f}x")
