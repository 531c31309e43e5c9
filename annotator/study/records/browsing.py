"""Looking through a study's documents. It needs no model."""

from sqlalchemy import Select, select

from annotator.store.studies import Document, Study
from annotator.study.records.documents import CORPUS_ROLES
from annotator.workspace import Workspace

MOST_WORDS = 20
PREVIEW_DOCUMENTS = 40


def browse(workspace: Workspace, study: Study, words: str, start: int, count: int) -> list[Document]:
    """In the order of import: those that hold all the words, or that have them as their id, DOI or PMID."""
    query, words = _corpus(study), words.replace("\0", "").strip()
    for word in words.split()[:MOST_WORDS]:
        query = query.where(
            Document.text.icontains(word, autoescape=True)
            | (Document.key == words)
            | (Document.identifiers + " ").icontains(f":{word} ", autoescape=True)
        )
    with workspace.read() as session:
        return list(session.scalars(query.order_by(Document.id).offset(start).limit(count)))


def sample_texts(workspace: Workspace, study: Study) -> list[str]:
    """A random few; the same ones every time."""
    with workspace.read() as session:
        query = _corpus(study).order_by(Document.text_hash).limit(PREVIEW_DOCUMENTS)
        return [document.text for document in session.scalars(query)]


def _corpus(study: Study) -> Select:
    return select(Document).filter_by(study_id=study.id).where(Document.role.in_(CORPUS_ROLES))
