"""Four ways from rows to leaves, which give the same bits."""
