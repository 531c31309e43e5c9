"""EndNote's tagged format, with lines such as `%T A title`. It is read as the RIS that it stands for."""

import re
from collections.abc import Iterator

from annotator.corpus.decoding import lines
from annotator.corpus.formats import ris
from annotator.corpus.formats.tagged import TaggedRecord
from annotator.corpus.table import Table

_TAGGED = re.compile(r"%([0-9A-Z@~+!<>&#$*?=^\[(])(?:\s|$)(.*)")
_RIS_TAGS = {
    **{"0": "TY", "T": "TI", "X": "AB", "A": "AU", "E": "A2", "D": "PY", "8": "DA", "J": "JO", "B": "T2"},
    **{"V": "VL", "N": "IS", "P": "SP", "I": "PB", "C": "CY", "@": "SN", "R": "DO", "U": "UR", "K": "KW"},
    **{"M": "AN", "~": "DB", "W": "DP", "G": "LA", "+": "AD", "Z": "N1", "9": "M3", "!": "ST", "F": "LB"},
}
_RIS_TYPES = {
    "Journal Article": "JOUR",
    "Book": "BOOK",
    "Book Section": "CHAP",
    "Conference Paper": "CPAPER",
    "Conference Proceedings": "CONF",
    "Report": "RPRT",
    "Thesis": "THES",
}


def parse(text: str) -> Table:
    return Table.from_records(map(ris.as_row, _records(text)), "endnote")


def _records(text: str) -> Iterator[TaggedRecord]:
    record, after_blank = None, False
    for number, line in enumerate(lines(text), 1):
        if match := _TAGGED.match(line):
            tag, value = _RIS_TAGS.get(match[1], f"endnote.%{match[1]}"), match[2]
            if record and record.has(tag) and (tag == "TY" or (after_blank and tag == record.first_tag)):
                yield record
                record = None
            record = record or TaggedRecord(number)
            record.add(tag, _RIS_TYPES.get(value.strip(), "GEN") if tag == "TY" else value)
        elif record and not line.isspace():
            record.continue_with(line, record.tag in ris.LIST_TAGS)
        after_blank = line.isspace()
    if record:
        yield record
