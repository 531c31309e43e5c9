"""The papers' own encoders as published: a trunk's vectors, with no head on top."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from numpy.typing import NDArray

from trainer.baselines import Embedder
from trainer.encoders import gated_cnn, ordered, ordered_orthogonal
from trainer.encoders.training_data import TrainingData
from trainer.encoders.word_training import WordEncoder
from trainer.inference.features import learned
from trainer.reporting import Report


def _fit(
    train: WordEncoder, training_data: TrainingData, checkpoint_folder: Path, report: Report
) -> Embedder:
    trunk = train(training_data, None, checkpoint_folder, report)

    def embed(texts: Sequence[str]) -> dict[str, NDArray]:
        with trunk.accelerated():
            blocks = trunk.features(texts).blocks
        return {key: blocks[learned(key)].numpy() for key in trunk.aspects}

    return embed


fit_gated_cnn = partial(_fit, gated_cnn.train)
fit_ordered = partial(_fit, ordered.train)
fit_ordered_orthogonal = partial(_fit, ordered_orthogonal.train)
