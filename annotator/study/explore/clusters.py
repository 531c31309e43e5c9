"""An aspect's one grouping, for every page and download: the groups that were kept, or else its clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from annotator.store.enums import DocumentRole, Purpose
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.explore.samples import EmbeddedSample, embedded_sample
from annotator.study.models.index import block_vectors, whole_index
from annotator.study.models.loading import PoolDocuments, pool_documents
from annotator.study.records.document_files import streamed_documents, write_documents
from annotator.study.records.groups import KeptGroups, join_groups, kept_groups, store_groups
from annotator.study.records.pairs import record_pairs
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError, NotFoundError
from trainer.exploration.clustering import cluster_centres, nearest_centres
from trainer.exploration.words import WordScores

MOST_CLUSTERS = 40
TOP_WORDS = 8
EXAMPLES = 3
MERGE_PAIRS = 12
"""A merge says of this many pairs of typical members that they are alike, for each group that joins."""


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    share: float
    words: list[str]
    members: list[Document]
    """Those of the sample, the most typical first."""
    is_merged: bool

    @property
    def examples(self) -> list[Document]:
        return self.members[:EXAMPLES]

    @property
    def label(self) -> str:
        return f"{self.number}: {self.name or ', '.join(self.words[:3])}".rstrip(": ")


@dataclass(frozen=True)
class Assignment:
    centres: NDArray[np.float32]
    numbers: NDArray[np.int64]
    """The group of each centre. A merged group has several."""
    fixed: dict[int, int]
    """The groups of the documents that stay where they were kept, by id."""

    def __call__(self, ids: Sequence[int], vectors: NDArray) -> list[int]:
        nearest = self.numbers[nearest_centres(vectors, self.centres)].tolist()
        return [self.fixed.get(key, number) for key, number in zip(ids, nearest, strict=True)]


@dataclass(frozen=True)
class Clustering:
    embedded: EmbeddedSample
    clusters: dict[int, Cluster]
    assign: Assignment
    members: list[int]
    """For each document of the sample, the number of its group."""
    is_kept: bool


def clustering_of(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, count: int | None
) -> Clustering:
    """Unless groups are kept, there are `count` clusters, or else as many as the vectors suggest."""
    embedded = embedded_sample(workspace, study, version, aspect)
    with workspace.read() as session:
        kept = kept_groups(session, aspect)
    if kept:
        pool = pool_documents(workspace, study, version.trunk)
        return _kept_clustering(embedded, kept, pool)
    if count is not None and not 2 <= count <= MOST_CLUSTERS:
        raise InputError(f"The number of clusters must be from 2 to {MOST_CLUSTERS}.")
    return _found_clustering(embedded, count)


def keep_groups(workspace: Workspace, study: Study, aspect: Aspect, clustering: Clustering) -> None:
    """From now on these are the aspect's groups, unless it already has some."""
    ids = (document.id for document in clustering.embedded.sample.documents)
    with workspace.write(study) as session:
        if not kept_groups(session, aspect):
            store_groups(session, aspect, dict(zip(ids, clustering.members, strict=True)))


def merge_groups(
    workspace: Workspace,
    study: Study,
    aspect: Aspect,
    clustering: Clustering,
    numbers: Sequence[int],
    admin: str,
) -> None:
    """It also teaches the model, by pairs of their typical members."""
    if len(numbers := sorted(set(numbers))) < 2:
        raise InputError("Tick at least two groups to merge.")
    if missing := set(numbers) - clustering.clusters.keys():
        raise NotFoundError(f"There is no group {min(missing)}. It may have been merged into another.")
    keep_groups(workspace, study, aspect, clustering)
    typical = (_spread(clustering.clusters[number].members) for number in numbers)
    pairs = [pair for first, second in pairwise(filter(None, typical)) for pair in zip(first, cycle(second))]
    with workspace.write(study) as session:
        join_groups(session, aspect, numbers)
        record_pairs(session, study, aspect, dict.fromkeys(pairs, True), admin, Purpose.MERGE)


def write_clusters(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect, count: int | None, path: Path
) -> int:
    """Every document with its original fields, and its group's number, name and top words."""
    clustering = clustering_of(workspace, study, version, aspect, count)
    index = whole_index(workspace, study, version)
    blocks = zip(index.blocks, block_vectors(workspace, study, version, aspect, index), strict=True)
    members = [n for block, vectors in blocks for n in clustering.assign(block.ids.tolist(), vectors)]
    groups = {
        number: {"group": number, "group words": " ".join(cluster.words), "group name": cluster.name}
        for number, cluster in clustering.clusters.items()
    }
    with workspace.read() as session:
        documents = streamed_documents(session, index.ids.tolist())
        rows = zip(documents, (groups[member] for member in members), strict=True)
        return write_documents(session, study, path, list(groups[members[0]]), rows)


def _spread(members: list[Document]) -> list[int]:
    """Over the more typical half. Documents that are set aside for checks are not learned from."""
    ids = [document.id for document in members if document.role == DocumentRole.POOL]
    return ids[:: max(1, len(ids) // (2 * MERGE_PAIRS))][:MERGE_PAIRS]


@lru_cache(maxsize=12)
def _found_clustering(embedded: EmbeddedSample, count: int | None) -> Clustering:
    centres = cluster_centres(embedded.vectors, count)
    return _described(embedded, Assignment(centres, np.arange(1, len(centres) + 1), {}), {})


@lru_cache(maxsize=12)
def _kept_clustering(embedded: EmbeddedSample, kept: KeptGroups, pool: PoolDocuments) -> Clustering:
    """The centres are where the present model puts the members, so new documents join those like them."""
    groups, rows = {part: group for part, group, _ in kept.parts}, pool.rows
    if not (known := [(rows[key], part) for key, part in kept.members if key in rows]):
        raise ConflictError("None of the kept groups' documents has been read. Wait, or start afresh.")
    places, parts = np.array(known).T
    vectors, present = embedded.head(pool.features(places)).numpy(), np.unique(parts).tolist()
    assign = Assignment(
        np.stack([vectors[parts == part].mean(0) for part in present]),
        np.array([groups[part] for part in present]),
        {key: groups[part] for key, part in kept.members},
    )
    return _described(embedded, assign, {part: name for part, group, name in kept.parts if part == group})


def _described(embedded: EmbeddedSample, assign: Assignment, names: dict[int, str]) -> Clustering:
    """`names` are those of the kept groups."""
    documents, numbers = embedded.sample.documents, list(names) or assign.numbers.tolist()
    members = np.array(assign([document.id for document in documents], embedded.vectors))
    scores, clusters = WordScores.of(embedded.sample.texts, (members[:, None] == numbers) * 1.0), {}
    for index, number in enumerate(numbers):
        rows = np.flatnonzero(members == number)
        central = rows[np.argsort(-embedded.vectors[rows] @ embedded.vectors[rows].sum(0))]
        clusters[number] = Cluster(
            number,
            names.get(number, ""),
            len(rows) / len(members),
            scores.rising_with(index, TOP_WORDS),
            [documents[row] for row in central],
            bool((assign.numbers == number).sum() > 1),
        )
    return Clustering(embedded, clusters, assign, members.tolist(), bool(names))
