"""Finding documents that are alike in an aspect, or in a mix of aspects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from annotator.corpus import write_ris
from annotator.store.feature_cache import FeatureCache
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Version
from annotator.study.caching import cached_features
from annotator.study.document_files import as_source, streamed_documents, write_documents
from annotator.study.documents import CORPUS_ROLES, chunks, documents_by_id, find_documents
from annotator.study.models import cache_of, head_file, head_of, trunk_of
from annotator.study.studies import MOST_ASPECTS, find_aspect
from annotator.study.vectors import aspects_of
from annotator.workspace import Workspace
from trainer.errors import ConflictError, InputError
from trainer.inference.features import Features
from trainer.inference.head import Head


@dataclass(frozen=True)
class Match:
    document: Document
    score: float


@dataclass(frozen=True, eq=False)
class Index:
    """The documents that can be searched: those whose features are cached."""

    cache: FeatureCache
    ids: NDArray[np.int64]
    hashes: list[str]
    unread: int


@dataclass(frozen=True)
class Query:
    weights: Mapping[str, float]
    """By aspect name. A negative weight asks for documents that differ in that aspect."""
    like: Sequence[str] = ()
    unlike: Sequence[str] = ()
    text: str = ""


def search(workspace: Workspace, study: Study, version: Version, query: Query, count: int) -> list[Match]:
    """The best matches, without the documents that the query names."""
    ids, scores = ranked(workspace, study, version, query)
    with workspace.read() as session:
        named = {document.id for document in find_documents(session, study, [*query.like, *query.unlike])}
        top = zip(ids[: count + len(named)].tolist(), scores.tolist(), strict=False)
        best = [(document_id, score) for document_id, score in top if document_id not in named][:count]
        documents = documents_by_id(session, [document_id for document_id, _ in best])
    return [Match(documents[document_id], score) for document_id, score in best]


def neighbours(
    workspace: Workspace, study: Study, version: Version, query: Query, count: int
) -> dict[str, list[Match]]:
    """The best matches in each aspect alone, whatever the query's weights."""
    return {
        aspect.name: search(workspace, study, version, replace(query, weights={aspect.name: 1}), count)
        for aspect in aspects_of(study, version)
    }


def ranked(workspace: Workspace, study: Study, version: Version, query: Query) -> tuple[NDArray, NDArray]:
    """All document ids, best first, and their scores.

    An aspect's score is the mean cosine to the liked examples, less that to the unliked ones. The aspects'
    scores are averaged by weight, which for equal weights is the cosine of their concatenated vectors.
    """
    total = sum(map(abs, query.weights.values()))
    if not (query.like or query.text.strip()):
        raise InputError("Give a document or a text to compare with.")
    if not 0 < total < float("inf"):
        raise InputError("The weights must be numbers, and not all zero.")
    liked, unliked = (_examples(workspace, study, version, keys) for keys in (query.like, query.unlike))
    if query.text.strip():
        liked.append(trunk_of(workspace, study, version.trunk).features([query.text]))
    index = index_of(workspace, study, version)
    scores = np.zeros(len(index.ids), np.float32)
    for name, weight in query.weights.items():
        aspect = find_aspect(study, name)
        head = head_of(workspace, study, version, aspect)
        direction = _centre(head, liked) - (_centre(head, unliked) if unliked else 0)
        scores += corpus_vectors(workspace, study, version, aspect) @ direction * (weight / total)
    order = np.argsort(-scores, kind="stable")
    return index.ids[order], scores[order]


def index_of(workspace: Workspace, study: Study, version: Version) -> Index:
    cache = cache_of(workspace, study, version.trunk)
    return _index(workspace, study.id, study.corpus_revision, cache, len(cache))


def whole_index(workspace: Workspace, study: Study, version: Version) -> Index:
    """For a file of the whole corpus, which must not leave documents out."""
    index = index_of(workspace, study, version)
    if index.unread:
        raise ConflictError(
            f"Version {version.number} has not read {index.unread:,} of the documents yet, and the file "
            "would lack them. Try again when the jobs are done."
        )
    return index


def corpus_vectors(
    workspace: Workspace, study: Study, version: Version, aspect: Aspect
) -> NDArray[np.float32]:
    """(documents, width), in the order of `index_of`."""
    return _vectors(index_of(workspace, study, version), head_file(workspace, study, version, aspect))


@lru_cache(maxsize=2)
def _index(workspace: Workspace, study_id: int, revision: int, cache: FeatureCache, cached: int) -> Index:
    query = (
        select(Document.id, Document.text_hash)
        .filter_by(study_id=study_id)
        .where(Document.role.in_(CORPUS_ROLES))
    )
    with workspace.read() as session:
        found = session.execute(query.order_by(Document.text_hash)).all()
    missing = cache.missing(digest for _, digest in found)
    ready = [row for row in found if row[1] not in missing]
    return Index(
        cache, np.array([row[0] for row in ready], np.int64), [row[1] for row in ready], len(missing)
    )


@lru_cache(maxsize=MOST_ASPECTS)
def _vectors(index: Index, file: Path) -> NDArray[np.float32]:
    head = Head.load(file)
    return np.concatenate([head(index.cache.get(hashes)).numpy() for hashes in chunks(index.hashes, 2048)])


def _examples(workspace: Workspace, study: Study, version: Version, keys: Sequence[str]) -> list[Features]:
    with workspace.read() as session:
        texts = [document.text for document in find_documents(session, study, keys)]
    return [cached_features(workspace, study, version.trunk, texts)] if texts else []


def _centre(head: Head, examples: list[Features]) -> NDArray[np.float32]:
    return np.concatenate([head(features).numpy() for features in examples]).mean(0)


def write_ranking(workspace: Workspace, study: Study, version: Version, query: Query, path: Path) -> int:
    """The whole corpus, best first, with its original fields: RIS, or a table by the file's suffix."""
    whole_index(workspace, study, version)
    ids, scores = ranked(workspace, study, version, query)
    with workspace.read() as session:
        documents = streamed_documents(session, ids.tolist())
        if path.suffix.casefold() == ".ris":
            write_ris(path, map(as_source, documents))
            return len(ids)
        ranks = ({"rank": at, "score": round(score, 5)} for at, score in enumerate(scores.tolist(), 1))
        return write_documents(session, study, path, ["rank", "score"], zip(documents, ranks, strict=True))
