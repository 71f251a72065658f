"""Texts as TF-IDF vectors of their words, word pairs and letter groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from bagging._core import FIXED_SEED
from bagging._data.derived.text.tokens import count_terms, letter_groups, words_and_pairs
from bagging._state import Field, Writer
from bagging._util.arrays import chunks
from bagging._util.phrases import MIN_LEVEL_ROWS
from bagging._util.types import Array, Floats, Ints

_MAX_TERMS = 2**15  # of words and pairs, and of letter groups
_TEXTS_AT_ONCE = 1024


class Counts(NamedTuple):
    """What some texts hold.

    Letter groups are counted once for each distinct word, and not for each text. The matrix of texts by
    letter groups is then a product, which is never made whole and is several times cheaper to multiply by.
    """

    in_texts: Any  # (texts, words): 1 + log(count)
    words: list[str]  # and pairs
    in_words: Any  # (words, groups)
    groups: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        in_texts, words = count_terms(texts, words_and_pairs)
        in_texts.data = 1 + np.log(in_texts.data)
        return cls(in_texts, words, *count_terms(words, letter_groups))


class Vectors(NamedTuple):
    """The (texts, terms) matrix `left @ right`. Its words and its letter groups each have length 1."""

    left: Any
    right: Any

    def times(self, coefs: Array) -> Array:
        return self.left @ (self.right @ coefs)

    def transposed_times(self, values: Array) -> Array:
        return self.right.T @ (self.left.T @ values)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that a model knows: first words and pairs, then letter groups."""

    words: tuple[str, ...]
    groups: tuple[str, ...]
    rarities: Array  # for each term, the root of its inverse document frequency, as float16

    @classmethod
    def learn(cls, counts: Counts, n_rows: Array) -> Self:
        """Keep the terms of enough rows. `n_rows` tells how many hold each text."""
        word_rows = counts.in_texts.sign().T @ n_rows
        group_rows = np.zeros(len(counts.groups))
        for texts, block in _products(counts.in_texts, counts.in_words):
            group_rows += np.bincount(
                block.indices, n_rows[texts].repeat(np.diff(block.indptr)), len(group_rows)
            )
        words = _commonest(word_rows)
        groups = _commonest(group_rows)
        rarities = np.sqrt(1 + np.log(n_rows.sum() / np.append(word_rows[words], group_rows[groups])))
        return cls(
            tuple(counts.words[k] for k in words),
            tuple(counts.groups[k] for k in groups),
            rarities.astype(np.float16),
        )

    def __len__(self) -> int:
        return len(self.rarities)

    def draw_words(self, count: int) -> list[str]:
        """Draw single words with a fixed seed, each as often as learning rows held it."""
        places = [place for place, word in enumerate(self.words) if " " not in word]
        if not places:
            return [""] * count
        chances = softmax(-(self.rarities[places].astype(np.float64) ** 2))
        return [
            self.words[place] for place in np.random.default_rng(FIXED_SEED).choice(places, count, p=chances)
        ]

    def vectors(self, counts: Counts) -> Vectors:
        """Weigh the known terms of some texts. A text's bits do not depend on the others."""
        word_places, group_places = self._places
        words = counts.in_texts @ self._weigher(counts.words, word_places)
        words.sort_indices()
        spelling = counts.in_words @ self._weigher(counts.groups, group_places)
        spelling.sort_indices()
        spelt = np.flatnonzero(np.diff(spelling.indptr))
        spelling = spelling[spelt]
        letters = counts.in_texts[:, spelt]
        lengths = np.concatenate([_lengths(block) for _, block in _products(letters, spelling)])
        letters.data /= lengths.repeat(np.diff(letters.indptr))
        words.data /= _lengths(words).repeat(np.diff(words.indptr))
        left = sparse.hstack([words[:, : len(self.words)], letters], format="csr")
        identity = sparse.eye(len(self.words), len(self), dtype=np.float32, format="csr")
        return Vectors(left, sparse.vstack([identity, spelling], format="csr"))

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str, int]]:
        words = {word: place for place, word in enumerate(self.words)}
        return words, {group: place for place, group in enumerate(self.groups, len(self.words))}

    def _weigher(self, terms: list[str], places: dict[str, int]) -> Any:
        """Make the matrix that moves each known term to its place, and multiplies it by its rarity."""
        found = np.fromiter((places.get(term, -1) for term in terms), np.int32, len(terms))
        known = found[found >= 0]
        starts = np.append(0, np.cumsum(found >= 0))
        return sparse.csr_matrix(
            (self.rarities[known].astype(np.float32), known, starts), (len(terms), len(self))
        )

    def write(self, out: Writer) -> dict[str, Any]:
        lines = "".join(f"{term}\n" for term in self.words + self.groups).encode(errors="surrogatepass")
        return {
            "terms": out.whole("terms", np.frombuffer(lines, np.uint8)),
            "n_words": len(self.words),
            "rarities": write_halves(out, "rarities", self.rarities),
        }

    @classmethod
    def read(cls, field: Field) -> Self:
        lines = field["terms"].whole((None,), 256, dtype=np.uint8).tobytes()
        terms = tuple(lines.decode(errors="surrogatepass").split("\n")[:-1])
        n_words = field["n_words"].number(0, len(terms))
        rarities = read_halves(field["rarities"], (len(terms),))
        field["rarities"].require((rarities > 0).all(), "holds a number that is not positive")
        return cls(terms[:n_words], terms[n_words:], rarities)


def write_halves(out: Writer, label: str, values: Array) -> str | None:
    """Save float16 numbers by their bits."""
    return out.whole(label, values.view(np.uint16))


def read_halves(field: Field, shape: tuple[int | None, ...]) -> Array:
    values = field.whole(shape, 2**16, dtype=np.uint16).view(np.float16)
    field.require(np.isfinite(values).all(), "holds NaN or infinity")
    return values


def _commonest(n_rows: Floats) -> Ints:
    places = np.argsort(-n_rows, kind="stable")[:_MAX_TERMS]
    return np.sort(places[n_rows[places] >= MIN_LEVEL_ROWS])


def _products(left: Any, right: Any) -> Iterator[tuple[slice, Any]]:
    for texts in chunks(left.shape[0], _TEXTS_AT_ONCE):
        yield texts, left[texts] @ right


def _lengths(matrix: Any) -> Array:
    squares = sparse.csr_matrix((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    return np.sqrt(squares @ np.ones(matrix.shape[1], np.float32))
