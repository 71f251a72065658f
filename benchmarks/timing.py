"""Timing, and tables in Markdown."""

import time


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_times(calls, repeats=3):
    """The least time of each call in a dict. They take turns, so that a slow spell hits them all."""
    rounds = [[seconds(call) for call in calls.values()] for _ in range(repeats)]
    return dict(zip(calls, map(min, zip(*rounds, strict=True)), strict=True))


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
