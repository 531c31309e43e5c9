"""Files of vectors, for users' texts and for the study's own documents."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import select

from annotator.corpus import SourceDocument
from annotator.store.studies import Document, Study
from annotator.store.versions import Release
from annotator.study.exchange.vector_files import Part, check_vector_file, write_vectors
from annotator.study.models.caching import cache_corpus
from annotator.study.models.index import whole_index
from annotator.study.models.loading import head_of, trunk_of
from annotator.study.models.vectors import encode, with_joined
from annotator.study.records.documents import chunks
from annotator.study.records.studies import find_study
from annotator.study.records.versions import aspects_of
from annotator.workspace import Workspace
from trainer.devices import best_device
from trainer.inference.features import Features
from trainer.inference.mixed_precision import ENCODED_TOGETHER, stable_vectors
from trainer.reporting import Report, silent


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
        size = ENCODED_TOGETHER[best_device().type]
        for number, shard in enumerate(chunks(documents, size) if documents else [[]]):
            report(number * size / max(1, len(documents)), "Encoding")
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
    heads = {a.name: head_of(workspace, study, version, a).narrowed for a in aspects_of(study, version)}

    def exactly(ids: list[int], rows: list[int]) -> Features:
        with workspace.read() as session:
            texts = [session.get_one(Document, ids[row]).text for row in rows]
        return trunk_of(workspace, study, version.trunk).exact_features(texts)

    def parts() -> Iterator[Part]:
        for number, block in enumerate(index.blocks):
            report(number / len(index.blocks), "Writing the vectors")
            ids, features = block.ids.tolist(), block.cache.get(block.hashes)
            with workspace.read() as session:
                keys = session.scalars(
                    select(Document.key).where(Document.id.in_(ids)).order_by(Document.id)
                ).all()
            stable = stable_vectors(list(heads.values()), features, partial(exactly, ids))
            vectors = {name: found.numpy() for name, found in zip(heads, stable, strict=True)}
            yield Part(keys, with_joined(vectors) if joined else vectors)

    write_vectors(path, parts(), len(index.ids), study.name, release.number)
    return len(index.ids)
