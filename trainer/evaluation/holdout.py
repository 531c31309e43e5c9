"""A model's score on a user's test set, with a 95% interval. Vectors are (N, width) and of unit length."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from trainer.evaluation.precision import Space
from trainer.evaluation.progress import Agreement, Estimate


def label_precision(vectors: NDArray, labels: NDArray, queries: NDArray) -> Estimate:
    """The share of each query's ten nearest that have its label."""
    nearest = Space(vectors, np.arange(len(vectors))).nearest(queries, min(10, len(vectors) - 1))
    shares = (labels[nearest] == labels[queries, None]).mean(1)
    return _wilson(shares.mean(), shares.var(ddof=1) / len(shares), len(shares))


def triplet_accuracy(vectors: NDArray, triplets: NDArray) -> Estimate:
    """For (n, 3) rows of anchor, positive and negative."""
    anchor, positive, negative = vectors[triplets.T]
    agreed = Agreement(int(((anchor * (positive - negative)).sum(1) > 0).sum()), len(triplets))
    return Estimate(agreed.agreed / agreed.count, *agreed.interval)


def pair_auc(vectors: NDArray, pairs: NDArray, alike: NDArray[np.bool_]) -> Estimate:
    """The chance that an alike pair of rows has a higher cosine than another, with DeLong's variance."""
    cosines = (vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).sum(1)
    beaten = [(rankdata(cosines)[own] - rankdata(cosines[own])) / (~own).sum() for own in (alike, ~alike)]
    variance = sum(shares.var() / max(1, len(shares) - 1) for shares in beaten)
    return _wilson(beaten[0].mean(), variance, min(map(len, beaten)))


def _wilson(share: float, variance: float, count: int) -> Estimate:
    """As for the number of trials that would give this variance, so a perfect score is not called certain."""
    trials = round(share * (1 - share) / variance) if variance > 1e-12 else count
    low, high = Agreement(round(share * trials), trials).interval
    return Estimate(float(share), low, high)
