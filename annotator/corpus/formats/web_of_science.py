"""Web of Science's plain text. Columns carry rispy's names for the tags, or those of the other formats."""

import re
from collections.abc import Iterator

from rispy.config import WOK_LIST_TYPE_TAGS, WOK_TAG_KEY_MAPPING

from annotator.corpus.decoding import lines
from annotator.corpus.formats.tagged import TaggedRecord
from annotator.corpus.table import Row, Table

_TAGGED = re.compile(r"([A-Z][A-Z0-9])(?:\s|$)(.*)")
_COLUMNS = WOK_TAG_KEY_MAPPING | {
    "TI": "title",
    "SO": "journal",
    "ID": "index_keywords",
    "BP": "start_page",
    "EP": "end_page",
}
_LIST_TAGS = {*WOK_LIST_TYPE_TAGS, "BE", "C1"}
_FILE_TAGS = ("FN", "VR", "EF")


def parse(text: str) -> Table:
    return Table.from_records(map(_row, _records(text)), "web of science")


def _records(text: str) -> Iterator[TaggedRecord]:
    record = None
    for number, line in enumerate(lines(text), 1):
        if not (match := _TAGGED.match(line)):
            if record and not line.isspace():
                record.continue_with(line, record.tag in _LIST_TAGS)
            continue
        tag, value = match.groups()
        if record and (tag == "ER" or (tag == "PT" and record.has("PT"))):
            yield record
            record = None
        if tag != "ER" and tag not in _FILE_TAGS:
            record = record or TaggedRecord(number)
            record.add(tag, value)
    if record:
        yield record


def _row(record: TaggedRecord) -> Row:
    values = record.values({"AU": "AF"})
    return Row(record.line, {_COLUMNS.get(tag, f"wos.{tag}"): value for tag, value in values.items()})
