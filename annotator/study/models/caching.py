"""Running a trunk over texts, once each."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from filelock import Timeout
from sqlalchemy import func, select, update

from annotator.store.enums import DocumentRole
from annotator.store.studies import Document, Study
from annotator.store.versions import TrunkRecord
from annotator.study.models.index import index_of
from annotator.study.models.loading import cache_of, trunk_of
from annotator.study.records.documents import POOL_ROLES, chunks, note_corpus_change, text_hash
from annotator.workspace import Workspace
from trainer.inference.features import Features
from trainer.reporting import Report, silent

SHARD_DOCUMENTS = 256
SHARD_LOCKS = 64


def cache_pool(
    workspace: Workspace,
    study: Study,
    trunk: TrunkRecord,
    limit: int | None = None,
    report: Report = silent,
) -> None:
    """Cache the pool, or its first `limit` documents by hash. A kill loses one shard at most."""
    query = (
        select(Document.id, Document.text_hash)
        .filter_by(study_id=study.id)
        .where(Document.role.in_(POOL_ROLES))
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
    if ids:
        with workspace.write(study) as session:
            untimed = update(TrunkRecord).filter_by(id=trunk.id, seconds_per_word=0)
            session.execute(untimed.values(seconds_per_word=seconds / max(1, words)))
            note_corpus_change(session, study)


def cache_rest(
    workspace: Workspace, study: Study, trunk: TrunkRecord, first: int, report: Report
) -> Iterator[int]:
    """Cache the documents outside the pool, yielding the number of each shard that this process encodes.

    Any number of processes can share the work. Each passes over the shards that others hold, from `first`
    on, and at the end goes back for any that were left unfinished.
    """
    rest = (Document.study_id == study.id, Document.role == DocumentRole.REST)
    with workspace.read() as session:
        lowest, highest = (
            session.scalar(select(end(Document.id)).where(*rest)) or 0 for end in (func.min, func.max)
        )
    shards = range(lowest // SHARD_DOCUMENTS, highest // SHARD_DOCUMENTS + 1)
    cache = cache_of(workspace, study, trunk)
    for numbers, patient in [(range(max(first, shards.start), shards.stop), False), (shards, True)]:
        for number in numbers:
            done = shards.index(number) / len(shards)
            report(done, f"Reading the rest of the corpus: {done:.0%}")
            within = Document.id.between(number * SHARD_DOCUMENTS, (number + 1) * SHARD_DOCUMENTS - 1)
            with workspace.read() as session:
                if not cache.missing(session.scalars(select(Document.text_hash).where(*rest, within))):
                    continue
                texts = session.scalars(select(Document.text).where(*rest, within)).all()
            lock, seconds = workspace.files(study).lock(f"shard-{number % SHARD_LOCKS}"), 0.0
            with suppress(Timeout), lock.acquire(blocking=patient):
                seconds = cache_texts(workspace, study, trunk, texts)
            if seconds:
                yield number


def cache_corpus(workspace: Workspace, study: Study, trunk: TrunkRecord, report: Report = silent) -> None:
    cache_pool(workspace, study, trunk, report=report)
    if index_of(workspace, study, trunk).unread:
        list(cache_rest(workspace, study, trunk, 0, report))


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
