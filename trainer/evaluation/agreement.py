"""How often a model agrees with annotators."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from trainer.evaluation.progress import Agreement
from trainer.triplets import Answer, Triplets

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", NDArray, "Tensor")


def side_cosines(vectors: Array, documents: Array) -> Array:
    """(n, 2) the anchor's cosines with left and right, for (n, 3) rows of unit `vectors` (N, width)."""
    return (vectors[documents[:, :1]] * vectors[documents[:, 1:]]).sum(-1)


def agrees(vectors: NDArray, triplets: Triplets) -> NDArray[np.bool_]:
    """For each judgment that picked a side, whether the vectors put that side nearer."""
    decisive = triplets[triplets.picked_a_side]
    left, right = side_cosines(vectors, decisive.documents).T
    return (left > right) == (decisive.answers == Answer.LEFT)


def model_agreement(vectors: NDArray, triplets: Triplets) -> Agreement:
    agreed = agrees(vectors, triplets)
    return Agreement(int(agreed.sum()), len(agreed))


def is_clearly_worse(challenger: NDArray[np.bool_], holder: NDArray[np.bool_]) -> bool:
    """McNemar's test, one-sided at 5%, on two models' agreement with the same judgments."""
    lost, won = int((holder & ~challenger).sum()), int((challenger & ~holder).sum())
    return lost - won - 1 > 1.645 * (lost + won) ** 0.5
