"""Print tables of speed and cost. Run nothing else on the machine meanwhile.

python benchmarks/run.py [NAME ...]

Without a name it prints those of speed, in about 15 minutes on two cores. docs/figures.md has the main ones.
"""

import argparse
import importlib

SPEED = {
    "peers": ("peers", {}),
    "forest": ("peers", {"forest": "RandomForest"}),
    "extra": ("peers", {"forest": "ExtraTrees"}),
    "costs": ("costs", {}),
    "learners": ("other_learners", {}),
    "explaining": ("explaining", {}),
    "startup": ("startup", {}),
}
TABLES = SPEED | {
    "analysis": ("analysis_cost", {}),
    "reading": ("reading", {}),
    "memory": ("memory", {}),
    "intervals": ("intervals", {}),
    "cluster": ("cluster", {}),
    "classes": ("many_classes", {}),
    "scaling": ("scaling", {}),
    "million": ("million", {}),
    "cores": ("cores", {}),
    "survival": ("survival", {}),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(TABLES))
    names = parser.parse_args().names
    if unknown := set(names) - set(TABLES):
        parser.error(f"no table is called {', '.join(unknown)}")
    for name in names or SPEED:
        module, options = TABLES[name]
        print(f"\n## {name}\n")
        importlib.import_module(module).table(**options)
