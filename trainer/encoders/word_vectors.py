"""Pretrained word vectors: from the given file, or else word2vec on its documents."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from trainer.encoders.training_data import TrainingData
from trainer.encoders.vector_files import read_word_vectors
from trainer.inference.words import split_words
from trainer.reporting import Report, silent

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

WIDTH = 200
TRAINED_WORDS = 6_000_000
"""A small corpus is passed over more often, to reach about this many words."""
DEVIATION = 0.4
"""Of a vector's numbers, whatever the scale of its source."""


def word_vectors(training_data: TrainingData, words: Sequence[str], report: Report = silent) -> Tensor:
    """(len(words), width), centred and of equal length. A word without a vector gets a short random one."""
    if training_data.word_vectors:
        report(0, "Reading word vectors")
        known = read_word_vectors(training_data.word_vectors, set(words))
    else:
        trained = train_word2vec(training_data.documents, training_data.seed, report)
        known = {word: trained[word] for word in words if word in trained}
    given = torch.from_numpy(np.stack([known[word] for word in words if word in known]))
    width = given.shape[1]
    vectors = 0.1 * torch.randn(
        len(words), width, generator=torch.Generator().manual_seed(training_data.seed)
    )
    is_known = torch.tensor([word in known for word in words])
    vectors[is_known] = torch.nn.functional.normalize(given - given.mean(0)) * width**0.5
    return DEVIATION * vectors


def train_word2vec(documents: Sequence[str], seed: int, report: Report = silent) -> "KeyedVectors":
    from gensim.models import Word2Vec

    rows = list(map(split_words, documents))
    epochs = int(np.clip(TRAINED_WORDS / max(1, sum(map(len, rows))), 3, 20))
    model = Word2Vec(vector_size=WIDTH, window=8, min_count=5, workers=1, seed=seed)
    model.build_vocab(rows)
    rates = np.linspace(0.05, 0.001, epochs + 1)
    for epoch in range(epochs):
        report(epoch / epochs, "Training word vectors")
        model.min_alpha_yet_reached = rates[epoch]  # Or gensim warns that it is being restarted.
        model.train(
            rows, total_examples=len(rows), epochs=1, start_alpha=rates[epoch], end_alpha=rates[epoch + 1]
        )
    return model.wv
