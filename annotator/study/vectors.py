"""Vectors for users' texts, and for the study's own documents."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from annotator.corpus import SourceDocument
from annotator.store.studies import Aspect, Document, Study
from annotator.store.versions import Release, Version
from annotator.study.caching import cache_corpus
from annotator.study.documents import chunks
from annotator.study.index import whole_index
from annotator.study.models import head_of, trunk_of
from annotator.study.studies import find_study
from annotator.study.vector_files import Part, check_vector_file, write_vectors
from annotator.study.versions import aspects_of
from annotator.workspace import Workspace
from trainer.inference.features import Features
from trainer.inference.joining import JOINED, join
from trainer.inference.steadying import encode_texts, steady_vectors
from trainer.reporting import Report, silent

ENCODED_TOGETHER = 512


def encode(
    workspace: Workspace, study: Study, version: Version, texts: Sequence[str], aspects: Sequence[Aspect] = ()
) -> dict[str, NDArray[np.float32]]:
    """For these aspects or else for all, (len(texts), width) unit vectors, as an export computes them."""
    trunk = trunk_of(workspace, study, version.trunk)
    heads = {a.name: head_of(workspace, study, version, a) for a in aspects or aspects_of(study, version)}
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    parts: dict[str, list[NDArray]] = {name: [] for name in heads}
    for shard in chunks(list(rows) or [""], ENCODED_TOGETHER):
        for name, vectors in zip(heads, encode_texts(trunk, list(heads.values()), shard), strict=True):
            parts[name].append(vectors.numpy())
    order = np.array([rows[text] for text in texts], np.int64)
    return {name: np.concatenate(parts.pop(name))[order] for name in heads}


def with_joined(vectors: dict[str, NDArray]) -> dict[str, NDArray]:
    """The aspects' vectors, and then their concatenation."""
    return vectors | {JOINED: join(list(vectors.values()))}


def encode_to_file(
    workspace: Workspace,
    study: Study,
    release: Release,
    documents: Sequence[SourceDocument],
    path: Path,
    joined: bool = False,
    report: Report = silent,
) -> None:
    """An NPZ file gets no ids, so that all its arrays are vectors."""

    def parts() -> Iterator[Part]:
        for number, shard in enumerate(chunks(documents, ENCODED_TOGETHER) if documents else [[]]):
            report(number * ENCODED_TOGETHER / max(1, len(documents)), "Encoding")
            vectors = encode(workspace, study, release.version, [document.full_text for document in shard])
            ids = None if path.suffix.casefold() == ".npz" else [document.id for document in shard]
            yield Part(ids, with_joined(vectors) if joined else vectors)

    write_vectors(path, parts(), len(documents), study.name, release.number)


def write_corpus_vectors(
    workspace: Workspace,
    study: Study,
    release: Release,
    path: Path,
    joined: bool = False,
    report: Report = silent,
) -> int:
    """Every document, in order of import, from its cached features."""
    check_vector_file(path)
    cache_corpus(workspace, study, release.version.trunk, report)
    study = find_study(workspace, study.name)
    version = release.version
    index = whole_index(workspace, study, version)
    heads = {aspect.name: head_of(workspace, study, version, aspect) for aspect in aspects_of(study, version)}

    def exactly(ids: list[int], row: int) -> Features:
        with workspace.read() as session:
            text = session.get_one(Document, ids[row]).text
        return trunk_of(workspace, study, version.trunk).exact_features([text])

    def parts() -> Iterator[Part]:
        for number, block in enumerate(index.blocks):
            report(number / len(index.blocks), "Writing the vectors")
            ids, features = block.ids.tolist(), block.cache.get(block.hashes)
            with workspace.read() as session:
                keys = session.scalars(
                    select(Document.key).where(Document.id.in_(ids)).order_by(Document.id)
                ).all()
            steady = steady_vectors(list(heads.values()), features, partial(exactly, ids))
            vectors = {name: found.numpy() for name, found in zip(heads, steady, strict=True)}
            yield Part(keys, with_joined(vectors) if joined else vectors)

    write_vectors(path, parts(), len(index.ids), study.name, release.number)
    return len(index.ids)
