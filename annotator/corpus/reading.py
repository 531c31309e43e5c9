"""From a table's rows to documents, with an account of every row that is left out."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.documents import Corpus, Skipped, SourceDocument
from annotator.corpus.formats import read_table
from annotator.corpus.identifiers import IdentifierFinder
from annotator.corpus.layout import Layout, choose_layout
from annotator.corpus.table import Row, Table, naming_file
from trainer.errors import InputError

_PLACEHOLDERS = {"", "[No abstract available]"}  # Scopus fills empty abstracts with this.


def read_texts(
    path: Path,
    text_columns: Sequence[str] = (),
    id_column: str | None = None,
    title_column: str | None = None,
) -> list[SourceDocument]:
    """One entry for every record, duplicates and empty texts included."""
    table = read_table(path)
    with naming_file(path):
        if not table.rows:
            return []
        return list(_documents(table, choose_layout(table, text_columns, id_column, title_column)))


def read_corpus(
    path: Path,
    text_columns: Sequence[str] = (),
    id_column: str | None = None,
    title_column: str | None = None,
) -> Corpus:
    """The distinct documents of a file. Columns that are not given are guessed."""
    table = read_table(path)
    with naming_file(path):
        return corpus_of(table, text_columns, id_column, title_column)


def corpus_of(
    table: Table, text_columns: Sequence[str], id_column: str | None, title_column: str | None
) -> Corpus:
    if not table.rows:
        raise InputError("it has a header but no records.")
    layout = choose_layout(table, text_columns, id_column, title_column)
    documents, skipped = _distinct(table, layout)
    # A title that is among the fields but not in `title` has become the text.
    untitled = (document.fields for document in documents if not document.title)
    title_only = sum(bool(fields.get(layout.title_column or "", "").strip()) for fields in untitled)
    return Corpus(
        documents, skipped, table.columns, **vars(layout), format=table.format, title_only=title_only
    )


def _body(row: Row, layout: Layout) -> str:
    parts = [row.cells[column].strip() for column in layout.text_columns]
    return "\n".join([part for part in parts if part not in _PLACEHOLDERS])


def _documents(table: Table, layout: Layout) -> Iterator[SourceDocument]:
    find_identifiers = IdentifierFinder(table.columns)
    field_columns = [column for column in table.columns if column not in layout.text_columns]
    for ordinal, row in enumerate(table.rows, 1):
        body = _body(row, layout)
        title = row.cells[layout.title_column].strip() if layout.title_column else ""
        document = SourceDocument(
            id=row.cells[layout.id_column].strip() if layout.id_column else str(ordinal),
            text=body or title,
            title=title if body else "",
            fields={column: row.cells[column] for column in field_columns},
            identifiers=find_identifiers(row.cells),
            row=row.number,
        )
        limits.check_document_length(len(body) + len(title), f"row {row.number}")
        yield document


def _distinct(table: Table, layout: Layout) -> tuple[list[SourceDocument], list[Skipped]]:
    documents, skipped = [], []
    first_by_key: dict[bytes | str, SourceDocument] = {}
    first_by_id: dict[str, tuple[int, bytes]] = {}
    # Two records with one PMID or DOI are duplicates even where that column is the id.
    ids_name_papers = layout.id_column in IdentifierFinder(table.columns).columns
    for document in _documents(table, layout):
        if not document.text:
            skipped.append(Skipped(document.row, document.id, "no text"))
            continue
        if not document.id:
            raise InputError(
                f"row {document.row} has no id in {layout.id_column!r}. Fill it in, or change --id-column."
            )
        digest = blake2b(" ".join(document.full_text.split()).encode(), digest_size=16).digest()
        first_row, first_digest = first_by_id.setdefault(document.id, (document.row, digest))
        if first_digest != digest and not (ids_name_papers and document.identifiers):
            raise InputError(
                f"rows {first_row} and {document.row} have the same id {document.id!r} but different "
                "texts. Give each its own id, or change --id-column."
            )
        keys: list[bytes | str] = [digest, *document.identifiers]
        shared = next(filter(first_by_key.__contains__, keys), None)
        original = document if shared is None else first_by_key[shared]
        for key in keys:
            first_by_key.setdefault(key, original)
        if shared is None:
            documents.append(document)
        else:
            what = "text" if isinstance(shared, bytes) else shared.partition(":")[0].upper()
            reason = f"duplicate of row {original.row} (same {what})"
            skipped.append(Skipped(document.row, document.id, reason))
    return documents, skipped
