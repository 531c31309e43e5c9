"""Running a trunk over texts, once each."""

import time
from collections.abc import Sequence

from sqlalchemy import select, update

from annotator.store.studies import Document, Study
from annotator.store.versions import TrunkRecord
from annotator.study.documents import POOL_ROLES, chunks, note_corpus_change, text_hash
from annotator.study.models import cache_of, trunk_of
from annotator.workspace import Workspace
from trainer.inference.features import Features
from trainer.reporting import Report, silent

SHARD_DOCUMENTS = 256


def cache_documents(
    workspace: Workspace,
    study: Study,
    trunk: TrunkRecord,
    roles: Sequence[str] = POOL_ROLES,
    limit: int | None = None,
    report: Report = silent,
) -> None:
    """Cache the documents in these roles, or the first `limit` by hash. A kill loses one shard at most."""
    query = (
        select(Document.id, Document.text_hash).filter_by(study_id=study.id).where(Document.role.in_(roles))
    )
    with workspace.read() as session:
        found = session.execute(query.order_by(Document.text_hash).limit(limit)).all()
    missing = cache_of(workspace, study, trunk).missing(digest for _, digest in found)
    ids = [document_id for document_id, digest in found if digest in missing]
    seconds, words = 0.0, 0
    for number, shard in enumerate(chunks(ids, SHARD_DOCUMENTS)):
        done = number * SHARD_DOCUMENTS
        report(done / len(ids), f"Reading documents: {done:,} of {len(ids):,}")
        with workspace.read() as session:
            texts = session.scalars(select(Document.text).where(Document.id.in_(shard))).all()
        seconds += cache_texts(workspace, study, trunk, texts)
        words += sum(len(text.split()) for text in texts)
    if ids and "pool" in roles:
        with workspace.write(study) as session:
            untimed = update(TrunkRecord).filter_by(id=trunk.id, seconds_per_word=0)
            session.execute(untimed.values(seconds_per_word=seconds / max(1, words)))
            note_corpus_change(session, study)


def cache_texts(workspace: Workspace, study: Study, record: TrunkRecord, texts: Sequence[str]) -> float:
    """Returns the seconds that the trunk ran for."""
    cache, by_hash = cache_of(workspace, study, record), {text_hash(text): text for text in texts}
    seconds = 0.0
    for hashes in chunks(sorted(cache.missing(by_hash)), SHARD_DOCUMENTS):
        trunk, start = trunk_of(workspace, study, record), time.perf_counter()
        with trunk.accelerated():
            features = trunk.features([by_hash[digest] for digest in hashes])
        seconds += time.perf_counter() - start
        cache.add(hashes, features)
    return seconds


def cached_features(workspace: Workspace, study: Study, trunk: TrunkRecord, texts: Sequence[str]) -> Features:
    cache_texts(workspace, study, trunk, texts)
    return cache_of(workspace, study, trunk).get([text_hash(text) for text in texts])
