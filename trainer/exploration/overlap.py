"""Whether two encoders find the same documents alike."""

import numpy as np
from numpy.typing import NDArray

COMPARED_DOCUMENTS = 400


def overlap(first: NDArray, second: NDArray) -> float:
    """The correlation, over pairs of documents, of their cosines in two sets of unit vectors (N, width)."""
    first, second = first[:COMPARED_DOCUMENTS], second[:COMPARED_DOCUMENTS]
    pairs = np.triu_indices(len(first), 1)
    return float(np.corrcoef((first @ first.T)[pairs], (second @ second.T)[pairs])[0, 1])


def shared_neighbours(first: NDArray, second: NDArray, queries: int, count: int = 10) -> float:
    """The share of their `count` nearest that the first `queries` documents have in both sets of vectors."""
    nearest = [np.argsort(-vectors[:queries] @ vectors.T)[:, 1 : count + 1] for vectors in (first, second)]
    return float(np.mean([np.isin(ours, theirs) for ours, theirs in zip(*nearest, strict=True)]))
