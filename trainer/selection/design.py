"""Questions that teach the components most, found by searching a shortlist of documents."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from trainer import hyperparameters as hp
from trainer.heads.learner import Learner
from trainer.selection.batches import Ranking
from trainer.selection.criteria import CRITERIA
from trainer.selection.posterior_samples import PosteriorSamples


def design_ranking(
    learners: Sequence[Learner],
    open_rows: NDArray[np.int64],
    selector: str,
    rng: np.random.Generator,
    anchor_row: int | None = None,
) -> Ranking:
    """Rows, by their summed worth to all `learners`."""
    shortlist = rng.permutation(open_rows)[: hp.SHORTLIST]
    if anchor_row is not None and anchor_row not in shortlist:
        shortlist = np.append(shortlist, anchor_row)
    seed = int(rng.integers(1 << 30))
    samples = [PosteriorSamples.of(learner, torch.from_numpy(shortlist), seed) for learner in learners]
    uses = [np.bincount(it.triplets.documents.ravel(), minlength=len(it.pool))[shortlist] for it in learners]

    def worth(questions: NDArray[np.int64]) -> NDArray:
        scores = [CRITERIA[selector](drawn, torch.from_numpy(questions)).numpy() for drawn in samples]
        return np.sum(
            [score * hp.REUSE ** used[questions].sum(1) for score, used in zip(scores, uses, strict=True)], 0
        )

    def ranking(anchor: int | None) -> Iterator[list[int]]:
        questions = rng.integers(len(shortlist), size=(hp.CANDIDATES // (1 if anchor is None else 2), 3))
        if anchor is not None:
            if anchor not in shortlist:
                return  # Another way of choosing began this run.
            questions[:, 0] = np.flatnonzero(shortlist == anchor)[0]
        _draw_neighbours(questions, samples[rng.integers(len(samples))].vectors, rng)
        scores = worth(questions)
        # Try the best ones again with one document swapped.
        variants = questions[np.argsort(-scores)[: len(questions) // 12]].repeat(10, 0)
        slots = rng.integers(0 if anchor is None else 1, 3, len(variants))
        variants[np.arange(len(variants)), slots] = rng.integers(len(shortlist), size=len(variants))
        order = np.argsort(-np.concatenate([scores, worth(variants)]))
        shown: set[int] = set()
        for question in shortlist[np.concatenate([questions, variants])[order]].tolist():
            if shown.isdisjoint(new := question[anchor is not None :]):
                shown.update(new)
                yield question

    return ranking


def _draw_neighbours(questions: NDArray[np.int64], vectors: torch.Tensor, rng: np.random.Generator) -> None:
    """With many classes most random sides are unlike the anchor, so put some sides near their anchor."""
    reach = max(1, len(vectors) // 6)
    near = (vectors[questions[:, 0]] @ vectors.T).topk(reach).indices.numpy()
    for side, count in [(1, len(questions) * 2 // 3), (2, len(questions) // 4)]:
        questions[:count, side] = near[np.arange(count), rng.integers(reach, size=count)]
