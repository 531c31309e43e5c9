"""How often a model agrees with annotators."""

import numpy as np
from numpy.typing import NDArray

from trainer.evaluation.progress import Agreement
from trainer.triplets import Answer, Triplets


def agrees(vectors: NDArray, triplets: Triplets) -> NDArray[np.bool_]:
    """For each judgment that picked a side, whether unit `vectors` (N, width) put that side nearer."""
    decisive = triplets[triplets.picked_a_side]
    anchor, left, right = (vectors[column] for column in decisive.documents.T)
    return ((anchor * (left - right)).sum(1) > 0) == (decisive.answers == Answer.LEFT)


def model_agreement(vectors: NDArray, triplets: Triplets) -> Agreement:
    agreed = agrees(vectors, triplets)
    return Agreement(int(agreed.sum()), len(agreed))


def is_clearly_worse(challenger: NDArray[np.bool_], holder: NDArray[np.bool_]) -> bool:
    """McNemar's test, one-sided at 5%, on two models' agreement with the same judgments."""
    lost, won = int((holder & ~challenger).sum()), int((challenger & ~holder).sum())
    return lost - won - 1 > 1.645 * (lost + won) ** 0.5
