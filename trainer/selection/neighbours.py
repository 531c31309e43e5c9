"""Questions among near neighbours: what search shows, now and with the untrained backbones."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from trainer import hyperparameters as hp
from trainer.heads.learner import Learner
from trainer.selection.batches import Ranking

TRIES_FOR_AN_ANCHOR = 60


def neighbour_ranking(
    learner: Learner,
    anchors: NDArray[np.int64],
    sides: NDArray[np.int64],
    rng: np.random.Generator,
    far_share: float = hp.FAR_SHARE,
) -> Ranking:
    """Random questions on these rows. One side is a neighbour by the head, and one by the full view.

    Ranks are log-uniform, so that the very nearest come most often.
    """
    sides = rng.permutation(sides)[: hp.SAMPLE]
    # A head of format 1, which is live while a study is rolled back to it, has no full view.
    untrained = learner.pool.views.get("full", next(iter(learner.pool.views.values()))).numpy()
    near = max(hp.NEIGHBOURS, hp.NEAR_SHARE * len(sides))
    of_sides = learner.vectors(sides), untrained[sides]

    def ranking(anchor: int | None) -> Iterator[list[int]]:
        for row in rng.permutation(anchors).tolist() if anchor is None else [anchor] * TRIES_FOR_AN_ANCHOR:
            question, reaches = [row], [near, len(sides) if rng.random() < far_share else near]
            own = learner.vectors([row])[0], untrained[row]
            for vectors, vector, reach in zip(of_sides, own, rng.permutation(reaches), strict=True):
                order = sides[np.argsort(-(vectors @ vector))]
                order = order[~np.isin(order, question)]
                question += order[: int((reach + 1) ** rng.random())][-1:].tolist()
            if len(question) == 3:
                yield question

    return ranking
