"""RIS. Columns carry rispy's names for the tags; the values of a repeated tag are joined by newlines.

rispy's parser is not used: it drops a record that lacks its ER line and reports no line numbers.
"""

import re
from collections.abc import Iterator

from rispy import LIST_TYPE_TAGS, TAG_KEY_MAPPING

from annotator.corpus.decoding import lines
from annotator.corpus.formats.tagged import TaggedRecord
from annotator.corpus.table import Row, Table
from trainer.errors import InputError

# ID is a number in one reference library, which a merged export may repeat, so it is not called "id".
COLUMNS = {tag: name for tag, name in TAG_KEY_MAPPING.items() if tag != "ER"} | {"ID": "reference_id"}
# EndNote puts further values of these tags on untagged lines. Elsewhere such a line continues the value.
LIST_TAGS = {*LIST_TYPE_TAGS, "AD", "DB", "SN"}
_TAGGED = re.compile(r"(\s{0,8})([A-Z][A-Z0-9])(\s{1,2}-|\s\s[–—])(?:\s|$)(.*)")
_STANDARD_SPACING = ("", "  -")
_ALTERNATIVES = {"TI": "T1", "AB": "N2"}
_TEXT_TAGS = ("TI", "T1", "AB", "N2")


def parse(text: str) -> Table:
    records = (record for record in _records(text) if record.has("TY", *_TEXT_TAGS))
    return Table.from_records(map(as_row, records), "ris")


def as_row(record: TaggedRecord) -> Row:
    values = {"TY": ""} | record.values(_ALTERNATIVES)
    return Row(record.line, {COLUMNS.get(tag, tag): value for tag, value in values.items()})


def _records(text: str) -> Iterator[TaggedRecord]:
    record, spacing = None, _STANDARD_SPACING
    for number, line in enumerate(lines(text), 1):
        match = _TAGGED.match(line)
        if not match or (record and record.tag in _TEXT_TAGS and _is_wrapped_text(match, record, spacing)):
            if record and not line.isspace():
                record.continue_with(line, record.tag in LIST_TAGS)
            continue
        tag = match[2]
        if record and tag in ("TY", "TI") and record.has(tag):
            _check_separate(record, number)
        if record and (tag == "ER" or (tag == "TY" and record.has("TY"))):
            yield record
            record = None
        if tag != "ER":
            if not record:
                record, spacing = TaggedRecord(number), (match[1], match[3])
            record.add(tag, match[4])
    if record:
        yield record


def _is_wrapped_text(line: re.Match[str], record: TaggedRecord, spacing: tuple[str, str]) -> bool:
    """Whether a line such as `HR - adjusted for age` goes on with the title or abstract above it."""
    indent, tag, dash, value = line.groups()
    is_missing = any(tag in tags and not record.has(*tags) for tags in _ALTERNATIVES.items())
    if (indent, dash) == _STANDARD_SPACING or is_missing:
        return False
    if tag == "ER":
        return bool(value.strip())
    return (indent, dash) != spacing or not (tag in COLUMNS or tag[1].isdigit())


def _check_separate(record: TaggedRecord, line: int) -> None:
    """Where TY does not begin the records, only ER tells whose title or abstract a line is."""
    if next((tag for tag in record.pieces if tag in ("TY", *_TEXT_TAGS)), "TY") != "TY":
        raise InputError(
            f"the record on line {record.line} runs into the next, by line {line}. End it with an ER line."
        )
