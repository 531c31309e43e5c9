"""Documents that are given by their texts, as in a file of triplets or a typed query."""

from collections.abc import Iterable, Sequence

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from annotator.corpus import limits
from annotator.corpus.likeness import Likeness
from annotator.store.enums import DocumentRole
from annotator.store.studies import Document, Study
from annotator.study.records.documents import (
    CORPUS_ROLES,
    chunks,
    count_documents,
    note_corpus_change,
    text_hash,
)
from annotator.study.records.removals import Removals
from trainer.errors import LimitError

QUERY_PREFIX = "query:"


def known_texts(session: Session, study: Study, texts: Iterable[str]) -> dict[str, int]:
    """The ids of those that the study has, whatever their spacing, and with or without their titles."""
    wanted: dict[str, list[str]] = {}
    for text in texts:
        wanted.setdefault(_spaced(text), []).append(text)
    stored = select(Document.id, Document.title, Document.text).filter_by(study_id=study.id)
    # The corpus comes last, so that it wins over a query or a test document with the same text.
    stored = stored.order_by(Document.role.in_(CORPUS_ROLES), Document.id.desc())
    whole: dict[str, int] = {}
    untitled: dict[str, int] = {}
    for document_id, title, text in session.execute(stored.execution_options(yield_per=2000)):
        whole |= dict.fromkeys(wanted.get(_spaced(text), ()), document_id)
        if title:
            untitled |= dict.fromkeys(wanted.get(_spaced(text.removeprefix(title)), ()), document_id)
    return untitled | whole


def removed_texts(session: Session, study: Study, texts: Iterable[str]) -> set[str]:
    """Those of documents that were removed, and that the study does not have again."""
    removed = Removals(session, study).among(texts)
    return removed - known_texts(session, study, removed).keys() if removed else removed


def without_removed(session: Session, study: Study, rows: Sequence[Likeness]) -> list[Likeness]:
    removed = removed_texts(session, study, (text for row in rows for text in row.texts))
    return [row for row in rows if removed.isdisjoint(row.texts)]


def add_texts(
    session: Session, study: Study, texts: Iterable[str], role: DocumentRole, prefix: str
) -> dict[str, int]:
    """Their ids. Users see the prefix and a number as the id of each."""
    texts = list(texts)
    distinct = {_spaced(text): text for text in reversed(texts)}
    limits.check_document_length(max(map(len, texts), default=0), "A text")
    if count_documents(session, study) + len(distinct) > limits.MAX_DOCUMENTS:
        raise LimitError(f"A study can have {limits.MAX_DOCUMENTS:,} documents at most. Start another.")
    keys = select(Document.key).filter_by(study_id=study.id).where(Document.key.startswith(prefix))
    numbers = (key.removeprefix(prefix) for key in session.scalars(keys))
    last = max((int(number) for number in numbers if number.isdecimal()), default=0)
    blank = {"study_id": study.id, "title": "", "fields": {}, "identifiers": "", "role": role}
    rows = [
        {"key": f"{prefix}{number}", "text": text, "text_hash": text_hash(text), "words": len(text.split())}
        for number, text in enumerate(
            (t for t in dict.fromkeys(texts) if distinct[_spaced(t)] == t), last + 1
        )
    ]
    ids: dict[str, int] = {}
    for chunk in chunks(rows):
        added = session.execute(
            insert(Document).returning(Document.text, Document.id), [blank | r for r in chunk]
        )
        ids |= {_spaced(text): document_id for text, document_id in added}
    return {text: ids[_spaced(text)] for text in texts}


def typed_query_id(session: Session, study: Study, text: str) -> int:
    """A text that was typed into a search is stored once, to be learned from, and is never found."""
    if known := ids_with_text(session, study, text):
        return known[0]
    note_corpus_change(session, study)
    return add_texts(session, study, [text], DocumentRole.SUMMARY, QUERY_PREFIX)[text]


def ids_with_text(session: Session, study: Study, text: str) -> list[int]:
    query = select(Document.id).filter_by(study_id=study.id, text_hash=text_hash(text))
    return list(session.scalars(query.order_by(Document.id)))


def _spaced(text: str) -> str:
    return " ".join(text.split())
