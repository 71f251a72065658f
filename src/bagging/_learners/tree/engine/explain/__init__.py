"""Shapley values and permutation importance, each in one walk of a tree."""
