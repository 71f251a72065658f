"""Plumbing that knows nothing of bagging. Each module stands alone, and is imported by its own name."""
