"""Questions that settle which small clusters belong together: those on which the groupings disagree most."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainer import hyperparameters as hp
from trainer.heads.grouping import draw_groupings
from trainer.heads.learner import Learner
from trainer.selection.batches import Ranking

MOST_QUESTIONS = 200
OVERLAP = 0.8
"""A question takes this share of the worth from others about the same two groups."""


def link_worth(together: Tensor, likeness: Tensor, sizes: Tensor, asked: Tensor) -> Tensor:
    """(K, K) the worth of asking whether two prototypes are alike.

    It is the variance of their being `together`, and more for larger ones that have seldom been `asked`
    about. Where the groupings are sure, `likeness` picks the likeliest surprise.
    """
    chance = together.clamp(0, 1).lerp(likeness.clamp(0, 1) ** 4, hp.SURPRISE)
    worth = chance * (1 - chance) * (sizes * sizes[:, None]) ** 0.25 / (1 + 2 * asked)
    return worth.fill_diagonal_(0)


def group_ranking(
    learner: Learner, open_rows: NDArray[np.int64], rng: np.random.Generator, waiting: Sequence[Sequence[int]]
) -> Ranking:
    centres = learner.pool.prototypes.centres
    typicality, clusters = (learner.pool.views["local"] @ centres.T).max(1)
    exemplars: list[list[int]] = [[] for _ in centres]
    by_typicality = open_rows[np.argsort(-typicality.numpy()[open_rows])]
    for row, cluster in zip(by_typicality.tolist(), clusters[by_typicality].tolist(), strict=True):
        exemplars[cluster].append(row)
    # Drawn afresh: asking about the head's own groupings would settle only their noise, and gains less.
    together = draw_groupings(learner.pool, learner.triplets, int(rng.integers(1 << 30)))
    judged = clusters[torch.tensor(learner.triplets.documents)]
    asked = torch.zeros_like(together).index_put(
        (judged[:, :1], judged[:, 1:]), torch.ones(1), accumulate=True
    )
    sizes = torch.tensor(list(map(len, exemplars)))
    worth, same_group = link_worth(together, centres @ centres.T, sizes, asked + asked.T), together.square()

    def exemplar(cluster: int) -> int:
        return int(rng.choice(exemplars[cluster][: hp.EXEMPLARS]))

    def count_as_asked(own: int, other: int) -> None:
        near = same_group[own].nonzero().flatten()
        kept = 1 - OVERLAP * same_group[own, near].outer(same_group[other])
        worth[near] *= kept
        worth[:, near] *= kept.T
        worth[own, other] = worth[other, own] = 0

    for rows in waiting:
        own, *others = clusters[list(rows)].tolist()
        for other in others:
            count_as_asked(own, other)

    def ranking(anchor: int | None) -> Iterator[list[int]]:
        for _ in range(MOST_QUESTIONS):
            own = int(worth.square().sum(1).argmax() if anchor is None else clusters[anchor])
            if worth[own].count_nonzero() < 2:
                return
            question = [exemplar(own) if anchor is None else anchor]
            for _ in range(2):
                other = int(worth[own].argmax())
                question.append(exemplar(other))
                count_as_asked(own, other)
            yield question

    return ranking
