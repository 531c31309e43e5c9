"""JSON Lines: one object, or one string, a line."""

import json
import re
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.decoding import lines, read_text
from annotator.corpus.formats.typed_cells import Numeral, flatten
from annotator.corpus.table import Row, Table
from trainer.errors import InputError

# Python writes a missing number as NaN. Not strict, so a raw tab inside a string is accepted.
DECODER = json.JSONDecoder(
    parse_int=Numeral, parse_float=Numeral, parse_constant=lambda name: None, strict=False
)
_NO_RECORD = re.compile(r"\s*(?:#|//|```|[-=]+\s*$|$)")  # A blank line, a comment or a rule.


def read(path: Path) -> Table:
    text = read_text(path)
    if re.match(r"\s*\[\s*{", text):
        raise InputError("it is one JSON list, not JSON Lines. End its name with .json.")
    return parse(text)


def parse(text: str) -> Table:
    if text.count("\n") > limits.MAX_DOCUMENTS:  # Count first: a refusal then holds no rows.
        limits.check_record_count(sum(not _NO_RECORD.match(line) for line in lines(text)))
    rows = (_line(number, line) for number, line in enumerate(lines(text), 1) if not _NO_RECORD.match(line))
    return Table.from_records(rows, "jsonl")


def as_row(number: int, record: object) -> Row:
    if type(record) is str:
        record = {"text": record}
    if not isinstance(record, dict):
        raise InputError(f'row {number} is not a JSON object such as {{"id": "1", "text": "…"}}.')
    try:
        return Row(number, flatten(record))
    except RecursionError as error:
        raise InputError(f"row {number} is nested too deeply.") from error


def _line(number: int, line: str) -> Row:
    try:
        return as_row(number, DECODER.decode(line.rstrip()))
    except json.JSONDecodeError as error:
        raise broken_json(number, error) from error
    except RecursionError as error:
        raise InputError(f"line {number} is nested too deeply.") from error


def broken_json(line: int, error: json.JSONDecodeError) -> InputError:
    return InputError(
        f"line {line} is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
    )
