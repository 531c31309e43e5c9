"""Writes rows for other programs, whole or not at all."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from annotator.corpus.formulas import escape_formula
from annotator.corpus.table import naming_file
from trainer.errors import InputError

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_JSON_LINES = (".jsonl", ".ndjson")


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> int:
    """Stream CSV, TSV or JSON Lines, by the path's suffix. Returns the number of rows."""
    suffix = path.suffix.lower()
    if suffix not in _SEPARATORS and suffix not in _JSON_LINES:
        raise InputError(f"{path.name}: end the name with .csv, .tsv or .jsonl to choose a format.")
    count = 0
    with atomic_text_write(path) as stream:
        if suffix in _SEPARATORS:
            writer = csv.writer(stream, delimiter=_SEPARATORS[suffix])
            writer.writerow(map(escape_formula, columns))
        for row in rows:
            values = {column: row.get(column) for column in columns}
            if suffix in _SEPARATORS:
                writer.writerow(map(_cell, values.values()))
            else:
                stream.write(json.dumps(values, ensure_ascii=False, default=_json_value) + "\n")
            count += 1
    return count


@contextmanager
def atomic_text_write(path: Path) -> Iterator[TextIO]:
    """A stream whose content replaces `path` only if the block ends without an error."""
    draft = path.with_name(f".{uuid4().hex}.part")
    with naming_file(path):
        try:
            with draft.open("x", encoding="utf-8", errors="replace", newline="") as stream:
                yield stream
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _cell(value: object) -> str:
    return "" if value is None else escape_formula(str(value))


def _json_value(value: object) -> object:
    """NumPy's numbers and arrays as JSON's own; dates and the like as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
