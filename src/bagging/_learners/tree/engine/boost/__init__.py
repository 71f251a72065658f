"""Boosting on 8-bit bins. `run.py` is the door, and `rounds.py` calls the stages."""
