"""Adding, finding and removing a study's documents."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from sqlalchemy import ColumnElement, Row, bindparam, delete, func, insert, select, union, update
from sqlalchemy.orm import Mapped, Session

from annotator.corpus import Corpus, Skipped, SourceDocument, limits
from annotator.corpus.duplicates import Duplicates, digest, is_fuller
from annotator.store.curation import HoldoutItem
from annotator.store.enums import Channel, DocumentRole, OfferState
from annotator.store.language_models import ModelReply
from annotator.store.ledger import Question, Screen
from annotator.store.operations import Offer
from annotator.store.studies import Document, Study
from annotator.study.records.removals import Removals, fingerprints
from annotator.workspace import Workspace
from trainer.encoders import DEFAULT_BACKBONE
from trainer.errors import ConflictError, InputError, LimitError, NotFoundError

POOL_SIZE = 20_000
POOL_ROLES = (DocumentRole.POOL, DocumentRole.CHECK, DocumentRole.SUMMARY)
CORPUS_ROLES = (DocumentRole.POOL, DocumentRole.CHECK, DocumentRole.REST)
FIRST_DOCUMENTS = 2000
"""The first version, and the questions before it, use this many pool documents: the first by hash."""
CHECK_DOCUMENT_SHARE = 0.1
FEWEST_CHECK_DOCUMENTS, MOST_CHECK_DOCUMENTS = 10, 400
LONG_TEXT_WORDS, LENGTH_SAMPLE = 100, 2000
CHUNK = 5000
"""Rows in one statement; databases limit its parameters."""
WITH_IDS = select(Document).where(Document.id.in_(bindparam("ids")))


@dataclass(frozen=True)
class Addition:
    added: int
    skipped: list[Skipped]


def text_hash(text: str) -> str:
    return digest(text)


def chunks(items: Sequence, size: int = CHUNK) -> Iterable[Sequence]:
    return (items[start : start + size] for start in range(0, len(items), size))


def as_source(document: Document | Row) -> SourceDocument:
    text = document.text.removeprefix(f"{document.title}\n") if document.title else document.text
    return SourceDocument(
        document.key, text, document.title, document.fields, tuple(document.identifiers.split()), 0
    )


def add_documents(workspace: Workspace, study: Study, corpus: Corpus, with_removed: bool = False) -> Addition:
    with workspace.write(study) as session:
        return store_documents(session, study, corpus, with_removed)


def store_documents(session: Session, study: Study, corpus: Corpus, with_removed: bool = False) -> Addition:
    """Documents that the study has, or has removed, are listed as skipped."""
    here = select(Document.key).filter_by(study_id=study.id)
    stored = session.scalar(here.with_only_columns(func.count(Document.id))) or 0
    # Without an id column, numbering carries on from the highest number so far.
    keys = () if corpus.id_column else session.scalars(here)
    offset = max((int(key) for key in keys if key.isdecimal()), default=0)
    given = [_row(study, d.id if corpus.id_column else str(offset + int(d.id)), d) for d in corpus.documents]
    taken = _keys_by(session, study, Document.key, [row["key"] for row in given] if stored else [])
    hashes = [row["text_hash"] for row in given] if stored else []
    same_text = _keys_by(session, study, Document.text_hash, hashes, Document.role.in_(CORPUS_ROLES))
    papers, removals = _papers_named_by(session, study, corpus.documents), Removals(session, study)

    rows, skipped = [], list(corpus.skipped)
    for document, row in zip(corpus.documents, given, strict=True):
        key = row["key"]
        if twin := same_text.get(row["text_hash"]):
            reason = f"already in the study as {twin}"
        elif document.identifiers and (paper := papers.find(document)):
            reason = f"already in the study as {paper.id}{', with less text' * is_fuller(document, paper)}"
        elif not with_removed and (former := removals.key_of(document)):
            reason = f"was removed from the study, where it was {former}"
        elif not with_removed and key in removals.keys:
            reason = "has the id of a document that was removed from the study"
        elif key in taken and key not in removals.keys:
            raise InputError(
                f"Row {document.row} has the id {key!r}, which the study uses for another text. "
                "Give the new documents ids of their own, or name another column with --id-column."
            )
        else:
            rows.append(row)
            continue
        skipped.append(Skipped(document.row, document.id, reason))
    if stored + len(rows) > limits.MAX_DOCUMENTS:
        raise LimitError(f"A study can have {limits.MAX_DOCUMENTS:,} documents at most. Start another.")
    _free_keys(session, study, [row["key"] for row in rows if row["key"] in removals.keys])
    _assign_roles(session, study, rows, stored)
    for chunk in chunks(rows):
        session.execute(insert(Document.__table__), chunk)  # type: ignore[arg-type]
    if rows:
        note_corpus_change(session, study)
        suit_backbone(session, study)
    return Addition(len(rows), sorted(skipped, key=lambda entry: entry.row))


def _keys_by(
    session: Session, study: Study, column: Mapped[str], values: Sequence[str], *where: ColumnElement[bool]
) -> dict[str, str]:
    """The ids that users see, of the documents that have one of these values in the column."""
    query = select(column, Document.key).where(Document.study_id == study.id, *where)
    parts = (session.execute(query.where(column.in_(chunk))) for chunk in chunks(values))
    return {value: key for part in parts for value, key in part}


def _papers_named_by(session: Session, study: Study, documents: Sequence[SourceDocument]) -> Duplicates:
    """Those of the study that share a DOI or a PMID with any of the documents."""
    papers = Duplicates()
    if wanted := {identifier for document in documents for identifier in document.identifiers}:
        stored = select(Document.id, Document.identifiers).filter_by(study_id=study.id)
        rows = session.execute(stored.where(Document.role.in_(CORPUS_ROLES), Document.identifiers != ""))
        for chunk in chunks([row.id for row in rows if not wanted.isdisjoint(row.identifiers.split())]):
            for paper in documents_by_id(session, chunk).values():
                papers.add(as_source(paper))
    return papers


def _free_keys(session: Session, study: Study, keys: Sequence[str]) -> None:
    """Removed documents give up their ids. Their rows stay, for the ledger."""
    for chunk in chunks(keys):
        removed = select(Document).filter_by(study_id=study.id).where(Document.key.in_(chunk))
        for document in session.scalars(removed):
            document.key = f"removed:{document.id}"
    session.flush()


def suit_backbone(session: Session, study: Study) -> str:
    """Give the study the multilingual backbone, if it has the default and that cannot read its texts."""
    row = session.get_one(Study, study.id)
    if row.backbone == DEFAULT_BACKBONE:
        from trainer.encoders.languages import SAMPLE_TEXTS, suitable_backbone  # It is slow to load.

        query = select(Document.text).filter_by(study_id=study.id).where(Document.role.in_(CORPUS_ROLES))
        texts = session.scalars(query.order_by(Document.text_hash).limit(SAMPLE_TEXTS)).all()
        row.backbone = suitable_backbone(row.backbone, texts)
    return row.backbone


def note_corpus_change(session: Session, study: Study) -> None:
    session.execute(update(Study).filter_by(id=study.id).values(corpus_revision=Study.corpus_revision + 1))


def join_pool(session: Session, study: Study, ids: Iterable[int]) -> None:
    """Bring documents into the pool, so that judgments about them can be learned from."""
    for chunk in chunks(list(ids)):
        outside = Document.role.in_([DocumentRole.REST, DocumentRole.HOLDOUT])
        joining = update(Document).where(Document.id.in_(chunk), outside).values(role=DocumentRole.POOL)
        if session.scalars(joining.returning(Document.id)).all():
            note_corpus_change(session, study)


def find_documents(
    session: Session, study: Study, keys: Sequence[str], or_fewer: bool = False
) -> list[Document]:
    found: dict[str, Document] = {}
    for chunk in chunks([key for key in keys if "\0" not in key]):
        query = select(Document).filter_by(study_id=study.id).where(Document.key.in_(chunk))
        found |= {
            document.key: document
            for document in session.scalars(query.where(Document.role.in_(CORPUS_ROLES)))
        }
    if not or_fewer and (missing := [key for key in keys if key not in found]):
        raise NotFoundError(f"The study {study.name!r} has no document with the id {missing[0]!r}.")
    return [found[key] for key in keys if key in found]


def documents_by_id(session: Session, ids: Iterable[int]) -> dict[int, Document]:
    parts = (session.scalars(WITH_IDS, {"ids": chunk}) for chunk in chunks(list(set(ids))))
    return {document.id: document for part in parts for document in part}


def count_documents(session: Session, study: Study, roles: Sequence[DocumentRole] = CORPUS_ROLES) -> int:
    query = select(func.count()).where(Document.study_id == study.id, Document.role.in_(roles))
    return session.scalar(query) or 0


def has_long_texts(session: Session, study: Study) -> bool:
    """By the median of a random sample, which a few very long texts do not move."""
    words = select(Document.words).filter_by(study_id=study.id).where(Document.role.in_(CORPUS_ROLES))
    return median(session.scalars(words.order_by(Document.text_hash).limit(LENGTH_SAMPLE))) > LONG_TEXT_WORDS


def remove_document(workspace: Workspace, study: Study, key: str) -> None:
    """Erase its text and its summaries, here at once and in Label Studio within seconds.

    Judgments about it stay in the ledger, and are no longer learned from.
    """
    with workspace.write(study) as session:
        (document,) = find_documents(session, study, [key])
        if document.role == DocumentRole.POOL and count_documents(session, study, [DocumentRole.POOL]) <= 3:
            raise ConflictError("A study needs at least 3 documents.")
        session.execute(delete(HoldoutItem).filter_by(anchor_id=document.id))  # It may hold a label.
        # A typed query or a test set may have brought the same text before the document came.
        same = select(Document).filter_by(study_id=study.id, text_hash=document.text_hash)
        twins = session.scalars(same.where(Document.role.not_in(CORPUS_ROLES))).all()
        marks = fingerprints(as_source(document))
        for erased in [*_own_summaries(session, document), *twins, document]:
            erased.title = erased.text = erased.text_hash = erased.identifiers = ""
            erased.fields, erased.role = {}, DocumentRole.REMOVED
            if erased is not document:
                erased.key = f"summary:removed:{erased.id}"  # It held the text's hash.
        document.identifiers = marks
        sides = (Question.anchor_id, Question.left_id, Question.right_id)
        shown = union(*(select(Question.screen_id).where(side == document.id) for side in sides))
        asked = select(Question.id).where(Question.screen_id.in_(shown))
        session.execute(update(ModelReply).where(ModelReply.question_id.in_(asked)).values(reason=""))
        offers = update(Offer).where(Offer.screen_id.in_(shown))
        session.execute(offers.filter_by(state=OfferState.OPEN).values(state=OfferState.STALE))
        session.execute(offers.filter_by(channel=Channel.LABEL_STUDIO).values(outdated=True))
        note_corpus_change(session, study)


def _own_summaries(session: Session, document: Document) -> list[Document]:
    """Those made from its fields, but for any that another document has word for word."""
    here = select(Document).filter_by(study_id=document.study_id)
    hashes = [text_hash(cell.strip()) for cell in document.fields.values()]
    found = session.scalars(here.filter_by(role=DocumentRole.SUMMARY).where(Document.text_hash.in_(hashes)))
    summaries = {summary.text: summary for summary in found}
    if summaries:
        others = here.with_only_columns(Document.fields).filter_by(role=DocumentRole.POOL)
        for fields in session.scalars(others.where(Document.id != document.id)):
            for cell in fields.values():
                summaries.pop(cell.strip(), None)
    return list(summaries.values())


def _row(study: Study, key: str, document: SourceDocument) -> dict:
    text = document.full_text
    return {
        "study_id": study.id,
        "key": key,
        "title": document.title,
        "text": text,
        "text_hash": text_hash(text),
        "words": len(text.split()),
        "fields": document.fields,
        "identifiers": " ".join(document.identifiers),
        "role": DocumentRole.REST,
    }


def _assign_roles(session: Session, study: Study, rows: list[dict], stored: int) -> None:
    """Keep the pool a random sample of the corpus, and a part of the pool aside for checks."""
    rng = random.Random(study.seed + stored)
    pooled = count_documents(session, study, POOL_ROLES)
    fair_share = round(POOL_SIZE * len(rows) / max(1, stored + len(rows)))
    joining = rng.sample(rows, min(len(rows), max(POOL_SIZE - pooled, fair_share)))
    if (excess := pooled + len(joining) - POOL_SIZE) > 0:
        sides = (Question.anchor_id, Question.left_id, Question.right_id)
        asked = union(*(select(side).join(Screen).where(Screen.study_id == study.id) for side in sides))
        idle = (
            select(Document.id)
            .filter_by(study_id=study.id, role=DocumentRole.POOL)
            .where(Document.id.not_in(asked))
        )
        leaving = idle.order_by(Document.text_hash).limit(excess)
        session.execute(update(Document).where(Document.id.in_(leaving)).values(role=DocumentRole.REST))
    wanted = min(MOST_CHECK_DOCUMENTS, int(CHECK_DOCUMENT_SHARE * (pooled + len(joining))))
    missing = (
        wanted - count_documents(session, study, [DocumentRole.CHECK])
        if wanted >= FEWEST_CHECK_DOCUMENTS
        else 0
    )
    for position, row in enumerate(joining):
        row["role"] = DocumentRole.CHECK if position < min(missing, len(joining) // 2) else DocumentRole.POOL
