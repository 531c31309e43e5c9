"""An aspect's vectors, flattened to a map."""

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

JITTER = 1e-4


def flatten(vectors: NDArray) -> NDArray:
    """(N, width) to (N, 2) in the unit square, by t-SNE. It keeps neighbours, and not long distances."""
    # On vectors that are all the same, scikit-learn's t-SNE crashes the process.
    vectors = vectors + np.random.default_rng(0).normal(0, JITTER, vectors.shape)
    # A page is waiting. With little exaggeration to undo, the first phase alone keeps neighbours as well.
    perplexity = min(15, max(1, (len(vectors) - 1) / 3))
    quick = TSNE(perplexity=perplexity, early_exaggeration=1.5, max_iter=251, angle=1, random_state=0)
    places = quick.fit_transform(vectors)
    return (places - places.min(0)) / np.ptp(places, axis=0).clip(1e-9)
