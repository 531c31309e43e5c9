"""BibTeX. Fields with a RIS counterpart take its column name; the rest are `bibtex.FIELD`."""

import logging
import re
from collections.abc import Iterator

import bibtexparser
from bibtexparser.middlewares import RemoveEnclosingMiddleware, ResolveStringReferencesMiddleware
from bibtexparser.model import Entry, ParsingFailedBlock

from annotator.corpus.formats import latex
from annotator.corpus.table import Row, Table
from trainer.errors import InputError

_SAME_NAME = "title", "abstract", "doi", "pmid", "year", "date", "volume", "number", "publisher", "language"
_COLUMNS = {name: name for name in (*_SAME_NAME, "issn", "keywords")} | {
    "author": "authors",
    "editor": "secondary_authors",
    "journal": "journal_name",
    "journaltitle": "journal_name",
    "booktitle": "secondary_title",
    "pages": "start_page",
    "url": "urls",
    "note": "notes",
}
_AND = r" and (?![^{}]{0,200}})"  # Not inside braces, as in the name of a company.
_LISTS = {"author": _AND, "editor": _AND, "keywords": " ?[;,] ?"}
_ADDRESSES = ("doi", "url", "file", "eprint")
_RIS_TYPES = {
    "article": "JOUR",
    "book": "BOOK",
    "inbook": "CHAP",
    "incollection": "CHAP",
    "inproceedings": "CPAPER",
    "conference": "CPAPER",
    "techreport": "RPRT",
    "phdthesis": "THES",
    "mastersthesis": "THES",
}

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # What it warns of is read or refused here.


def parse(text: str) -> Table:
    return Table.from_records(map(_row, _entries(text)), "bibtex")


def _entries(text: str) -> Iterator[Entry]:
    text = re.sub(r"\r\n?", "\n", text)
    library = bibtexparser.parse_string(text, parse_stack=[ResolveStringReferencesMiddleware()])
    enclosing = RemoveEnclosingMiddleware()
    for block in library.blocks:
        # The library sets aside an entry whose key or field is repeated, as in exports that were joined.
        while isinstance(block, ParsingFailedBlock):
            if not block.ignore_error_block:
                raise InputError(
                    f"the entry on line {_line(block)} is not valid BibTeX. Check its braces and commas."
                )
            block = block.ignore_error_block
        if isinstance(block, Entry):
            yield enclosing.transform_entry(block, library)


def _row(entry: Entry) -> Row:
    cells = {"type_of_reference": _RIS_TYPES.get(entry.entry_type, "GEN"), "reference_id": entry.key}
    for field in entry.fields:
        name, value = field.key.lower(), " ".join(str(field.value).split())
        values = re.split(_LISTS[name], value) if name in _LISTS else [value]
        cell = "\n".join(map(latex.as_address if name in _ADDRESSES else latex.as_text, values))
        column = _COLUMNS.get(name, f"bibtex.{name}")
        cells[column] = f"{cells[column]}\n{cell}" if column in cells else cell
    return Row(_line(entry), cells)


def _line(block: Entry | ParsingFailedBlock) -> int:
    return (block.start_line or 0) + 1
