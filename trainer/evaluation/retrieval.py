"""Retrieval AUC (Jain et al. 2018, §4.1.1)."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from trainer.errors import InputError


def retrieval_auc(vectors: NDArray, classes: Sequence[Hashable | None]) -> float:
    """The chance that a query is nearer to a document of its class than to one of another.

    It is averaged over the queries of each class, and then over the classes. Rows of `vectors` (N, width)
    whose class is None take no part.
    """
    labelled = [row for row, label in enumerate(classes) if label is not None]
    codes = np.unique([str(classes[row]) for row in labelled], return_inverse=True)[1]
    sizes = np.bincount(codes)
    if len(sizes) < 2 or sizes.max() < 2:
        raise InputError("Retrieval AUC needs two classes, and two documents in one of them.")
    unit = vectors[labelled] / np.linalg.norm(vectors[labelled], axis=1, keepdims=True).clip(1e-12)
    means = []
    for code in np.flatnonzero(sizes > 1):
        queries = np.flatnonzero(codes == code)
        similarities = unit[queries] @ unit.T
        similarities[np.arange(len(queries)), queries] = -np.inf
        # The query itself ranks lowest, at 0; the rest is the Mann-Whitney statistic.
        ranks = (rankdata(similarities, axis=1) - 1)[:, queries].sum(1)
        alike, others = len(queries) - 1, len(codes) - len(queries)
        means.append((ranks.mean() - alike * (alike + 1) / 2) / (alike * others))
    return float(np.mean(means))
