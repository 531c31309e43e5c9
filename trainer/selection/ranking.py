"""Searching a shortlist of documents for the questions that are worth most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from trainer.heads.pool import Pool
from trainer.inference.head import Head
from trainer.selection.batches import Ranking
from trainer.selection.criteria import CRITERIA
from trainer.selection.posterior_samples import PosteriorSamples
from trainer.triplets import Triplets

SHORTLIST = 500
CANDIDATES = 600
REUSE = 0.8
"""A question's worth shrinks by this for each time that one of its documents has been judged. Part of what
makes a document hard is its own, and does not carry over to others."""


@dataclass(frozen=True)
class Learner:
    """One aspect, as the selector sees it."""

    head: Head
    pool: Pool
    triplets: Triplets


def chosen_ranking(
    learners: Sequence[Learner],
    ids: NDArray[np.int64],
    open_rows: NDArray[np.int64],
    selector: str,
    rng: np.random.Generator,
    anchor_row: int | None = None,
) -> Ranking:
    """Rank by the summed worth to all `learners`. `ids` names the pool's rows; `open_rows` may be asked."""
    shortlist = rng.permutation(open_rows)[:SHORTLIST]
    if anchor_row is not None and anchor_row not in shortlist:
        shortlist = np.append(shortlist, anchor_row)
    seed, names = int(rng.integers(1 << 30)), ids[shortlist]
    samples = [
        PosteriorSamples.of(it.head, it.pool, it.triplets, torch.from_numpy(shortlist), seed)
        for it in learners
    ]
    uses = [np.bincount(it.triplets.documents.ravel(), minlength=len(ids))[shortlist] for it in learners]

    def worth(questions: NDArray[np.int64]) -> NDArray:
        scores = [CRITERIA[selector](drawn, torch.from_numpy(questions)).numpy() for drawn in samples]
        return np.sum(
            [score * REUSE ** used[questions].sum(1) for score, used in zip(scores, uses, strict=True)], 0
        )

    def ranking(anchor: int | None) -> list[list[int]]:
        questions = rng.integers(len(shortlist), size=(CANDIDATES if anchor is None else CANDIDATES // 2, 3))
        if anchor is not None:
            questions[:, 0] = np.flatnonzero(names == anchor)[0]
        _draw_neighbours(questions, samples[rng.integers(len(samples))].vectors, rng)
        scores = worth(questions)
        # Try the best ones again with one document swapped.
        variants = questions[np.argsort(-scores)[: len(questions) // 12]].repeat(10, 0)
        slots = rng.integers(0 if anchor is None else 1, 3, len(variants))
        variants[np.arange(len(variants)), slots] = rng.integers(len(shortlist), size=len(variants))
        order = np.argsort(-np.concatenate([scores, worth(variants)]))
        return names[np.concatenate([questions, variants])[order]].tolist()

    return ranking


def _draw_neighbours(questions: NDArray[np.int64], vectors: torch.Tensor, rng: np.random.Generator) -> None:
    """With many classes most random questions are ties, so put some sides near their anchor."""
    reach = max(1, len(vectors) // 6)
    near = (vectors[questions[:, 0]] @ vectors.T).topk(reach).indices.numpy()
    for side, count in [(1, len(questions) * 2 // 3), (2, len(questions) // 4)]:
        questions[:count, side] = near[np.arange(count), rng.integers(reach, size=count)]
