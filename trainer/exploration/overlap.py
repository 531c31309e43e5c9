"""Whether two encoders find the same documents alike."""

import numpy as np
from numpy.typing import NDArray

COMPARED_DOCUMENTS = 400


def overlap(first: NDArray, second: NDArray) -> float:
    """The correlation, over pairs of documents, of their cosines in two sets of unit vectors (N, width)."""
    first, second = first[:COMPARED_DOCUMENTS], second[:COMPARED_DOCUMENTS]
    pairs = np.triu_indices(len(first), 1)
    return float(np.corrcoef((first @ first.T)[pairs], (second @ second.T)[pairs])[0, 1])
