"""From fitted heads to what a deep retrain is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.encoders.training_data import AspectTrainingData, TrainingData
from trainer.errors import ConflictError
from trainer.heads.blending import Regime
from trainer.heads.fitting import fit_head, likeliest_regime
from trainer.heads.highlights import relevant_spans
from trainer.heads.learner import Learner
from trainer.heads.pseudo_labels import pseudo_labels
from trainer.inference.features import Features

EXCERPT_CHARACTERS = 1000


def make_training_data(
    learners: Mapping[str, Learner],
    trainable: NDArray[np.bool_],
    texts: list[str],
    features: Iterable[Features],
    backbone: str,
    seed: int,
) -> TrainingData:
    """`trainable` marks the pool's rows to train on. `texts` and `features`, in parts, are theirs."""
    positions, aspects = np.cumsum(trainable) - 1, []
    for name, learner in learners.items():
        learner = replace(learner, triplets=learner.triplets.with_model_leverage(hp.MODEL_LEVERAGE))
        usable = learner.triplets[np.flatnonzero(trainable[learner.triplets.documents].all(1))]
        if len(usable):
            is_coarse = likeliest_regime(learner.head) == Regime.COARSE
            targets = _targets(learner, seed)[torch.from_numpy(trainable)] if is_coarse else None
            aspects.append(
                AspectTrainingData(name, replace(usable, documents=positions[usable.documents]), targets)
            )
    if not aspects:
        raise ConflictError("A deep retrain learns from judgments, and the study has none yet.")
    projections = [learners[aspect.key].head.projection for aspect in aspects]
    spans = (kept for part in features for kept in relevant_spans(projections, part, EXCERPT_CHARACTERS))
    return TrainingData(texts, list(map(_excerpt, texts, spans)), aspects, backbone, seed)


def _targets(learner: Learner, seed: int) -> Tensor:
    """From the pretrained views if there are any, or an earlier deep model would teach its own mistakes."""
    pool = learner.pool.pretrained
    head = learner.head if pool is learner.pool else fit_head(pool, learner.triplets, seed=seed)
    return pseudo_labels(head, pool, learner.triplets)


def _excerpt(text: str, spans: Sequence[tuple[int, int]]) -> str:
    return " ".join(text[start:end] for start, end in spans) or text
