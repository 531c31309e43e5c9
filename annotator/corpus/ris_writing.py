"""Writes documents as RIS, for reference managers and screening tools."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from annotator.corpus import column_names as names
from annotator.corpus.documents import SourceDocument
from annotator.corpus.writing import atomic_text_write

_TABULAR_NAMES = {
    "TI": names.TITLE,
    "AB": names.TEXT,
    "ID": names.ID,
    "DO": names.DOI,
    "AU": (*names.AUTHORS, "author"),
    "PY": ("publication year", "pub year"),
    "T2": ("journal", "source title", "journal book", "periodical full", "publication title"),
    "IS": ("issue", "issue number"),
    "SP": ("page start", "first page", "pages"),
    "EP": ("page end", "last page"),
    "KW": ("author keywords", "index keywords", "mesh terms"),
    "UR": ("url", "link"),
}


def write_ris(path: Path, documents: Iterable[SourceDocument]) -> None:
    """Fields that RIS has no tag for are kept as notes, `N1  - name: value`."""
    with atomic_text_write(path) as stream:
        for document in documents:
            for tag, value in _entries(document):
                stream.write(f"{tag}  - {' '.join(value.split())}\r\n")
            stream.write("ER  - \r\n\r\n")


def _entries(document: SourceDocument) -> list[tuple[str, str]]:
    entries = list(_field_entries(document.fields))
    first = dict(reversed(entries))
    head = [("TY", first.get("TY", "JOUR" if "T2" in first else "GEN"))]
    # Reference managers list records by title, so a text without one lends its start.
    title = document.title or first.get("TI") or document.text[:200]
    head.append(("TI", title))
    if (abstract := _missing_abstract(document)) and title.split() != abstract.split():
        head.append(("AB", abstract))
    head.append(("ID", document.id))
    written = {(tag, first.get(tag)) for tag in ("TY", "TI")} | {("ID", document.id)}
    rest = (entry for entry in entries if entry not in written)
    # A record has one ID, which is the study's.
    head += [("N1", f"original id: {value}") if tag == "ID" else (tag, value) for tag, value in rest]
    return head + _missing_links(document)


def _missing_abstract(document: SourceDocument) -> str:
    """The text, less what its fields already carry where it was joined from them."""
    from_ris, text = "type_of_reference" in document.fields, document.text.split("\n")
    tags = {column: _tag(column, from_ris) for column in document.fields}
    lines = {column: cell.strip().split("\n") for column, cell in document.fields.items()}
    if not set(text) <= {line for cell in lines.values() for line in cell}:
        return document.text
    if "AB" in tags.values():
        return ""
    tagged = {line for column, cell in lines.items() if tags[column] for line in cell}
    return "\n".join(line for line in text if line not in tagged)


def _field_entries(fields: dict[str, str]) -> Iterator[tuple[str, str]]:
    from_ris = "type_of_reference" in fields
    for column, cell in fields.items():
        tag = _tag(column, from_ris)
        # Readers join the values of a repeated tag with newlines; spreadsheets use semicolons.
        values = re.split("[;\n]" if tag in ("AU", "KW") and not from_ris else "\n", cell)
        for value in filter(str.strip, [cell] if tag in ("TI", "AB") else values):
            yield (tag, value) if tag else ("N1", f"{column}: {value}")


def _missing_links(document: SourceDocument) -> list[tuple[str, str]]:
    """RIS has no tag for the PMID, so it travels as a link unless the original fields carry it."""
    if "type_of_reference" in document.fields and "pmid" not in document.fields:
        return []
    pmids = [name.removeprefix("pmid:") for name in document.identifiers if name.startswith("pmid:")]
    return [("UR", f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/") for pmid in pmids]


@lru_cache(maxsize=4096)
def _tag(column: str, from_ris: bool) -> str | None:
    from annotator.corpus.formats.ris import COLUMNS

    if from_ris and re.fullmatch("(?!ER)[A-Z][A-Z0-9]", column):
        return column
    name = names.normalised(column)
    tabular = [] if from_ris else [tag for tag, known in _TABULAR_NAMES.items() if name in known]
    return next(
        iter(tabular + [tag for tag, known in COLUMNS.items() if names.normalised(known) == name]), None
    )
