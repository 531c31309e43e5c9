"""MAP, precision at 10, and the retrieval AUC of Jain et al. 2018 (§4.1.1), with its cross forms (§4.2.1)."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from trainer.errors import InputError

Classes = Sequence[Hashable | None]


@dataclass(frozen=True)
class Retrieval:
    """AUC weighs all ranks alike. It hardly moves when the nearest neighbours get worse, and MAP does."""

    map: float
    precision_at_10: float
    auc: float


def class_retrieval(vectors: NDArray, classes: Classes) -> Retrieval:
    """Each document with a class is a query among the others, and its hits are those of its class."""
    labelled = [row for row, label in enumerate(classes) if label is not None]
    names = np.array([str(classes[row]) for row in labelled])
    hits = ranked_hits(vectors[labelled], names[:, None] == names)
    return Retrieval(*precisions(hits), retrieval_auc(vectors, classes))


def ranked_hits(vectors: NDArray, is_hit: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """(queries, N - 1) for each document that has a hit, whether each other one is a hit, nearest first."""
    unit = _unit(vectors)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -np.inf)
    hits = np.take_along_axis(is_hit, np.argsort(-cosines, axis=1)[:, :-1], 1)
    return hits[hits.any(1)]


def precisions(hits: NDArray[np.bool_]) -> tuple[float, float]:
    """Mean average precision and precision at 10, from `ranked_hits`."""
    at_each_rank = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
    return float(((at_each_rank * hits).sum(1) / hits.sum(1)).mean()), float(hits[:, :10].mean())


def check_classes(classes: Classes) -> None:
    sizes = Counter(label for label in classes if label is not None)
    if len(sizes) < 2 or max(sizes.values()) < 2:
        raise InputError("Retrieval AUC needs two classes, and two documents in one of them.")


def retrieval_auc(vectors: NDArray, classes: Classes, asked: NDArray | None = None) -> float:
    """The chance that a query is nearer to a document of its class than to one of another.

    It is averaged over the queries of each class, and then over the classes. Rows of `vectors` (N, width)
    whose class is None take no part. `asked` (N,) marks the rows that are queries; by default all are.
    """
    check_classes(classes)
    labelled = [row for row, label in enumerate(classes) if label is not None]
    codes = np.unique([str(classes[row]) for row in labelled], return_inverse=True)[1]
    sizes = np.bincount(codes)
    unit = _unit(vectors[labelled])
    is_query = np.ones(len(labelled), bool) if asked is None else asked[labelled]
    means = []
    for code in np.flatnonzero(sizes > 1):
        queries = np.flatnonzero((codes == code) & is_query)
        if not len(queries):
            continue
        similarities = unit[queries] @ unit.T
        similarities[np.arange(len(queries)), queries] = -np.inf
        # The query itself ranks lowest, at 0; the rest is the Mann-Whitney statistic.
        ranks = (rankdata(similarities, axis=1) - 1)[:, codes == code].sum(1)
        alike, others = sizes[code] - 1, len(codes) - sizes[code]
        means.append((ranks.mean() - alike * (alike + 1) / 2) / (alike * others))
    return float(np.mean(means)) if means else math.nan


def cross_auc(vectors: Mapping[str, NDArray], classes: Mapping[str, Classes]) -> dict[str, dict[str, float]]:
    """Tables 6 and 11: each aspect's vectors (a row), scored by each aspect's classes (a column)."""
    return {row: {name: retrieval_auc(vectors[row], classes[name]) for name in classes} for row in vectors}


def decorrelated_cross_auc(
    vectors: Mapping[str, NDArray], classes: Mapping[str, Classes]
) -> dict[str, dict[str, tuple[float, float]]]:
    """Table 7: the AUC by the column's classes, with the row's vectors and with the column's.

    The queries are the documents whose classes in the two aspects differ, and each ranks all documents.
    There is no cell for two aspects that have no class in common, or no such query.
    """
    matrix: dict[str, dict[str, tuple[float, float]]] = {row: {} for row in vectors}
    for row, column in permutations([name for name in vectors if name in classes], 2):
        if (set(classes[row]) & set(classes[column])) - {None}:
            pairs = zip(classes[row], classes[column], strict=True)
            differs = np.array([other not in (None, own) for other, own in pairs])
            across, own = (retrieval_auc(vectors[name], classes[column], differs) for name in (row, column))
            if not math.isnan(own):
                matrix[row][column] = across, own
    return matrix


def _unit(vectors: NDArray) -> NDArray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
