"""From fitted heads to what a deep retrain is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from trainer.encoders.lesson import AspectLesson, Lesson
from trainer.errors import ConflictError
from trainer.heads.highlights import relevant_spans
from trainer.heads.settling import settle
from trainer.inference.features import Features
from trainer.selection.ranking import Learner

EXCERPT_CHARACTERS = 1000


def make_lesson(
    learners: Mapping[str, Learner],
    taught: NDArray[np.bool_],
    texts: list[str],
    features: Iterable[Features],
    backbone: str,
    seed: int,
) -> Lesson:
    """`taught` marks the pool's rows that may be trained on. `texts` and `features`, in parts, are theirs."""
    positions, aspects = np.cumsum(taught) - 1, []
    for name, learner in learners.items():
        usable = learner.triplets[np.flatnonzero(taught[learner.triplets.documents].all(1))]
        if len(usable):
            targets = settle(learner.head, learner.pool, learner.triplets)[torch.from_numpy(taught)]
            aspects.append(
                AspectLesson(name, replace(usable, documents=positions[usable.documents]), targets)
            )
    if not aspects:
        raise ConflictError("A deep retrain learns from judgments, and the study has none yet.")
    lenses = [learners[aspect.key].head.lens for aspect in aspects]
    spans = (kept for part in features for kept in relevant_spans(lenses, part, EXCERPT_CHARACTERS))
    return Lesson(texts, list(map(_excerpt, texts, spans)), aspects, backbone, seed)


def _excerpt(text: str, spans: Sequence[tuple[int, int]]) -> str:
    return " ".join(text[start:end] for start, end in spans) or text
