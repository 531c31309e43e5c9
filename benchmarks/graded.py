"""A graded aspect: two trials are as alike as the vectors of the doctors' summaries of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trainer.evaluation.retrieval import Retrieval, precisions, ranked_hits
from trainer.supervision.labels import Labels
from trainer.triplets import Answer

TIE_BAND, ALIKE, HITS = 0.1, 0.4, 10


@dataclass(frozen=True)
class GradedLabels(Labels):
    """Its values are (N, width) unit vectors."""

    def answer(self, anchor: int, left: int, right: int) -> Answer:
        to_left, to_right = np.asarray(self.values)[[left, right]] @ self.values[anchor]
        if abs(to_left - to_right) < TIE_BAND:
            return Answer.BOTH if (to_left + to_right) / 2 >= ALIKE else Answer.NEITHER
        return Answer.LEFT if to_left > to_right else Answer.RIGHT

    def retrieval(self, vectors: NDArray) -> Retrieval:
        """A query's hits are the ten documents with the nearest summaries."""
        truth = np.asarray(self.values)[-len(vectors) :]
        cosines = truth @ truth.T
        np.fill_diagonal(cosines, -np.inf)
        hits = ranked_hits(vectors, (-cosines).argsort(1).argsort(1) < HITS)
        auc = ((~hits).sum(1, keepdims=True) - (~hits).cumsum(1))[hits].mean() / (hits.shape[1] - HITS)
        return Retrieval(*precisions(hits), float(auc))
