"""From a table's rows to documents, with an account of every row that is left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.dialect import GUESSED, Dialect
from annotator.corpus.documents import Corpus, Skipped, SourceDocument
from annotator.corpus.duplicates import Duplicates, Original, is_fuller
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
    header_row: int | None = None,
    separator: str | None = None,
) -> list[SourceDocument]:
    """One entry for every record, duplicates and empty texts included."""
    table = read_table(path, Dialect.named(header_row, separator))
    with naming_file(path):
        if not table.rows:
            return []
        return list(_documents(table, choose_layout(table, text_columns, id_column, title_column)))


def read_corpus(
    path: Path,
    text_columns: Sequence[str] = (),
    id_column: str | None = None,
    title_column: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
) -> Corpus:
    """The distinct documents of a file. What is not given is guessed."""
    table = read_table(path, Dialect.named(header_row, separator))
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
    untitled = (document for document in documents if not document.title)
    title_only = sum(d.fields.get(layout.title_column or "", "").strip() == d.text for d in untitled)
    dialect = table.dialect or GUESSED
    return Corpus(
        documents,
        skipped,
        table.columns,
        layout.text_columns,
        layout.id_column,
        layout.title_column,
        table.format,
        title_only,
        dialect.header_row,
        dialect.separator_name,
    )


def _documents(table: Table, layout: Layout) -> Iterator[SourceDocument]:
    find_identifiers = IdentifierFinder(table.columns)

    def text_of(row: Row, column: str | None) -> str:
        cell = row.cells[column].strip() if column else ""
        return "" if cell in _PLACEHOLDERS or table.is_error(cell) else cell

    for ordinal, row in enumerate(table.rows, 1):
        body = "\n".join([part for column in layout.text_columns if (part := text_of(row, column))])
        title = text_of(row, layout.title_column)
        document = SourceDocument(
            id=row.cells[layout.id_column].strip() if layout.id_column else str(ordinal),
            text=body or title,
            title=title if body else "",
            fields={column: row.cells[column] for column in layout.field_columns},
            identifiers=find_identifiers(row.cells),
            row=row.number,
        )
        limits.check_document_length(len(body) + len(title), f"row {row.number}")
        yield document


def _distinct(table: Table, layout: Layout) -> tuple[list[SourceDocument], list[Skipped]]:
    originals, skipped, duplicates = [], [], Duplicates()
    copies: list[tuple[SourceDocument, Original, str]] = []
    by_id: dict[str, tuple[int, Original]] = {}
    for row, document in zip(table.rows, _documents(table, layout), strict=True):
        if fault := _fault(table, layout, row, document):
            skipped.append(Skipped(document.row, document.id, fault))
            continue
        if not document.id or table.is_error(document.id):
            raise InputError(
                f"row {document.row} has no id in {layout.id_column!r}. Fill it in, or change --id-column."
            )
        original, shared = duplicates.add(document)
        first_row, owner = by_id.setdefault(document.id, (document.row, original))
        if owner is not original and f"pmid:{document.id}" not in document.identifiers:
            raise InputError(
                f"rows {first_row} and {document.row} have the same id {document.id!r} but different "
                "texts. Give each its own id, or change --id-column."
            )
        if not shared:
            originals.append(original)
            continue
        if shared != "text" and is_fuller(document, original.document):
            document, original.document = original.document, document
        copies.append((document, original, shared))
    for copy, original, shared in copies:
        fuller = ", which has more text" if original.document.row > copy.row else ""
        reason = f"duplicate of row {original.document.row} (same {shared}){fuller}"
        skipped.append(Skipped(copy.row, copy.id, reason))
    return [original.document for original in originals], sorted(skipped, key=lambda entry: entry.row)


def _fault(table: Table, layout: Layout, row: Row, document: SourceDocument) -> str:
    for column in (*layout.text_columns, layout.title_column) if table.dialect else ():
        # `#N/A` says that there is nothing, but other errors stand where something was lost.
        if column and table.is_error(cell := row.cells[column]) and (cell != "#N/A" or not document.text):
            return f"{column!r} holds the spreadsheet error {cell}"
    return "" if document.text else "no text"
