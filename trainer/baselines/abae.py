"""ABAE (He et al. 2017): an attention autoencoder of sentences. A document is the sum of its sentences."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from trainer.baselines import Embedder, for_every_aspect
from trainer.baselines.counts import content_words
from trainer.baselines.networks import fit_alone, run
from trainer.baselines.sentences import split_sentences
from trainer.encoders.hinge import Schedule
from trainer.encoders.training_data import TrainingData
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.encoders.word_vectors import word_vectors
from trainer.reporting import Report, part

TOPICS, NEGATIVES, SENTENCE_WORDS = 14, 20, 60
SCHEDULE = Schedule(epochs=3, step_documents=50)


class Abae(nn.Module):
    def __init__(self, vectors: Tensor, topics: Tensor) -> None:
        """(V, width) word vectors, which stay fixed and are zero for a word to ignore; (K, width) topics."""
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(vectors)
        self.attention = nn.Linear(vectors.shape[1], vectors.shape[1], bias=False)
        self.mixture, self.topics = nn.Linear(vectors.shape[1], len(topics)), nn.Parameter(topics)

    def forward(self, rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The loss wants a sentence's reconstruction nearer to it than to others, and topics orthogonal."""
        words = self.embedding(pad_sequence(list(rows), batch_first=True).to(self.topics.device))
        means = functional.normalize(words.sum(1))
        scores = (self.attention(means)[:, None] @ words.mT).masked_fill(~words.any(-1)[:, None], -1e4)
        sentences = functional.normalize((scores.softmax(-1) @ words)[:, 0])
        rebuilt = functional.normalize(self.mixture(sentences).softmax(-1) @ self.topics)
        # A batch is a random sample, so its other sentences serve as the negative ones.
        others = (torch.arange(len(rows))[:, None] + torch.arange(1, NEGATIVES + 1)) % len(rows)
        negatives = (rebuilt @ means.T).gather(1, others.to(means.device))
        hinge = (1 - (rebuilt * sentences).sum(1, keepdim=True) + negatives).relu().sum(1).mean()
        unit = functional.normalize(self.topics)
        return sentences, hinge + (unit @ unit.T - torch.eye(len(unit), device=unit.device)).norm()


def fit(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    vocabulary, words = fit_vocabulary(training_data.documents)
    vocabulary = replace(vocabulary, longest=SENTENCE_WORDS)
    is_content = torch.from_numpy(np.isin(words, content_words(words[1:])))
    vectors = (
        functional.normalize(word_vectors(training_data, words, part(report, 0, 0.5))) * is_content[:, None]
    )
    clusters = KMeans(min(TOPICS, int(is_content.sum())), random_state=training_data.seed).fit(
        vectors[is_content]
    )
    topics = torch.tensor(clusters.cluster_centers_, dtype=torch.float32)
    inputs = vocabulary.ids(split_sentences(training_data.documents)[0])
    network = fit_alone(
        lambda: Abae(vectors, topics),
        inputs,
        SCHEDULE,
        training_data.seed,
        checkpoint_folder,
        part(report, 0.5, 1),
    )

    def embed(texts: Sequence[str]) -> NDArray:
        sentences, owners = split_sentences(texts)
        starts = np.searchsorted(owners, np.arange(len(texts)))
        return np.add.reduceat(run(network, vocabulary.ids(sentences)), starts)

    return for_every_aspect(training_data, embed)
