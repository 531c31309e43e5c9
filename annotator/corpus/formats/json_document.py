"""JSON: a list of records, bare or inside an object, or an object of records by id."""

import json
from pathlib import Path

from annotator.corpus import limits
from annotator.corpus.column_names import KNOWN, normalised
from annotator.corpus.decoding import read_text
from annotator.corpus.formats import json_lines
from annotator.corpus.table import Table, listed
from trainer.errors import InputError


def read(path: Path) -> Table:
    return parse(read_text(path))


def parse(text: str) -> Table:
    if not text or text.isspace():
        return Table((), [], "json")
    try:
        records = _records(json_lines.DECODER.decode(text))
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and "\n" not in text[: error.pos].strip():
            return json_lines.parse(text)  # Many programs name JSON Lines ".json".
        raise json_lines.broken_json(error.lineno, error) from error
    except RecursionError as error:
        raise InputError("the JSON is nested too deeply.") from error
    limits.check_record_count(len(records))
    return Table.from_records((json_lines.as_row(*numbered) for numbered in enumerate(records, 1)), "json")


def _records(content: object) -> list[object]:
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    lists = [key for key, value in content.items() if isinstance(value, list) and value]
    tables = [key for key in lists if isinstance(content[key][0], dict)]
    known = [value for key, value in content.items() if normalised(key) in KNOWN]
    if len(tables) > 1:
        raise InputError(f"it has several lists of records: {listed(tables)}. Save one as its own file.")
    if tables:
        return list(content[tables[0]])
    if any(isinstance(value, str) for value in known):
        return [content]
    if len(lists) == 1:
        return list(content[lists[0]])
    if lists or known:
        raise InputError('it is laid out by column. Write a list of objects (in pandas, orient="records").')
    return [
        {"id": key} | (value if isinstance(value, dict) else {"text": value})
        for key, value in content.items()
    ]
