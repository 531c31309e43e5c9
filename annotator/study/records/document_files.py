"""Documents written back to users' files, with their original fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.corpus import write_rows
from annotator.store.studies import Document, Study
from annotator.study.records.documents import as_source, chunks, documents_by_id


def streamed_documents(session: Session, ids: Sequence[int]) -> Iterator[Document]:
    """In the order given, without holding them all in memory."""
    for chunk in chunks(ids):
        yield from map(documents_by_id(session, chunk).__getitem__, chunk)


def field_names(session: Session, study: Study) -> list[str]:
    """In order of first appearance."""
    query = select(Document.fields).filter_by(study_id=study.id).order_by(Document.id)
    return list(
        dict.fromkeys(
            name for fields in session.scalars(query.execution_options(yield_per=2000)) for name in fields
        )
    )


def write_documents(
    session: Session,
    study: Study,
    path: Path,
    added: Sequence[str],
    rows: Iterable[tuple[Document, Mapping[str, object]]],
) -> int:
    """The `added` columns, then id, text and the original fields. A field that clashes is renamed."""
    own = [*added, "id", "text"]
    names = {name: f"original {name}" if name in own else name for name in field_names(session, study)}
    table = (
        {renamed: document.fields.get(name, "") for name, renamed in names.items()}
        | {**values, "id": document.key, "text": as_source(document).text}
        for document, values in rows
    )
    return write_rows(path, [*own, *names.values()], table)
