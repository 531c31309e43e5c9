"""RIS. Columns carry rispy's names for the tags; the values of a repeated tag are joined by newlines.

rispy's parser is not used: it drops a record that lacks its ER line and reports no line numbers.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from rispy import LIST_TYPE_TAGS, TAG_KEY_MAPPING

from annotator.corpus.decoding import lines, read_text
from annotator.corpus.table import Row, Table
from trainer.errors import InputError

# ID is a number in one reference library, which a merged export may repeat, so it is not called "id".
COLUMNS = {tag: name for tag, name in TAG_KEY_MAPPING.items() if tag != "ER"} | {"ID": "reference_id"}
_TAGGED = re.compile(r"\s{0,8}([A-Z][A-Z0-9])(?:\s{1,2}-|\s\s[–—])(?:\s|$)(.*)")
# EndNote puts further values of these tags on untagged lines. Elsewhere such a line continues the value.
_LIST_TAGS = {*LIST_TYPE_TAGS, "AD", "DB", "SN"}
_ALTERNATIVES = {"TI": "T1", "AB": "N2"}


def read(path: Path) -> Table:
    return parse(read_text(path))


def parse(text: str) -> Table:
    return Table.from_records(_records(text), "ris")


def _records(text: str) -> Iterator[Row]:
    start, tag = 0, ""
    record: dict[str, list[str]] = {}
    for number, line in enumerate(lines(text), 1):
        if match := _TAGGED.match(line):
            tag = match[1]
            if record and tag in ("TY", "ER"):
                yield _row(start, record)
                record = {}
            if tag == "TY":
                start = number
            elif not record:
                if tag in ("TI", "T1", "AB", "N2"):
                    raise InputError(f"line {number} is outside any record. Start the record with a TY line.")
                continue
            record.setdefault(tag, []).extend(("\n", match[2].strip()))
        elif record and not line.isspace():
            record[tag].extend(("\n" if tag in _LIST_TAGS else " ", line.strip()))
    if record:
        yield _row(start, record)


def _row(number: int, record: dict[str, list[str]]) -> Row:
    values = {tag: "".join(pieces).strip() for tag, pieces in record.items()}
    for tag, alternative in _ALTERNATIVES.items():
        values[tag] = values.get(tag) or values.pop(alternative, "")
    return Row(number, {COLUMNS.get(tag, tag): value for tag, value in values.items()})
