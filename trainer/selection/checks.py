"""Checks: searches from anchors that nothing learns from, asked where two models' results differ."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from trainer.evaluation.precision import Space
from trainer.selection.batches import Ranking

TRIES = 50


def check_ranking(
    models: Sequence[Space], rivals: Sequence[Space], anchors: NDArray, ids: NDArray, rng: np.random.Generator
) -> Ranking:
    """One side is in the top ten of one of the models, and the other in that of one of the rivals.

    Hits that the two share cannot tell them apart, and are asked about only where there are no others.
    """

    def ranking(_: int | None) -> Iterator[list[int]]:
        for anchor in rng.choice(anchors, (TRIES, 1)):
            own, other = (spaces[rng.choice(len(spaces))].nearest(anchor)[0] for spaces in (models, rivals))
            if len(only_own := np.setdiff1d(own, other)):
                own, other = only_own, np.setdiff1d(other, own)
            yield ids[[anchor[0], rng.choice(own), rng.choice(other)]].tolist()

    return ranking
