"""k-means on an aspect's vectors."""

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin, silhouette_score

TRIED_COUNTS = range(2, 11)
SILHOUETTE_SAMPLE = 500


def cluster_centres(vectors: NDArray, count: int | None = None) -> NDArray:
    """(clusters, width), largest first, of vectors in random order."""
    count = min(count, _distinct(vectors)) if count else _best_count(vectors[:SILHOUETTE_SAMPLE])
    fit = KMeans(count, n_init=3, random_state=0).fit(vectors)
    return fit.cluster_centers_[np.argsort(-np.bincount(fit.labels_), kind="stable")]


def nearest_centres(vectors: NDArray, centres: NDArray) -> NDArray[np.int64]:
    return pairwise_distances_argmin(vectors, centres)


def _best_count(vectors: NDArray) -> int:
    distances, distinct = pairwise_distances(vectors), _distinct(vectors)

    def silhouette(count: int) -> float:
        return silhouette_score(
            distances, KMeans(count, random_state=0).fit_predict(vectors), metric="precomputed"
        )

    return max((count for count in TRIED_COUNTS if count < distinct), key=silhouette, default=1)


def _distinct(vectors: NDArray) -> int:
    return len({row.tobytes() for row in vectors.round(4) + 0.0})  # Adding 0 makes -0.0 into 0.0.
