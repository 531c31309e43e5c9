"""doc2vec (Le and Mikolov 2014), from gensim, as a distributed bag of words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from numpy.typing import NDArray

from trainer.baselines import Embedder, for_every_aspect
from trainer.encoders.training_data import TrainingData
from trainer.inference.words import split_words
from trainer.reporting import Report

WIDTH, EPOCHS = 200, 15


def fit(training_data: TrainingData, checkpoint_folder: Path, report: Report) -> Embedder:
    tagged = [TaggedDocument(split_words(text), [row]) for row, text in enumerate(training_data.documents)]
    model = Doc2Vec(
        tagged, dm=0, vector_size=WIDTH, epochs=EPOCHS, min_count=1, workers=1, seed=training_data.seed
    )
    centre = model.dv.vectors.mean(0)

    def embed(texts: Sequence[str]) -> NDArray:
        return np.stack([model.infer_vector(split_words(text)) for text in texts]) - centre

    return for_every_aspect(training_data, embed)
