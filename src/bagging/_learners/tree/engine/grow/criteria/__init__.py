"""How a split is scored, and which splits a constraint rules out."""
