"""Free text, read as a few numbers: its length, scores for the target, and topics.

The scores are ridge regressions on TF-IDF, and a learning row gets those of the other folds. If they agree
with the target no more than chance explains, as for ids and names, only the length is derived and no word is
stored. The column's texts that repeat stay levels of a category.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bagging._data.derived.base import Derived, Input, Learning
from bagging._data.derived.text.scores import TOPIC_TERMS, fit_scores, fit_topics, tells_of_target
from bagging._data.derived.text.vocabulary import Counts, Vectors, Vocabulary, read_halves, write_halves
from bagging._state import Field, Writer
from bagging._util.arrays import chunks
from bagging._util.blas import one_blas_thread
from bagging._util.phrases import MIN_DISTINCT, Wording
from bagging._util.types import Array, Floats, Ints

_TEXTS_AT_ONCE = 2**14


class _Texts(NamedTuple):
    """Row i holds `distinct[codes[i]]`. They are sorted, and a missing text is the empty one."""

    codes: Ints
    distinct: list[str]
    lengths: Floats  # of each row's text, or NaN

    @classmethod
    def of(cls, column: Input) -> Self:
        coded = column.texts()
        given = [*map(str, coded.distinct), ""]
        distinct = sorted(set(given))
        places = {text: place for place, text in enumerate(distinct)}
        codes = np.array([places[text] for text in given])[coded.codes]
        return cls(codes, distinct, coded.spread(map(len, given[:-1])))

    def sums(self, values: Array) -> Floats:
        """Add up the rows' values for each distinct text."""
        return np.bincount(self.codes, values, len(self.distinct)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class WordModel:
    """Turns texts into scores and then topics. Its arrays are float16, which keeps files small."""

    vocabulary: Vocabulary
    coefs: Array  # (terms, scores)
    offsets: Floats
    labels: tuple[str, ...]  # what each score is for, if there are several
    topics: Array  # (common terms, topics)

    def transform(self, texts: Sequence[str]) -> Floats:
        values = np.empty((len(texts), self._loadings.shape[1]))
        for some in chunks(len(texts), _TEXTS_AT_ONCE):
            values[some] = self.vocabulary.vectors(Counts.of(texts[some])).times(self._loadings)
        values[:, : len(self.offsets)] -= self.offsets
        return values

    def pushes(self) -> tuple[list[str], Floats]:
        """List the known words, and the (words, scores) by which each alone moves the score of no text."""
        words = [word for word in self.vocabulary.words if " " not in word]
        values = self.transform(["", *words])[:, : len(self.offsets)]
        return words, values[1:] - values[0]

    @cached_property
    def _loadings(self) -> Array:
        return np.hstack([self.coefs, _for_all_terms(self.vocabulary, self.topics)])

    def write(self, out: Writer) -> dict[str, Any]:
        return self.vocabulary.write(out) | {
            "coefficients": write_halves(out, "word_coefficients", self.coefs),
            "offsets": out.floats("word_offsets", self.offsets),
            "labels": list(self.labels),
            "topics": write_halves(out, "topics", self.topics),
        }

    @classmethod
    def read(cls, field: Field) -> Self:
        vocabulary = Vocabulary.read(field)
        offsets = field["offsets"].floats((None,))
        field.require(len(vocabulary) and len(offsets), "has no terms or no scores")
        coefs = read_halves(field["coefficients"], (len(vocabulary), len(offsets)))
        topics = read_halves(field["topics"], (len(_topic_terms(vocabulary)), None))
        return cls(vocabulary, coefs, offsets, field["labels"].texts(len(offsets)), topics)


@dataclass(frozen=True, eq=False)
class FreeText(Derived):
    words: WordModel | None  # None if they say nothing of the target

    found_in = "category"
    uses_target = True
    reads_text = True

    @classmethod
    def find(cls, column: Input, learning: Learning | None, earlier: Sequence[Derived]) -> Self | None:
        assert learning
        has_few_values = len(column.levels) < MIN_DISTINCT and not np.isnan(column.numbers).any()
        if has_few_values or column.is_declared():
            return None
        coded = column.texts()
        sizes = np.bincount(coded.codes + 1, minlength=len(coded.distinct) + 1)[1:]
        wording = Wording.of(coded.distinct, sizes.tolist())
        if not wording.is_worth_reading:
            return None
        with one_blas_thread():
            words, values = learning.shared(("words", column.position), lambda: _learn(column, learning))
        if not words and not wording.is_free_text:
            return None
        found = cls((column.position,), words)
        learning.shared(found.identity, lambda: values)  # which saves the call of `cross_fit`
        return found

    def names(self, *sources: str) -> list[str]:
        names = [f"length({sources[0]})"]
        if self.words:
            names += [f"words({sources[0]}){label and ' for '}{label}" for label in self.words.labels]
            names += [f"topic_{k + 1}({sources[0]})" for k in range(self.words.topics.shape[1])]
        return names

    def transform(self, *sources: Input) -> Floats:
        texts = _Texts.of(sources[0])
        if not self.words:
            return texts.lengths[:, None]
        return np.column_stack([texts.lengths, self.words.transform(texts.distinct)[texts.codes]])

    def cross_fit(self, learning: Learning, *sources: Input) -> Floats:
        if not self.words:
            return self.transform(*sources)
        texts = _Texts.of(sources[0])
        vectors = self.words.vocabulary.vectors(Counts.of(texts.distinct))
        topics = _topic_values(self.words.vocabulary, vectors, self.words.topics)
        with one_blas_thread():
            *_, scores = fit_scores(vectors, texts.codes, topics, learning)
        return np.column_stack([texts.lengths, scores.crossed, topics[texts.codes]])

    def write(self, out: Writer) -> dict[str, Any]:
        return {"words": self.words.write(out) if self.words else None}

    @classmethod
    def read(cls, field: Field, *sources: Input) -> dict[str, Any]:
        return {"words": field["words"].optional(WordModel.read)}


def _learn(column: Input, learning: Learning) -> tuple[WordModel | None, Floats]:
    """Learn a column's words, and find the values of the learning rows."""
    texts = _Texts.of(column)
    weights = np.ones(len(texts.codes)) if learning.weights is None else learning.weights
    counts = Counts.of(texts.distinct)
    vocabulary = Vocabulary.learn(counts, texts.sums(weights > 0))
    if not len(vocabulary):
        return None, texts.lengths[:, None]
    vectors = vocabulary.vectors(counts)
    common = Vectors(vectors.left, vectors.right[:, _topic_terms(vocabulary)])
    directions = fit_topics(common, texts.sums(weights)).astype(np.float16)
    topics = _topic_values(vocabulary, vectors, directions)
    path = fit_scores(vectors, texts.codes, topics, learning)
    first = next(path)
    if not tells_of_target(first.crossed, learning):
        return None, texts.lengths[:, None]
    *_, scores = first, *path
    labels = _labels(learning, len(scores.offsets))
    words = WordModel(
        vocabulary, scores.coefs.astype(np.float16), scores.offsets.astype(float), labels, directions
    )
    return words, np.column_stack([texts.lengths, scores.crossed, topics[texts.codes]])


def _topic_values(vocabulary: Vocabulary, vectors: Vectors, directions: Array) -> Floats:
    return vectors.times(_for_all_terms(vocabulary, directions)).astype(np.float64)


def _for_all_terms(vocabulary: Vocabulary, directions: Array) -> Array:
    loadings = np.zeros((len(vocabulary), directions.shape[1]), np.float32)
    loadings[_topic_terms(vocabulary)] = directions
    return loadings


def _topic_terms(vocabulary: Vocabulary) -> Ints:
    """Pick the commonest terms. The others would add to a file's size, and hardly to its topics."""
    return np.argsort(vocabulary.rarities, kind="stable")[:TOPIC_TERMS]


def _labels(learning: Learning, n_scores: int) -> tuple[str, ...]:
    task = learning.target.task
    if n_scores == 1:
        return ("",)
    if n_scores < task.n_outputs:
        return tuple(f"mix {k + 1}" for k in range(n_scores))
    if task.classify and task.n_targets == 1:
        return tuple(map(str, task.classes.tolist()))
    return tuple(f"output {k + 1}" for k in range(n_scores))
