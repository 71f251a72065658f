"""Stages 3 and 4: the exact search for a node's best split. It starts in `best_split.py`."""
