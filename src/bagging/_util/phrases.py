"""Telling free text from labels and ids, for files and frames alike."""

import heapq
import re
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

SIGNS = r"\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"  # Chinese and Japanese
MIN_DISTINCT = 33
MIN_LEVEL_ROWS = 5  # of a level or a word that a model may keep unchecked; a rarer one may be someone's name
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer
_SPACED = re.compile(rf"\S\s+\S|[{SIGNS}{_UNSPACED}]{{2}}")
_LETTER = re.compile(r"[^\W\d_]")
_PLAIN_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")
_DIGITS = re.compile(r"\d+")
_SAMPLE = 500  # distinct cells
_START = 200  # characters of each
_MIN_PHRASES = 0.25  # of the sample
_MIN_RARE = 0.2  # of the rows
_FEW_ROWS = 20
_MIN_FEW = 0.02  # of the rows


class Wording(NamedTuple):
    """What the cells of a column of text are like."""

    has_phrases: bool = False  # many have several words
    n_numbers: int = 0  # in each, if they differ only in those, as "order 1234" and "order 1235" do
    is_often_new: bool = False  # many rows hold a text too rare to be a level
    has_small_levels: bool = False  # some rows hold a text too rare to be learned well

    @classmethod
    def of(cls, texts: Sequence[object], sizes: Iterable[int]) -> Self:
        """Judge the distinct cells, which so many rows hold. Their order does not matter."""
        counted = {
            text: size for text, size in zip(texts, sizes, strict=True) if size and isinstance(text, str)
        }
        if len(counted) < MIN_DISTINCT:
            return cls()
        starts = (text[:_START] for text in counted)
        sample = heapq.nsmallest(_SAMPLE, starts, lambda text: zlib.crc32(text.encode(errors="replace")))
        patterns = {_DIGITS.sub("0", text) for text in sample}
        n_rows = sum(counted.values())
        n_rare = sum(size for size in counted.values() if size < MIN_LEVEL_ROWS)
        return cls(
            has_phrases=sum(map(_is_phrase, sample)) >= _MIN_PHRASES * len(sample),
            n_numbers=patterns.pop().count("0") if len(patterns) == 1 < len(set(sample)) else 0,
            is_often_new=n_rare >= _MIN_RARE * n_rows,
            has_small_levels=sum(size for size in counted.values() if size < _FEW_ROWS) >= _MIN_FEW * n_rows,
        )

    @property
    def is_free_text(self) -> bool:
        return self.has_phrases and self.is_often_new and not self.n_numbers

    @property
    def is_worth_reading(self) -> bool:
        """Whether words or letters may tell more than the levels do, as in job titles and product codes."""
        if self.is_often_new:
            return not self.n_numbers
        return self.has_phrases and self.has_small_levels and self.n_numbers != 1  # "shop 12" has no parts


def _is_phrase(text: str) -> bool:
    """Tell whether a text has several words. An address or a path has them without a space."""
    return bool(_SPACED.search(text) and _LETTER.search(text)) or len(_PLAIN_WORD.findall(text)) > 2
