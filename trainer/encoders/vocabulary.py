"""The vocabulary and truncation rules of Jain et al. 2018, §4.1."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from trainer.errors import ConflictError
from trainer.inference.words import Vocabulary, hash_words, split_words

FEWEST_DOCUMENTS = 5
"""Rarer words are unknown. That also keeps them out of exports."""
LENGTH_PERCENTILE = 95
MOST_WORDS = 50_000


def fit_vocabulary(documents: Sequence[str]) -> tuple[Vocabulary, list[str]]:
    """The vocabulary, and its words in order of id. The first, for all unknown words, is empty."""
    counts: Counter[str] = Counter()
    lengths = []
    for row in map(split_words, documents):
        counts.update(dict.fromkeys(row, 1))
        lengths.append(len(row))
    words = [word for word, count in counts.most_common(MOST_WORDS) if count >= FEWEST_DOCUMENTS]
    if not words:
        raise ConflictError(
            f"This model reads only words that occur in {FEWEST_DOCUMENTS} documents, and there are none. "
            "Add documents."
        )
    hashes, order = hash_words(words).sort()
    longest = max(1, int(np.ceil(np.percentile(lengths, LENGTH_PERCENTILE))))
    return Vocabulary(hashes, longest), ["", *(words[index] for index in order.tolist())]
