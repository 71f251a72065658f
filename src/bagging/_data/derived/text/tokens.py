"""Words, word pairs and letter groups, in any script. Saved models rely on these rules."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from bagging._util.phrases import SIGNS

_PUNCTUATION = r"!-/:-@\[-`{-~\u00a1\u00ab\u00bb\u00bf\u060c\u061f\u0964\u2000-\u206f\u3000-\u303f"
_EMOJI = r"\u2600-\u27bf\U0001f000-\U0001faff"
# A word is told by what it lacks. `\w` would cut Hindi at each vowel, and changes with Python's version.
# A Chinese or Japanese sign is a word of its own. Thai and its like are read by their letter groups.
_WORD = re.compile(rf"[^\s{_PUNCTUATION}{SIGNS}{_EMOJI}]{{1,40}}|\S")
_GROUP_SIZES = (2, 3, 4)


def words_and_pairs(text: str) -> list[str]:
    """Split a text. A punctuation mark counts as a word, and a space stands between the words of a pair."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).lower())
    return [*words, *map(" ".join, pairwise(words))]


def letter_groups(term: str) -> list[str]:
    """List the runs of letters in a word, with spaces for its ends. A pair of words has none."""
    if " " in term:
        return []
    word = f" {term} "
    return [word[start : start + size] for size in _GROUP_SIZES for start in range(len(word) - size + 1)]


def count_terms(texts: Sequence[str], split: Callable[[str], list[str]]) -> tuple[Any, list[str]]:
    """Count the terms in each text. Return a sparse (texts, terms) matrix, and the terms in sorted order."""
    counter = CountVectorizer(analyzer=split, dtype=np.float32)
    counts = counter.fit_transform([*texts, "a"])[:-1]  # scikit-learn refuses texts without any term
    counts.sort_indices()
    return counts, counter.get_feature_names_out().tolist()
