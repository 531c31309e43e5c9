"""RR-TF (Jain et al. 2018, §4.1.1): TF-IDF of the sentences that concern an aspect.

The paper finds those with a model trained on Cochrane reviews. Here they are the sentences nearest to the
aspect's description, by the mean of their words' vectors, weighted by TF-IDF.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from trainer.baselines import Embedder
from trainer.baselines.counts import tf_idf
from trainer.baselines.sentences import split_sentences
from trainer.encoders.training_data import TrainingData
from trainer.encoders.word_vectors import word_vectors
from trainer.reporting import Report

KEPT_SENTENCES = 3


def fit(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    weighting = tf_idf(training_data.documents)
    vectors = word_vectors(training_data, weighting.get_feature_names_out().tolist(), report).numpy()

    def meanings(texts: Sequence[str]) -> NDArray:
        return normalize(weighting.transform(texts) @ vectors)

    queries = meanings([aspect.description for aspect in training_data.aspects])

    def embed(texts: Sequence[str]) -> dict[str, NDArray]:
        sentences, owners = split_sentences(texts)
        by_text = np.split(np.arange(len(owners)), np.flatnonzero(np.diff(owners)) + 1)
        found = {}
        for aspect, relevance in zip(training_data.aspects, queries @ meanings(sentences).T, strict=True):
            best = (rows[np.argsort(-relevance[rows])[:KEPT_SENTENCES]] for rows in by_text)
            found[aspect.key] = weighting.transform(" ".join(sentences[at] for at in rows) for rows in best)
        return {key: matrix.toarray() for key, matrix in found.items()}

    return embed
