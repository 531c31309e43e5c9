"""Baselines on word counts, from scikit-learn: TF-IDF and LDA."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer

from trainer.baselines import Embedder, for_every_aspect
from trainer.encoders.training_data import TrainingData
from trainer.encoders.vocabulary import fit_vocabulary
from trainer.inference.words import split_words
from trainer.reporting import Report

MOST_TERMS = 10_000
TOPICS = 20


def tf_idf(documents: Sequence[str]) -> TfidfVectorizer:
    """With sublinear counts, which retrieve better than raw ones."""
    options = {"sublinear_tf": True, "max_features": MOST_TERMS, "dtype": np.float32}
    return TfidfVectorizer(analyzer=split_words, **options).fit(documents)


def content_words(words: Sequence[str]) -> list[str]:
    """Without stop words and punctuation, unless that leaves none."""
    return [word for word in words if word[:1].isalpha() and word not in ENGLISH_STOP_WORDS] or list(words)


def word_counter(words: Sequence[str]) -> CountVectorizer:
    return CountVectorizer(analyzer=split_words, vocabulary=words, dtype=np.float32)


def fit_tf_idf(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    weighting = tf_idf(training_data.documents)
    return for_every_aspect(training_data, lambda texts: weighting.transform(texts).toarray())


def fit_lda(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    counter = word_counter(content_words(fit_vocabulary(training_data.documents)[1]))
    model = LatentDirichletAllocation(TOPICS, max_iter=10, random_state=training_data.seed)
    model.fit(counter.transform(training_data.documents))
    # The cosine of square roots is the Bhattacharyya coefficient, which suits distributions.
    return for_every_aspect(training_data, lambda texts: np.sqrt(model.transform(counter.transform(texts))))
