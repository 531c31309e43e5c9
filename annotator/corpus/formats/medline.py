"""PubMed's MEDLINE format. Tags with a RIS counterpart take its column name; the rest are `medline.TAG`."""

import re
from collections.abc import Iterator
from pathlib import Path

from annotator.corpus.decoding import lines, read_text
from annotator.corpus.table import Row, Table
from trainer.errors import InputError

_TAGGED = re.compile(r"(?=.{4}[-–—])([A-Z]{2,4})\s*[-–—](?:\s|$)(.*)")
_COLUMNS = {
    "PMID": "pmid",
    "TI": "title",
    "AB": "abstract",
    "FAU": "authors",
    "AD": "author_address",
    "JT": "journal",
    "DP": "date",
    "VI": "volume",
    "IP": "issue",
    "PG": "pages",
    "IS": "issn",
    "LA": "language",
    "MH": "mesh_terms",
    "OT": "keywords",
    "PT": "type_of_work",
}
_ALTERNATIVES = {"TI": "BTI", "AB": "OAB", "FAU": "AU"}
_DOI = re.compile(r"(\S+)\s+\[doi\]")


def read(path: Path) -> Table:
    return parse(read_text(path))


def parse(text: str) -> Table:
    return Table.from_records(_records(text), "medline")


def _records(text: str) -> Iterator[Row]:
    start, tag = 0, ""
    record: dict[str, list[str]] = {}
    for number, line in enumerate(lines(text), 1):
        if match := _TAGGED.match(line):
            tag = match[1]
            if tag == "PMID":
                if record:
                    yield _row(start, record)
                start, record = number, {}
            elif tag == "TI" and (not record or tag in record):
                raise InputError(f"the record with the title on line {number} has no PMID line.")
            elif not record:
                continue
            record.setdefault(tag, []).extend(("\n", match[2].strip()))
        elif record and line.startswith((" ", "\t")) and not line.isspace():
            record[tag].extend((" ", line.strip()))
    if record:
        yield _row(start, record)


def _row(number: int, record: dict[str, list[str]]) -> Row:
    values = {tag: "".join(pieces).strip() for tag, pieces in record.items()}
    for tag, alternative in _ALTERNATIVES.items():
        values[tag] = values.get(tag) or values.pop(alternative, "")
    cells = {_COLUMNS.get(tag, f"medline.{tag}"): value for tag, value in values.items()}
    doi = _DOI.search(f"{values.get('LID', '')}\n{values.get('AID', '')}")
    return Row(number, cells | {"doi": doi[1] if doi else "", "year": values.get("DP", "")[:4]})
