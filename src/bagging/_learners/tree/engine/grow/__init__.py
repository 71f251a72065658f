"""Growing trees. `loop.py` calls the stages, and `state.py` and `work.py` name what they read and write."""
