"""Looking through a study's documents. It needs no model."""

import re
import unicodedata
from collections.abc import Generator
from contextlib import closing
from itertools import chain, islice

from sqlalchemy import Select, or_, select
from sqlalchemy.orm import Session

from annotator.corpus.identifiers import identifiers_in
from annotator.store.studies import Document, Study
from annotator.study.records.documents import CORPUS_ROLES, documents_by_id
from annotator.workspace import Workspace

MOST_WORDS = 20
PREVIEW_DOCUMENTS = 40
ACCENT = re.compile("[\u0300-\u036f]")
PUNCTUATION = re.compile(r"[\s.,;:!?\"'“”‘’()\[\]–—-]+")


def browse(workspace: Workspace, study: Study, words: str, start: int, count: int) -> list[Document]:
    """Those with this id, DOI or PMID, and then those with all the words in their text or their fields."""
    words = words.replace("\0", "").strip()
    with workspace.read() as session:
        if not words:
            return list(session.scalars(_corpus(study).order_by(Document.id).offset(start).limit(count)))
        named = _named(session, study, words)
        # A bare number may be a year or a dose as well.
        is_settled = named and identifiers_in(words) and not words.isdecimal()
        with closing(_holding(session, study, words)) as holding:
            others = () if is_settled else (key for key in holding if key not in named)
            ids = list(islice(chain(named, others), start, start + count))
        return list(map(documents_by_id(session, ids).__getitem__, ids))


def sample_texts(workspace: Workspace, study: Study) -> list[str]:
    """A random few; the same ones every time."""
    return [document.text for document in _sample(workspace, study)]


def sample_columns(workspace: Workspace, study: Study) -> list[str]:
    return list(dict.fromkeys(name for document in _sample(workspace, study) for name in document.fields))


def _sample(workspace: Workspace, study: Study) -> list[Document]:
    with workspace.read() as session:
        return list(session.scalars(_corpus(study).order_by(Document.text_hash).limit(PREVIEW_DOCUMENTS)))


def _corpus(study: Study) -> Select:
    return select(Document).filter_by(study_id=study.id).where(Document.role.in_(CORPUS_ROLES))


def _named(session: Session, study: Study, words: str) -> list[int]:
    identified = (
        (Document.identifiers + " ").contains(f"{identifier} ", autoescape=True)
        for identifier in identifiers_in(words)[:MOST_WORDS]
    )
    query = _corpus(study).with_only_columns(Document.id).where(or_(Document.key == words, *identified))
    return list(session.scalars(query.order_by(Document.id)))


def _holding(session: Session, study: Study, words: str) -> Generator[int, None, None]:
    """Not in SQL: SQLite ignores the case of English letters only, and the fields are escaped JSON."""
    wanted = list(filter(None, PUNCTUATION.split(_folded(words))))[:MOST_WORDS] or [words]
    query = _corpus(study).with_only_columns(Document.id, Document.key, Document.text, Document.fields)
    with session.execute(query.order_by(Document.id).execution_options(yield_per=500)) as rows:
        for document_id, key, text, fields in rows:
            whole = " ".join(map(_folded, [text, *(cell for cell in fields.values() if cell != key)]))
            if all(word in whole for word in wanted):
                yield document_id


def _folded(text: str) -> str:
    """Without case and accents."""
    return (text if text.isascii() else ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
