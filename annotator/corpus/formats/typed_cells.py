"""Spells the typed values of JSON, Parquet and spreadsheets as the strings that users see."""

import json
from collections.abc import Mapping
from datetime import datetime, time

from annotator.corpus.decoding import decode, storable


class Numeral(str):
    """A JSON number, as it was spelled."""


def flatten(record: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """Nested objects become dotted columns."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        name = prefix + storable(key)
        if isinstance(value, dict):
            cells.update(flatten(value, f"{name}."))
        else:
            cells[name] = spell(value)
    return cells


def spell(value: object) -> str:
    match value:
        case str():
            return storable(str(value))
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            # Spreadsheets and data frames hold whole numbers as floats, and missing ones as NaN.
            return "" if value != value else repr(value).removesuffix(".0")
        case bytes():
            return decode(value)
        case datetime() if value.time() == time.min and not value.tzinfo:
            return value.date().isoformat()
        case list() if any(isinstance(item, dict | list) for item in value):
            return storable(_as_json(value))
        case list():
            return "\n".join(map(spell, value))
    return storable(str(value))


def _as_json(value: object) -> str:
    match value:
        case Numeral():
            return value
        case list():
            return f"[{', '.join(map(_as_json, value))}]"
        case dict():
            return "{" + ", ".join(f"{_as_json(key)}: {_as_json(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)
