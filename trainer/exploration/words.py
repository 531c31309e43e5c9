"""The words that go with a signal: a cluster, a sentence's relevance, or a place among the vectors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import MultiLabelBinarizer

WORD = re.compile(r"[^\W\d_]{3,}(?:['’]\w+)?")
CHARACTERS_READ = 3000
FEWEST_TEXTS = 2


@dataclass(frozen=True)
class WordScores:
    words: NDArray
    scores: NDArray
    """(words, signals), in proportion to the correlation of a word's presence with each signal."""

    @classmethod
    def of(cls, texts: Sequence[str], signals: NDArray) -> "WordScores":
        """`signals` is (len(texts), signals)."""
        vocabulary = MultiLabelBinarizer(sparse_output=True)
        presence = vocabulary.fit_transform(
            [set(WORD.findall(text[:CHARACTERS_READ].lower())) - ENGLISH_STOP_WORDS for text in texts]
        )
        counts = np.asarray(presence.sum(0)).ravel()
        usable = np.flatnonzero((counts >= FEWEST_TEXTS) & (counts < len(texts)))
        spread = np.sqrt(counts[usable] * (1 - counts[usable] / len(texts)))
        sums = presence[:, usable].T @ (signals - signals.mean(0))
        return cls(vocabulary.classes_[usable], sums / spread[:, None])

    def rising_with(self, signal: int, count: int) -> list[str]:
        return self._best(self.scores[:, signal], count)

    def most_telling(self, count: int) -> list[str]:
        """The words whose texts lie furthest from the rest, in any direction."""
        return self._best(np.linalg.norm(self.scores, axis=1), count)

    def _best(self, scores: NDArray, count: int) -> list[str]:
        order = np.argsort(-scores, kind="stable")[:count]
        return self.words[order[scores[order] > 0]].tolist()
