"""Documents written back to users' files, with their original fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from annotator.corpus import SourceDocument, write_rows
from annotator.store.studies import Document, Study
from annotator.study.records.documents import as_source, chunks

STREAMED_ROWS = 200


def streamed_documents(session: Session, ids: Sequence[int]) -> Iterator[SourceDocument]:
    """In the order given. Plain rows, a few at a time, are much quicker to load and free than ORM objects."""
    query = select(Document.__table__).where(Document.id.in_(bindparam("ids")))
    for chunk in chunks(ids, STREAMED_ROWS):
        rows = {row.id: row for row in session.connection().execute(query, {"ids": chunk})}
        yield from (as_source(rows[key]) for key in chunk)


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
    rows: Iterable[tuple[SourceDocument, Mapping[str, object]]],
) -> int:
    """The `added` columns, then id, text and the original fields. A field that clashes is renamed."""
    own = [*added, "id", "text"]
    names = {name: f"original {name}" if name in own else name for name in field_names(session, study)}
    table = (
        {renamed: document.fields.get(name, "") for name, renamed in names.items()}
        | {**values, "id": document.id, "text": document.text}
        for document, values in rows
    )
    return write_rows(path, [*own, *names.values()], table)
