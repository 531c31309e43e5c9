"""From fitted heads to what a deep retrain is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainer.encoders.lesson import AspectLesson, Lesson
from trainer.errors import ConflictError
from trainer.heads.fitting import fit_head
from trainer.heads.highlights import relevant_spans
from trainer.heads.pool import Pool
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
            targets = _targets(learner, seed)[torch.from_numpy(taught)]
            aspects.append(
                AspectLesson(name, replace(usable, documents=positions[usable.documents]), targets)
            )
    if not aspects:
        raise ConflictError("A deep retrain learns from judgments, and the study has none yet.")
    lenses = [learners[aspect.key].head.lens for aspect in aspects]
    spans = (kept for part in features for kept in relevant_spans(lenses, part, EXCERPT_CHARACTERS))
    return Lesson(texts, list(map(_excerpt, texts, spans)), aspects, backbone, seed)


def _targets(learner: Learner, seed: int) -> Tensor:
    """From the stock views where there are any, or an earlier deep model would teach its own mistakes."""
    head, pool = learner.head, learner.pool
    if pool.stock_views and len(pool.stock_views) < len(pool.views):
        pool = Pool(pool.lens, pool.stock_views)
        head = fit_head(pool, learner.triplets, seed=seed)
    return settle(head, pool, learner.triplets)


def _excerpt(text: str, spans: Sequence[tuple[int, int]]) -> str:
    return " ".join(text[start:end] for start, end in spans) or text
