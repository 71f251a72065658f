"""What is derived from free text: scores for the target, topics and the length."""

from bagging._data.derived.text.free_text import FreeText
