"""The search for derived columns that the first bags of an automatic fit missed."""

from bagging._blend.search.selection import search_columns
