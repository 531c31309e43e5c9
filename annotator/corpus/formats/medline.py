"""The MEDLINE format of PubMed and ERIC. Tags without a RIS counterpart become `medline.TAG`."""

import re
from collections.abc import Iterator

from annotator.corpus.decoding import lines
from annotator.corpus.formats.tagged import TaggedRecord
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
_FIRST_TAGS = ("PMID", "OWN")
_TEXT_TAGS = ("TI", "BTI", "AB", "OAB")
_DOI = re.compile(r"(\S+)\s+\[doi\]")


def parse(text: str) -> Table:
    records = (record for record in _records(text) if record.has("PMID", *_TEXT_TAGS))
    return Table.from_records(map(_row, records), "medline")


def _records(text: str) -> Iterator[TaggedRecord]:
    record, after_blank = None, False
    for number, line in enumerate(lines(text), 1):
        if match := _TAGGED.match(line):
            if record and _begins_another(match[1], record, after_blank):
                yield record
                record = None
            record = record or TaggedRecord(number)
            if match[1] == "TI" and record.has("TI"):
                raise InputError(f"line {number} is a second title. Put a blank line between the records.")
            record.add(match[1], match[2])
        elif line.isspace():
            after_blank = True
            continue
        # Wrapped lines are indented, unless an editor or a mail program has wrapped the text again.
        elif record and (line[0] in " \t" or (record.tag in _TEXT_TAGS and not after_blank)):
            record.continue_with(line)
        else:
            continue
        after_blank = False
    if record:
        yield record


def _begins_another(tag: str, record: TaggedRecord, after_blank: bool) -> bool:
    if tag in _FIRST_TAGS and record.has(tag):
        return True
    if not (after_blank and record.has(*_TEXT_TAGS)):
        return False
    return tag in (*_FIRST_TAGS, record.first_tag) or (tag == "TI" and record.has(tag))


def _row(record: TaggedRecord) -> Row:
    values = record.values(_ALTERNATIVES)
    cells = {_COLUMNS.get(tag, f"medline.{tag}"): value for tag, value in values.items()}
    doi = _DOI.search(f"{values.get('LID', '')}\n{values.get('AID', '')}")
    return Row(record.line, cells | {"doi": doi[1] if doi else "", "year": values.get("DP", "")[:4]})
