"""An aspect's clusters: found on a sample, and given to every document for download."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.explore.samples import EmbeddedSample, embedded_sample
from annotator.study.models.index import block_vectors, whole_index
from annotator.study.records.document_files import streamed_documents, write_documents
from annotator.workspace import Workspace
from trainer.errors import InputError
from trainer.exploration.clustering import cluster_centres, nearest_centres
from trainer.exploration.words import WordScores

MOST_CLUSTERS = 40
TOP_WORDS = 8
EXAMPLES = 3


@dataclass(frozen=True)
class Cluster:
    number: int
    share: float
    words: list[str]
    examples: list[Document]
    """Those nearest to its centre."""

    @property
    def label(self) -> str:
        return f"{self.number}: {', '.join(self.words[:3])}".rstrip(": ")


@dataclass(frozen=True)
class Clustering:
    clusters: list[Cluster]
    centres: NDArray[np.float32]
    members: NDArray[np.int64]
    """For each document of the sample, the index of its cluster."""


@lru_cache(maxsize=12)
def clustering_of(embedded: EmbeddedSample, count: int | None) -> Clustering:
    """Without a `count`, the vectors decide it."""
    if count is not None and not 2 <= count <= MOST_CLUSTERS:
        raise InputError(f"The number of clusters must be from 2 to {MOST_CLUSTERS}.")
    centres = cluster_centres(embedded.vectors, count)
    members = nearest_centres(embedded.vectors, centres)
    scores = WordScores.of(embedded.sample.texts, np.eye(len(centres))[members])
    clusters = []
    for index, centre in enumerate(centres):
        rows = np.flatnonzero(members == index)
        central = rows[np.argsort(-embedded.vectors[rows] @ centre)[:EXAMPLES]]
        examples = [embedded.sample.documents[row] for row in central]
        words = scores.rising_with(index, TOP_WORDS)
        clusters.append(Cluster(index + 1, len(rows) / len(members), words, examples))
    return Clustering(clusters, centres, members)


def write_clusters(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, count: int | None, path: Path
) -> int:
    """Every document with its original fields, its cluster as `group`, and that cluster's top words."""
    clustering = clustering_of(embedded_sample(workspace, study, version, aspect), count)
    index = whole_index(workspace, study, version)
    blocks = block_vectors(workspace, study, version, aspect, index)
    members = np.concatenate([nearest_centres(vectors, clustering.centres) for vectors in blocks])
    groups = [{"group": c.number, "group words": " ".join(c.words)} for c in clustering.clusters]
    with workspace.read() as session:
        documents = streamed_documents(session, index.ids.tolist())
        rows = zip(documents, (groups[member] for member in members), strict=True)
        return write_documents(session, study, path, list(groups[0]), rows)
