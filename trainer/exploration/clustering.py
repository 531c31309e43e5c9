"""k-means on an aspect's vectors."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin, silhouette_score

TRIED_COUNTS = range(2, 11)
SILHOUETTE_SAMPLE = 800


def cluster_centres(vectors: NDArray, count: int | None = None) -> NDArray:
    """(clusters, width), largest first. Without a `count`, the one with the best silhouette is taken."""
    distinct = len(np.unique(vectors.round(4), axis=0))
    counts = [min(count, distinct)] if count else [tried for tried in TRIED_COUNTS if tried < distinct] or [1]
    fits = [KMeans(tried, n_init=3, random_state=0).fit(vectors) for tried in counts]
    best = fits[0] if len(fits) == 1 else max(fits, key=lambda fit: _silhouette(vectors, fit.labels_))
    return best.cluster_centers_[np.argsort(-np.bincount(best.labels_), kind="stable")]


def nearest_centres(vectors: NDArray, centres: NDArray) -> NDArray[np.int64]:
    return pairwise_distances_argmin(vectors, centres)


def _silhouette(vectors: NDArray, labels: NDArray) -> float:
    return silhouette_score(vectors, labels, sample_size=SILHOUETTE_SAMPLE, random_state=0)
